import pytest
from sample_files import FASTA, SEQUENCE, STATES, entry, parse, refusal

from foldstore.loaders import limits
from foldstore.records import Entry, Label, Reject


@pytest.mark.parametrize(
    ("header", "name", "alias"),
    [
        ("plain words", "plain", None),
        (" spaced\twords", "spaced", None),
        ("sp|P12345|ABC_HUMAN A protein OS=Homo sapiens", "sp|P12345|ABC_HUMAN", "P12345"),
        ("gi|123|ref|NP_1.1| a protein [E. coli]", "gi|123|ref|NP_1.1|", "NP_1.1"),
        ("cath|4_3_0|1abcA01/1-90", "cath|4_3_0|1abcA01/1-90", "1abcA01"),
        ("g1qd6.1 f.4.2.1 (A:,C:) 2'->5' enzyme", "d1qd6.1", "g1qd6.1"),
        ("x';drop--", "x';drop--", None),
    ],
)
def test_headers(header, name, alias):
    read = entry(f">{header}\n{SEQUENCE}\n")
    assert read.name == name
    assert alias in read.aliases if alias else not read.aliases


def test_labels_in_headers():
    assert entry(">d1abca_ c.1.2.3 (A:) x\nmkv\n").label == Label("c", "c.1", "c.1.2", "c.1.2.3")
    for header in ("(alpha/beta class)1ABC", "1ABC(alpha/beta class)"):
        read = entry(f">{header}\nMKV\n")
        assert (read.name, read.label) == ("1ABC", Label("c"))
    assert entry(">p1 E.coli protein\nMKV\n").label is None


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " \n\n"),
        lambda text: text.rstrip() + "*",
        lambda text: text.replace(SEQUENCE, SEQUENCE.lower()),
        lambda text: text.replace("\n>", "\n; a remark\n  >"),
        lambda text: text.replace("\n>", "\n\ufeff>"),
        lambda text: "My proteins, by name\n\n" + text,
    ],
)
def test_the_way_it_was_saved_changes_nothing(change):
    def read(text):
        return [(each.name, each.sequence, each.label) for each in parse(text)]

    assert read(change(FASTA)) == read(FASTA)


def test_every_letter_is_kept_as_a_residue():
    assert entry(">p\nmkXxBZJUO\n").sequence == "MKXXBZJUO"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "no sequence"),
        ("MK*V", "stop"),
        ("MK-V", "gap"),
        ("MK8V", "'8' at position 3"),
        ("MKéV", "'é' at position 3"),
        ("ACGT" * 10, "DNA"),
        (STATES, "states"),
        (f"{SEQUENCE}\n{STATES}", "states"),
        (f"{SEQUENCE}\n{STATES.replace('CC', 'TS')}", "states"),
        ("MKV" * 40_000, "limit is 100,000"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_record_is_named_and_spoils_no_other(body, cause):
    first, bad, last = parse(f">a\nMKVL\n>bad one\n{body}\n>c\nM\n")
    assert (first.sequence, last.sequence) == ("MKVL", "M")
    assert bad.record == "line 3 (bad)"
    assert cause in bad.reason


def test_a_histidine_tag_on_a_line_of_its_own_is_sequence():
    assert entry(f">p\n{SEQUENCE}\nEHHHHHHHHHH\n").sequence == SEQUENCE + "EHHHHHHHHHH"


def test_identical_sequences_keep_every_name():
    assert [each.name for each in parse(">a\nMKV\n>b\nMKV\n>a\nMKV\n")] == ["a", "b", "a"]


def test_a_sequence_before_the_first_header_is_not_lost_silently():
    assert [type(each) for each in parse(f"{SEQUENCE}\n{FASTA}")] == [Reject, Entry, Entry]


@pytest.mark.parametrize("block", range(1, 12))
def test_records_are_the_same_wherever_a_block_ends(block, monkeypatch):
    text = "# notes\n" + FASTA * 3
    whole = parse(text)
    monkeypatch.setattr(limits, "MEGABYTE", block)
    assert parse(text) == whole


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (">q\nMKVLAW\n>h1\nMK-LggAW\n>h2\n--VLAW\n", "a3m"),
        (">q\nMKVLAW\n>h1\nMKVLggAW\n", "a3m"),
        (">ss_pred\nCCHHHC\n>q\nMKVLAW\n", "a3m"),
        (">q\nMKV-AW\n>h1\nMKVLAW\n", "alignment"),
        ("# STOCKHOLM 1.0\nq MKV\n//\n", "Stockholm"),
        (">P1;q\ntitle\nMKV*\n", "PIR"),
        (">q\n---HHHHHH--EEEE--\n", "states"),
        ("3\nMKV\n2.670000e-03\n", ".mtx"),
        ("0.25 " * 19 + "0.5\n", "bare matrix"),
        ("ERROR: domain not found\n", "error message"),
        ("<!DOCTYPE html>\n<html>", "web page"),
        ("0\t-\t46456\n14984\t46465\t-\n", "dir.hie"),
        ("d1abca_\t1abc\ta:\t1.001.001.001.001.001\n", "dir.dom"),
        (f"PSIBLAST 2.12.0+\n\n>hit\n{SEQUENCE}\n", "BLAST report"),
        (SEQUENCE + "\n", "no FASTA header"),
        (FASTA.encode("utf-16"), "UTF-16"),
        ("", "empty"),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_what_only_looks_like_a_known_format_is_refused_by_name(text, kind):
    assert kind in refusal(text)
