import re

import pytest
import sample_files as samples
from sample_files import parse, refusal

from foldstore.loaders.benchmarks import BENCHMARKS, parse_benchmark
from foldstore.records import Domain, Hit, Label, NodeName


def test_dir_cla():
    first, second = parse(samples.DIR_CLA)
    label = Label("c", "c.1", "c.1.2", "c.1.2.3", "scop", "scope-2.08")
    assert first == Domain("d1abca1", label, "1abc", "A:1-50,A:70-90", "line 3")
    assert (second.name, second.region) == ("d2xyz__", "-")


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("dir.cla.scope.2.07-stable.txt", "scope-2.07"),
        ("dir.cla.scop.txt_1.75", "scop-1.75"),
        ("x", None),
    ],
)
def test_without_a_header_the_release_comes_from_the_name(name, source):
    assert parse(samples.DIR_CLA.split("\n", 2)[2], name)[0].label.source == source


def test_a_bad_first_row_spoils_no_other():
    bad, good = parse(samples.DIR_CLA.replace("c.1.2.3", "c.1"))
    assert (bad.record, good.name) == ("line 3 (d1abca1)", "d2xyz__")


def test_names_of_nodes():
    assert parse(samples.DIR_DES) == [NodeName("c.1", "A barrel", "scop-1.75")]
    assert parse("# NODE_ID NODE_NAME\n2000001 A barrel\n") == [
        NodeName("2000001", "A barrel", "scop2")
    ]
    assert parse("3.20.20    1abcA01    :A barrel\n") == [NodeName("3.20.20", "A barrel", "cath")]


def test_a_scop2_domain_in_two_folds_has_none():
    single, double = parse(samples.SCOP2)
    levels = "1000002", "2000001", "3000001", "4000001"
    assert single.label == Label(*levels, "scop2", "scop2-2022-06-29")
    assert (double.name, double.label.class_, double.label.fold) == ("8000002", "1000002", None)


def test_cath():
    [listed], [daily] = parse(samples.CATH), parse(samples.CATH_B)
    assert listed.label == Label("3", "3.20.20", "3.20.20.70", "3.20.20.70.5", "cath", "cath-4.3.0")
    assert (daily.label.source, daily.region) == ("cath-b", "A:-1-56,A:70B-90")


@pytest.mark.parametrize(
    "text",
    [
        samples.HITS,
        samples.HITS.replace("45.000", "0.450"),
        samples.HITS.replace("\t", ","),
        samples.HITS + "\nSearch has CONVERGED!\n",
        "# BLASTP 2.12.0+\n# Fields: subject acc.ver, query acc.ver, bit score, evalue, "
        "% identity, alignment length, q. start, q. end, s. start, s. end\n"
        "p2\tp1\t88.2\t1e-20\t45\t100\t3\t100\t11\t110\n",
    ],
    ids=len,
)
def test_hits(text):
    [hit] = parse(text)
    assert hit == Hit("p1", "p2", 0.45, 100, 88.2, 1e-20, 98, 100, hit.place)


def test_hits_that_lack_columns():
    assert "no identity" in refusal("query\ttarget\tevalue\np1\tp2\t0.1\n")
    assert parse(samples.HITS + samples.HITS[:20])[1].record == "line 2"


def test_benchmarks_are_pinned():
    for benchmark in BENCHMARKS.values():
        for file in benchmark.files:
            assert re.fullmatch(r"https://\S+/[0-9a-f]{40}/\S+", file.url)
            assert re.fullmatch("[0-9a-f]{64}", file.sha256)


def test_a_benchmarks_joins_are_no_residues():
    table = b"PDBid,PSI-PRED prediction,sequence,actual fold,actual structural class\r\n"
    [read] = parse_benchmark("fc699", "FC699.csv", table + b"1A8B1,CHHC,MK8VL,q,d\r\n")
    assert (read.name, read.sequence, read.label) == ("1A8B1", "MKVL", Label("d"))
    [read] = parse_benchmark("640", "640_dataset.fasta", b">1a8b_1(beta class)\nMK8VL\n")
    assert (read.name, read.sequence, read.label) == ("1a8b_1", "MKVL", Label("b"))


def test_dd_folds_come_from_their_sections():
    text = "FOLD(1) ... FOLD(27) are the folds\n" + "".join(
        f"FOLD ({n}) a name\n>p{n}  (remark)\nMKV\n\n" for n in range(1, 28)
    )
    read = list(parse_benchmark("dd", "test-sequences.txt", text.encode()))
    assert [read[n].label.fold for n in (0, 16, 18, 26)] == ["a.1", "c.3", "c.2", "g.3"]
    assert {each.split for each in read} == {"test"}
