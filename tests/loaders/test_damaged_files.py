"""Whatever happens to a file, reading it raises nothing and gives only tracks that fit."""

import dataclasses
import gzip
import random

import pytest
import sample_files as samples
from sample_files import SEQUENCE, TEXTS, parse

from foldstore.loaders.containers import walk_files
from foldstore.loaders.formats import parse_file
from foldstore.records import Entry, Reject

NOISE = [b"", b" ", b"\n", b"\0", b"\xff", b'"', b",", b"-", b">", b"#", b"*", b"nan", b"9" * 40]


def damage(data, rng):
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data) + 1)
        stop = start + rng.choice([0, 1, 1, 5, 100])
        put = rng.choice([*NOISE, rng.randbytes(2), data[start:stop] * 2])
        data = data[:start] + put + data[stop:]
    return data


def check(records):
    for record in records:
        if isinstance(record, Reject):
            assert record.record and record.reason
        if isinstance(record, Entry) and record.sequence is not None:
            assert record.name and record.sequence.isalpha() and record.sequence.isupper()
            for track in record.tracks:
                fields = [each for each in dataclasses.astuple(track) if each is not None]
                assert {len(each) for each in fields} == {len(record.sequence)}


@pytest.mark.parametrize("kind", TEXTS)
def test_damaged_text(kind):
    rng = random.Random(kind)
    for _ in range(250):
        records = parse(damage(TEXTS[kind].encode(), rng))
        assert records or kind == "des"
        check(records)


@pytest.mark.parametrize("kind", TEXTS)
def test_text_cut_anywhere(kind):
    text = TEXTS[kind]
    for size in random.Random(kind).sample(range(len(text)), min(len(text), 200)):
        check(parse(text[:size]))


@pytest.mark.parametrize("kind", ["pssm3", "pssm4", "hhm"])
def test_a_format_with_an_ending_is_whole_or_refused(kind):
    text = TEXTS[kind]
    for size in range(0, len(text), 7):
        [record] = parse(text[:size])
        assert isinstance(record, Reject) or record.sequence == SEQUENCE


@pytest.mark.parametrize("kind", ["ss2", "spider2", "spider3", "spinex", "spot1d"])
def test_a_cut_within_a_row_is_refused(kind):
    text = TEXTS[kind]
    for size in range(len(text) - 200, len(text)):
        if text[size] != "\n" and not text[:size].rstrip(" ").endswith("\n"):
            assert isinstance(parse(text[:size])[-1], Reject), text[size - 30 : size]


@pytest.mark.parametrize("kind", ["horiz", "s4pred", "rcsb", "scop2", "des"])
def test_a_cut_within_the_last_record_is_refused(kind):
    text = TEXTS[kind].rstrip("\n")
    size = {"horiz": text.rfind("AA:") + 8, "des": text.find("barrel")}.get(kind, len(text) - 1)
    assert any(isinstance(record, Reject) for record in parse(text[:size]))


@pytest.mark.parametrize(
    "data",
    [
        gzip.compress(samples.FASTA.encode(), mtime=0),
        samples.tar({"a.fa": samples.FASTA.encode(), "b.ss2": samples.ss2().encode()})[:3500],
        samples.tar({"a.fa": samples.FASTA.encode()}, "xz"),
        samples.zipped({"a.fa": samples.FASTA.encode(), "b.ss2": samples.ss2().encode()}),
        samples.workbook(sheet=[["id", "class"], ["p1", "a"]]),
    ],
    ids=["gzip", "tar", "xz", "zip", "xlsx"],
)
def test_damaged_containers(data, tmp_path):
    rng, path = random.Random(0), tmp_path / "input"
    for _ in range(200):
        spoiled = bytearray(data)
        spoiled[rng.randrange(len(data))] = rng.randrange(256)
        path.write_bytes(rng.choice([spoiled, damage(data, rng)]))
        check(record for file in walk_files([path]) for record in parse_file(file))
