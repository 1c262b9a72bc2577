"""Small files in each format, written here, and ways to read them."""

import io
import tarfile
import zipfile

import numpy as np
import openpyxl

from foldstore.loaders.containers import File
from foldstore.loaders.formats import parse_file
from foldstore.records import Entry, Reject

SEQUENCE = "MKVLAWGIDEQRSTYFPNHCAGLKDE"
STATES = "CCHHHHHHHCCEEEEECCCHHHHCCC"
BLAST_ORDER = "ARNDCQEGHILKMFPSTWYV"
CHANCES = {"H": (0.8, 0.05, 0.15), "E": (0.1, 0.7, 0.2), "C": (0.25, 0.15, 0.6)}
"""Of H, E and C, for a residue in each state."""
SCORES = np.random.default_rng(0).integers(-13, 14, (len(SEQUENCE), 20))
PERCENTS = np.random.default_rng(1).integers(0, 101, (len(SEQUENCE), 20))


def parse(content, name="sample.txt", named=True):
    data = content.encode() if isinstance(content, str) else content
    return list(parse_file(File(name, len(data), data, named)))


def entry(content, name="sample.txt"):
    [record] = parse(content, name)
    assert isinstance(record, Entry), record
    return record


def refusal(content, name="sample.txt"):
    [record] = parse(content, name)
    assert isinstance(record, Reject), record
    return f"{record.record}: {record.reason}"


def track(record, kind):
    return next(each for each in record.tracks if each.kind == kind)


def rows(template, first=1, scale=1):
    lines = []
    for n, (aa, ss) in enumerate(zip(SEQUENCE, STATES, strict=True), first):
        h, e, c = (scale * chance for chance in CHANCES[ss])
        lines.append(template.format(n=n, aa=aa, ss=ss, h=h, e=e, c=c) + "\n")
    return "".join(lines)


def ss2(title="# PSIPRED VFORMAT (PSIPRED V4.0)\n\n"):
    return title + rows("{n:4} {aa} {ss}   {c:.3f}  {h:.3f}  {e:.3f}")


def horiz(program="PSIPRED V4.0"):
    blocks = (
        f"Conf: {'7' * len(SEQUENCE[part])}\nPred: {STATES[part]}\n  AA: {SEQUENCE[part]}\n"
        "              10\n\n"
        for part in (slice(15), slice(15, None))
    )
    return f"# PSIPRED HFORMAT ({program})\n\n" + "".join(blocks)


def s4pred(name="p1", probabilities=True):
    lines = [" ".join(f"{CHANCES[ss][i]:.3f}" for ss in STATES) for i in (2, 0, 1)]
    return "\n".join([f">{name}", SEQUENCE, STATES, *(lines if probabilities else []), ""])


def pssm(width=4, sequence=SEQUENCE, scores=SCORES, percents=PERCENTS):
    header = "".join(aa.rjust(width) for aa in BLAST_ORDER) + "".join(
        aa.rjust(4) for aa in BLAST_ORDER
    )
    lines = ["", "Last position-specific scoring matrix computed", " " * 9 + header]
    for n, (aa, left, right) in enumerate(zip(sequence, scores, percents, strict=False), 1):
        cells = "".join(f"{v:{width}}" for v in left) + " " + "".join(f"{v:4}" for v in right)
        lines.append(f"{n:5} {aa}  {cells}  0.50 0.25")
    return "\n".join([*lines, "", " " * 22 + "K         Lambda", "PSI Gapped  0.04  0.26", ""])


def hhm(name="p1"):
    """The query's residue has half of each column, and a quarter each goes to A and W."""
    order = sorted(BLAST_ORDER)
    lines = ["HHsearch 1.5", f"NAME  {name} a protein", f"LENG  {len(SEQUENCE)} match states"]
    lines += ["SEQ", ">ss_pred", STATES, f">{name}", SEQUENCE, "#", "NULL   " + "4322\t" * 20]
    lines += ["HMM    " + "\t".join(order), "       M->M\tM->I", "       0\t*"]
    for n, aa in enumerate(SEQUENCE, 1):
        cells = ["1000" if each == aa else "2000" if each in "AW" else "*" for each in order]
        lines += [f"{aa} {n:<4} " + "\t".join([*cells, str(n)]), "       0\t*", ""]
    return "\n".join([*lines, "//", ""])


PREDICTIONS = {
    "spider2": "#\tAA\tSS\tASA\tPhi\tPsi\tTheta(i-1=>i+1)\tTau(i-2=>i+1)\tP(C)\tP(E)\tP(H)\n"
    + rows("{n}\t{aa}\t{ss}\t 56.0\t -60.0\t 140.0\t1.0\t2.0\t{c:.3f}\t{e:.3f}\t{h:.3f}"),
    "spider3": "# SEQ SS ASA Phi Psi Theta(i-1=>i+1) Tau(i-2=>i+2) HSE_alpha_up HSE_alpha_down "
    "P(C) P(H) P(E)\n" + rows("{n} {aa} {ss} 56.0 -60.0 140.0 1 2 3 4 {c:.3f} {h:.3f} {e:.3f}"),
    "spinex": "#  index  AA  SS  phi1  psi1  P_E  P_C  P_H  phi0  psi0  ASA  S_pk\n"
    + rows("   {n}  {aa}  {ss}  -60.0  140.0  {e:.4f}  {c:.4f}  {h:.4f}  1.0  2.0  56.0  0.1234"),
    "spot1d": "#\tAA\tSS3\tSS8\tASA\ttheta\tphi\tpsi\tP(3-C)\tP(3-E)\tP(3-H)\n"
    + rows("{n}\t{aa}\t{ss}\t{ss}\t56.0\t1\t-60.0\t140.0\t{c:.2f}\t{e:.2f}\t{h:.2f}", scale=100),
    "netsurfp": "id, seq, n, rsa, asa, q3, p[q3_H], p[q3_E], p[q3_C], q8, phi, psi, disorder\n"
    + rows(">p1 KINASE,{aa},{n},0.25,1.0,{ss},{h},{e},{c},{ss},-60.0,140.0,0.1"),
}
SPOT_LM = ",AA,SS3,SS8,ASA,Psi,Phi,P3C,P3E,P3H\n" + rows(
    "{n},{aa},{ss},{ss},56.0,140.0,-60.0,5.7,-4.1,0.5", first=0
)
NETSURFP_TEXT = "# Column 1: Class assignment\n" + rows("E {aa}  p1  {n} 0.25 1.0 0.0 {h} {e} {c}")
RCSB = ">1ABC:A:sequence\nMKVLAWGIDE\nQRST\n>1ABC:A:secstr\n  HHHGGG  \nEB  \n"
DIR_CLA = (
    "# dir.cla.scope.txt\n# SCOPe release 2.08 (2021-07-29)\n"
    "d1abca1\t1abc\tA:1-50,A:70-90\tc.1.2.3\t101\tcl=1,cf=2,sf=3,fa=4,dm=5,sp=6,px=101\n"
    "d2xyz__\t2xyz\t-\ta.4.1.0\t102\tcl=7,cf=8,sf=9,fa=10,dm=11,sp=12,px=102\n"
)
DIR_DES = (
    "# SCOP release 1.75 (June 2009)\n2\tcf\tc.1\t-\tA barrel\n101\tpx\tc.1.2.3\td1abca1\t1abc\n"
)
SCOP2 = "# SCOP release 2022-06-29\n" + "".join(
    f"{domain} 1ABC A:-1-90 P1 1-90 8100000 1ABC A:1-90 P1 1-90 "
    f"TP=1,CL=1000002,CF={fold},SF=3000001,FA=4000001\n"
    for domain, fold in [(8000001, 2000001), (8000002, 2000001), (8000002, 2000002)]
)
CATH = "# CATH VERSION: v4.3.0\n1abcA01     3    20    20    70     5   1   1   1   1    90 1.500\n"
CATH_B = "1abcA01 putative 3.20.20.70 -1-56:A,70(B)-90:A\n"
HITS = "p1\tp2\t45.000\t100\t50\t2\t3\t100\t110\t11\t1e-20\t88.2\n"
FASTA = f">p1 first\n{SEQUENCE}\n{SEQUENCE[:9]}\n>d1abca_ a.1.1.1 (A:) second\n{SEQUENCE[::-1]}\n"
TABLE = (
    f"id,sequence,ss,class,split,mass\np1,{SEQUENCE},{STATES},a,train,1.5\np2,MKV,CCC,b,test,2\n"
)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, content in sheets.items():
        sheet = book.create_sheet(title)
        for row in content:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def tar(members, compression=""):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return packed.getvalue()


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


TEXTS = {
    **PREDICTIONS,
    **{"ss2": ss2(), "horiz": horiz(), "s4pred": s4pred(), "hhm": hhm(), "rcsb": RCSB},
    **{"pssm3": pssm(3), "pssm4": pssm(4), "spot_lm": SPOT_LM, "netsurfp_text": NETSURFP_TEXT},
    **{"cla": DIR_CLA, "des": DIR_DES, "scop2": SCOP2, "cath": CATH, "cath_b": CATH_B},
    **{"hits": HITS, "fasta": FASTA, "table": TABLE},
}
