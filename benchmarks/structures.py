"""Time `load` of structures against Biotite, and `derive dssp` against mkdssp.

    python benchmarks/structures.py DATA --peers PYTHON [--copies N]

DATA holds the archives of structures/ and scope/dir.cla.scope.2.07.txt.gz. PYTHON is an interpreter
that has the packages of peers.txt. Times are the CPU time of whole commands on one core, start-up
included. foldstore goes from a folder to a new store. Biotite reads the same folder, takes the
torsions and stores nothing. Each folder is timed as it is and copied N times under other names;
Biotite's time for the copies is its start-up plus N times the rest.
The exit status is 1 if a copied folder is under 8x, or agreement with mkdssp is under 97%.
"""

import argparse
import re
import resource
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from pathlib import Path

import gemmi

import foldstore
from foldstore.loaders.dssp import parse_dssp
from foldstore.text import format_table

TARGET, LEAST_AGREEMENT = 8, 0.97
PEER = """
import pathlib, sys, warnings
import biotite.structure as structure
from biotite.structure.io import pdb, pdbx

warnings.simplefilter("ignore")
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    if path.suffix == ".cif":
        atoms = pdbx.get_structure(pdbx.CIFFile.read(path), model=1)
    else:
        atoms = pdb.PDBFile.read(path).get_structure(model=1)
    structure.dihedral_backbone(atoms[structure.filter_amino_acids(atoms)])
"""


def cpu_seconds(*command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*map(str, command)], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def time_command(store, *arguments):
    return cpu_seconds(sys.executable, "-m", "foldstore", *arguments, "--workers", 1, "--db", store)


def write_copies(folder, copies, target):
    """Copies that are other proteins: ASTRAL's files name themselves in a remark."""
    target.mkdir()
    for path in folder.iterdir():
        data = path.read_bytes()
        for copy in range(copies):
            renamed = re.sub(rb"(SCOP-sid: \S+)", rb"\1-%d" % copy, data, count=1)
            (target / f"{path.stem}-{copy}{path.suffix}").write_bytes(renamed)
    return target


def write_mmcif(folder, target):
    target.mkdir()
    for path in folder.iterdir():
        entry = gemmi.read_structure(str(path))
        entry.setup_entities()
        entry.assign_label_seq_id()
        entry.make_mmcif_document().write_file(str(target / f"{path.stem}.cif"))
    return target


def compare_loading(folders, peers, copies, work):
    (work / "empty").mkdir()
    start_up = cpu_seconds(peers, "-c", PEER, work / "empty")
    for folder in folders:
        files = len(list(folder.iterdir()))
        reading = cpu_seconds(peers, "-c", PEER, folder) - start_up
        for times in (1, copies):
            given = write_copies(folder, times, work / "copies")
            ours = time_command(work / "timed.duckdb", "load", given)
            theirs = start_up + times * reading
            yield folder.name, times, times * files, *rounded(ours, theirs, theirs / ours)
            shutil.rmtree(given)
            (work / "timed.duckdb").unlink()


def compare_states(entries, classification, work):
    """Agreement on the domains that are cut from whole entries, and both times."""
    db = foldstore.open(work / "dssp.duckdb")
    db.load(classification, entries)
    ours = time_command(db.store.path, "derive", "dssp")
    theirs, expected = 0, {}
    for path in entries.iterdir():
        theirs += cpu_seconds("mkdssp", "--output-format", "dssp", path, work / "out.dssp")
        [entry] = parse_dssp((work / "out.dssp").read_bytes(), path.name)
        for ids, chain in zip(entry.numberings, entry.chains, strict=True):
            states = chain.tracks[0]
            for index, number in enumerate(ids.number):
                key = entry.code, ids.chain, f"{number}{ids.insertion[index]}".strip()
                expected[key] = states.ss3[index], states.ss8[index].replace("P", "-")
    found = db.sql("""
        select name[2:5], chain, resid, ss3[position], ss8[position]
        from backbone join secondary_structure using (protein_id)
        join proteins using (protein_id)""")
    agree = Counter()
    for code, chain, resid, three, eight in found.itertuples(index=False):
        if wanted := expected.get((code, chain, resid)):
            agree.update(residues=1, three=three == wanted[0], eight=eight == wanted[1])
    three, eight = (agree[each] / agree["residues"] for each in ("three", "eight"))
    print(
        f"derive dssp: {three:.2%} of {agree['residues']:,} residues agree with mkdssp in three "
        f"states, {eight:.2%} in eight; {ours:.1f} s against {theirs:.1f} s, {theirs / ours:.0f}x"
    )
    return three


def rounded(*numbers):
    return [round(number, 1) for number in numbers]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", required=True)
    parser.add_argument("--copies", type=int, default=20)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        folders = [work / name for name in ("astral-domains", "homstrad-backbones", "pdb-entries")]
        for folder in folders:
            with tarfile.open(arguments.data / f"structures/{folder.name}.tar.xz") as archive:
                archive.extractall(work, filter="data")
        entries = folders[-1]
        folders.append(write_mmcif(entries, work / "mmcif-entries"))
        rows = list(compare_loading(folders, arguments.peers, arguments.copies, work))
        print(
            format_table(["folder", "copies", "files", "foldstore s", "Biotite s", "ratio"], rows)
        )
        passed = all(row[-1] >= TARGET for row in rows[1::2])
        if shutil.which("mkdssp"):
            classification = arguments.data / "scope/dir.cla.scope.2.07.txt.gz"
            passed &= compare_states(entries, classification, work) >= LEAST_AGREEMENT
        else:
            print("mkdssp is not installed, so `derive dssp` was not compared")
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
