"""The proteins to predict for, read one at a time, and cut into domains if the user gives any."""

import os
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from foldstore.analysis.prediction.results import Predictions
from foldstore.errors import FoldstoreError, FormatError
from foldstore.loaders.containers import walk_files
from foldstore.loaders.formats import parse_file
from foldstore.loaders.ranges import Range, parse_ranges
from foldstore.loaders.sequences import parse_sequence
from foldstore.records import Entry, Match, Record, Reject, Structure

PathLike: TypeAlias = str | os.PathLike[str]
Given: TypeAlias = Sequence[PathLike | Mapping[str, str]]


def read_records(given: Given) -> Iterator[tuple[str, Record]]:
    """Each record of these files and mappings, with the name of its file."""
    walks = [each if isinstance(each, Mapping) else walk_files([each]) for each in given]
    for walk in walks:
        if isinstance(walk, Mapping):
            yield from (("sequences", _as_record(*pair)) for pair in walk.items())
        else:
            yield from ((file.name, record) for file in walk for record in parse_file(file))


def _as_record(name: str, sequence: str) -> Record:
    try:
        return Entry(str(name), parse_sequence(sequence if isinstance(sequence, str) else ""))
    except FormatError as error:
        return Reject(str(name), str(error))


def read_proteins(given: Given, account: Predictions) -> Iterator[Entry]:
    """Every sequence record in order, then the proteins that only a profile or a structure has."""
    seen = array("q")
    others: list[tuple[str, Entry]] = []
    for file, record in read_records(given):
        if isinstance(record, Reject):
            account.refuse(file, record.record, record.reason)
        for entry in record.chains if isinstance(record, Structure) else [record]:
            if isinstance(entry, Entry) and entry.match == Match.DECLARES:
                seen.extend(_keys(entry))
                yield entry
            elif isinstance(entry, Entry):
                others.append((file, replace(entry, tracks=(), attributes=())))
    known = set(np.intersect1d(seen, [key for _, each in others for key in _keys(each)]).tolist())
    for file, entry in sorted(others, key=lambda other: other[1].match):
        if not known.isdisjoint(_keys(entry)):
            continue
        if entry.sequence:
            known.update(_keys(entry, by_sequence=False))
            yield entry
        else:
            account.refuse(file, f"{entry.place} ({entry.name})", "it has no sequence")


def _keys(entry: Entry, by_sequence: bool = True) -> list[int]:
    """Hashes of what tells that two records are of one protein."""
    names = [entry.name, *entry.aliases] if by_sequence else [entry.name]
    sequences = [entry.sequence] if by_sequence and entry.sequence else []
    return [*(hash(name.casefold()) for name in names), *map(hash, sequences)]


def cut_domains(
    proteins: Iterable[Entry], table: PathLike, account: Predictions
) -> Iterator[tuple[str, str, str]]:
    """The name, range and sequence of each domain. A protein that the table lacks stays whole."""
    ranges, file = _read_ranges(table, account), os.fspath(table)
    unused = dict.fromkeys(ranges)
    folded = {name.casefold(): name for name in ranges}
    folded = folded if len(folded) == len(ranges) else {}
    for entry in proteins:
        sequence, names = entry.sequence or "", (entry.name, *entry.aliases)
        listed = [name for name in names if name in ranges]
        listed = listed or [folded[name.casefold()] for name in names if name.casefold() in folded]
        if not listed:
            yield entry.name, f"1-{len(sequence)}", sequence
        for domain in (domain for name in dict.fromkeys(listed) for domain in ranges[name]):
            unused.pop(domain.name, None)
            try:
                yield entry.name, str(domain), domain.cut(sequence)
            except FormatError as error:
                account.refuse(file, f"{domain.place} ({domain.name})", str(error))
    for domain in (domain for name in unused for domain in ranges[name]):
        account.refuse(file, f"{domain.place} ({domain.name})", "no protein has this name")


def _read_ranges(table: PathLike, account: Predictions) -> dict[str, list[Range]]:
    ranges = defaultdict(list)
    for file in walk_files([table]):
        try:
            for each in parse_ranges(file):
                if isinstance(each, Reject):
                    account.refuse(file.name, each.record, each.reason)
                else:
                    ranges[each.name].append(each)
        except FormatError as error:
            raise FoldstoreError(f"{file.name}: {error}") from None
    if not ranges:
        raise FoldstoreError(f"{os.fspath(table)} gives no domain")
    return ranges
