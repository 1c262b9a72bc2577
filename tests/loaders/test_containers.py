import bz2
import gzip
import io
import lzma
import os
import pickle
import sys
import tracemalloc
from types import SimpleNamespace

import pytest
import sample_files as samples
from sample_files import tar, zipped

from foldstore.errors import FoldstoreError
from foldstore.loaders import containers, limits
from foldstore.loaders.containers import walk_files
from foldstore.loaders.formats import parse_file
from foldstore.records import Entry, Reject, Skipped

MEMBERS = {
    "set/a.pssm": samples.pssm().encode(),
    "set/b.ss2.gz": gzip.compress(samples.ss2().encode()),
    "set/c.xlsx": samples.workbook(sheet=[["id", "class"], ["c", "a"]]),
    "set/.DS_Store": b"\0\0\0\1Bud1",
    "set/README": b"> A quotation\nIntroduction\n",
    "set/slurm-1.out": b"job id 1 has started\nit has ended\n",
}
ARCHIVES = {
    "tar": tar(MEMBERS),
    "tgz": tar(MEMBERS, "gz"),
    "txz": tar(MEMBERS, "xz"),
    "zip": zipped(MEMBERS),
    "zip in tar": tar({"inner.zip": zipped(MEMBERS)}, "bz2"),
    "tar in zip": zipped({"inner.tgz": tar(MEMBERS, "gz")}),
}


def read(*paths):
    return [record for file in walk_files(paths) for record in parse_file(file)]


def summary(records):
    return sorted(each.name if isinstance(each, Entry) else type(each).__name__ for each in records)


def saved(folder, data, name="input"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(data)
    return folder / name


EXPECTED = ["Skipped", "Skipped", "Skipped", "a", "b", "c"]


def test_a_folder(tmp_path):
    for name, data in MEMBERS.items():
        saved(tmp_path, data, name)
    (tmp_path / "set/loop").symlink_to(tmp_path)
    files = pickle.loads(pickle.dumps(list(walk_files([tmp_path]))))
    assert summary(record for file in files for record in parse_file(file)) == EXPECTED
    assert [file.name for file in files] == [str(tmp_path / name) for name in sorted(MEMBERS)]


@pytest.mark.parametrize("kind", ARCHIVES)
@pytest.mark.parametrize("way", ["file", "stdin", "large members"])
def test_archives(kind, way, tmp_path, monkeypatch):
    path = saved(tmp_path, ARCHIVES[kind])
    if way == "stdin":
        reader, writer = os.pipe()
        os.write(writer, ARCHIVES[kind])
        os.close(writer)
        with os.fdopen(reader, "rb") as pipe:
            monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=pipe))
            assert summary(read("-")) == EXPECTED
        return
    if way == "large members":
        monkeypatch.setattr(containers, "_SMALL_MEMBER", 10)
    assert summary(read(path)) == EXPECTED


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_compression_is_told_by_content(module, tmp_path):
    assert summary(read(saved(tmp_path, module.compress(samples.FASTA.encode())))) == [
        "d1abca_",
        "p1",
    ]


def test_a_missing_path_is_refused_before_anything_is_read(tmp_path):
    with pytest.raises(FoldstoreError, match="absent"):
        walk_files([tmp_path, tmp_path / "absent"])


def test_unknown_files_fail_only_if_named_or_if_their_suffix_promises_data(tmp_path):
    notes = saved(tmp_path, b"some words\n", "notes.txt")
    assert [type(each) for each in read(notes) + read(tmp_path)] == [Reject, Skipped]
    notes.rename(tmp_path / "p1.pssm")
    saved(tmp_path, b"", "p2.ss2")
    (tmp_path / "p3.pdb").symlink_to("nowhere")
    assert [type(each) for each in read(tmp_path)] == [Reject] * 3


def test_a_first_pass_comes_after_its_ss2(tmp_path):
    for name in ("p.horiz", "p.ss", "p.ss2"):
        saved(tmp_path, b"", name)
    assert next(walk_files([tmp_path])).name.endswith(".ss2")


@pytest.mark.parametrize("kind", ["tar", "tgz", "txz", "zip"])
def test_a_cut_archive_is_never_taken_for_a_whole_one(kind, tmp_path):
    data = ARCHIVES[kind]
    end = len(data.rstrip(b"\0")) if kind == "tar" else len(data)
    for size in {*range(1, end, 211), *range(512, end, 512), end - 1}:
        assert "Reject" in summary(read(saved(tmp_path, data[:size]))), size


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"a": data})])
def test_expansion_is_refused_before_any_record(pack, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION", 6 * limits.MEGABYTE)
    [only] = read(saved(tmp_path, pack(b">p\nMKV\n" * 1_500_000)))
    assert "expansion" in only.reason


def test_other_limits(tmp_path, monkeypatch):
    data = samples.FASTA.encode()
    for _ in range(limits.NESTING + 1):
        data = zipped({"inner": data})
    assert "nested" in read(saved(tmp_path, data))[0].reason

    path = saved(tmp_path, samples.pssm().encode())
    os.truncate(path, limits.PROFILE_SIZE + 1)
    assert "64 MB" in read(path)[0].reason

    monkeypatch.setattr(limits, "SEQUENCE_LENGTH", 10)
    for kind in ("ss2", "horiz", "hhm", "pssm4", "spider2", "netsurfp", "s4pred", "rcsb"):
        assert "too long" in read(saved(tmp_path, samples.TEXTS[kind].encode()))[0].reason, kind

    monkeypatch.setattr(limits, "RECORD_SIZE", limits.MEGABYTE)
    for start in (b">a\nMKV\n>b\n", b"id,sequence\n" + b"a,MKV\n" * 2000):
        assert "limit" in read(saved(tmp_path, start + b"M" * 3_000_000))[-1].reason


@pytest.mark.parametrize("line", [">p{}\n{}\n", "p{},{}\n"])
def test_large_files_stream(line):
    sequence = samples.SEQUENCE * 200
    text = "id,sequence\n" * ("," in line) + "".join(line.format(n, sequence) for n in range(6000))
    file = containers.File("stdin", None, io.BytesIO(text.encode()))
    tracemalloc.start()
    count = sum(isinstance(record, Entry) for record in parse_file(file))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (count, peak < len(text) / 3) == (6000, True)
