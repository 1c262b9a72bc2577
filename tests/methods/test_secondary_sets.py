"""The secondary-structure sets, against worked values and a plain reading of each definition."""

import re
from itertools import pairwise
from math import sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldstore.batch import Batch
from foldstore.errors import UsageError
from foldstore.features import secondary, supersecondary
from foldstore.features.contract import FeatureSet
from foldstore.tracks import SecondaryStructure

SETS = {
    name: each
    for module in (secondary, supersecondary)
    for name, each in vars(module).items()
    if isinstance(each, FeatureSet)
}
EXAMPLE = "CCHHHHEEEEECCCCCHHH"

segment = st.builds(str.__mul__, st.sampled_from("HEC"), st.integers(1, 7))
strings = st.lists(st.lists(segment, min_size=1, max_size=14).map("".join), min_size=1, max_size=6)


def compute(name, strings, **parameters):
    batch = Batch.of(["A" * len(s) for s in strings], [SecondaryStructure(s) for s in strings])
    return SETS[name].configure(**parameters).compute(batch).values


def over(above, below):
    return above / below if below else 0


def position(string, state, k):
    places = [i for i, letter in enumerate(string) if letter == state]
    distances = [b - a for a, b in pairwise(places)]
    kept = [d for d in distances if not k or d <= k]
    mean = over(sum(kept), len(distances))
    return over(mean, sqrt(over(sum(d * d for d in kept), len(distances)) - mean**2))


def plainly(s):
    n = len(s)
    runs = {x: [len(run) for run in re.findall(f"{x}+", s)] for x in "HEC"}
    places = {x: [i for i, letter in enumerate(s, 1) if letter == x] for x in "HEC"}
    reduced = "".join(run[0] for run in re.findall("H+|E+", s))
    m = len(reduced)

    def count(word):
        return len(re.findall(f"(?={word})", reduced))

    pairs = list(pairwise(i for i, letter in enumerate(reduced) if letter == "E"))
    p = len({i for a, b in pairs if b - a > 1 for i in (a, b)})
    a = len({i for a, b in pairs if b - a == 1 for i in (a, b)})
    inner = [(s[i], s[i - 1] == s[i], s[i + 1] == s[i]) for i in range(1, n - 1)]
    v = {
        "ss_content": [s.count(x) / n for x in "HEC"],
        "ss_cmv": [over(sum(places[x]), n * (n - 1)) for x in "HEC"]
        + [over(sum(i * i for i in places[x]), n * (n - 1) * (n - 2)) for x in "HEC"],
        "ss_maxseg": [max(runs[x], default=0) for x in "HEC"],
        "ss_nmaxseg": [max(runs[x], default=0) / n for x in "HEC"],
        "ss_avgseg": [over(sum(runs[x]), len(runs[x])) for x in "HEC"],
        "ss_navgseg": [over(sum(runs[x]), len(runs[x])) / n for x in "HEC"],
        "ss_ncount": [len(runs[x]) / n for x in "HEC"],
        "ss_pattern": [
            inner.count((x, *sides)) / n
            for x in "HEC"
            for sides in ((1, 1), (1, 0), (0, 1), (0, 0))
        ],
        "ss_position": [position(s, x, 0) for x in "HEC"],
        "ss_appa": [(count("HE") + count("EH")) / n, over(p, p + a), over(a, p + a)],
        "ss_tpm": [over(count(x + y), count(x + ".")) for x in "HE" for y in "HE"],
        "ss_motifs": [over(count(word), m) for word in ("EE", "HH", "EHE")]
        + [over(max(map(len, re.findall(f"{x}*", reduced))), m) for x in "HE"]
        + [
            over(sum(i for i, letter in enumerate(reduced, 1) if letter == x), m * (m + 1) / 2)
            for x in "HE"
        ],
    }
    shape = v["ss_content"][:2] + v["ss_cmv"][:2] + v["ss_nmaxseg"][:2]
    v["ss_base7"] = shape + v["ss_appa"][:1]
    v["ss_cbf11"] = shape + v["ss_navgseg"][:2] + v["ss_appa"]
    return v


@pytest.mark.parametrize(
    ("name", "parameters", "expected"),
    [
        ("ss_position", {}, [0.7155, 0, 0.7454]),
        ("ss_position", {"k": 5}, [2.2361, 0, 2.2361]),
        ("ss_cmv", {}, [0.2105, 0.1316, 0.2135]),
        ("ss_content", {}, [7 / 19, 5 / 19, 7 / 19]),
        ("ss_motifs", {"position": "residue"}, [0, 0, 0, 1 / 3, 1 / 3, 20 / 27, 7 / 27]),
    ],
)
def test_worked_values(name, parameters, expected):
    values = compute(name, [EXAMPLE], **parameters)[0]
    assert values[: len(expected)] == pytest.approx(expected, abs=5e-5)


@given(strings)
def test_every_set_follows_its_definition(strings):
    expected = [plainly(string) for string in strings]
    for name in SETS:
        np.testing.assert_allclose(compute(name, strings), [e[name] for e in expected], 1e-9)


@given(strings, st.integers(1, 12))
def test_position_with_a_limit(strings, k):
    expected = [[position(string, x, k) for x in "HEC"] for string in strings]
    np.testing.assert_allclose(compute("ss_position", strings, k=k), expected, 1e-9)


@given(strings)
def test_no_bit_depends_on_the_rest_of_the_batch(strings):
    for name in SETS:
        alone = np.vstack([compute(name, [string]) for string in strings])
        assert compute(name, strings[::-1])[::-1].tobytes() == alone.tobytes()


def test_the_longest_known_proteins_do_not_overflow():
    long = ["H" + "C" * 34_998 + "H", "HHHHCEEC" * 4_375, "E" * 35_000]
    expected = [plainly(string) for string in long]
    for name in SETS:
        np.testing.assert_allclose(compute(name, long), [e[name] for e in expected], 1e-9)


@pytest.mark.parametrize(
    ("name", "parameters"), [("ss_position", {"k": -1}), ("ss_motifs", {"position": "middle"})]
)
def test_a_parameter_out_of_range_is_refused(name, parameters):
    with pytest.raises(UsageError, match=name):
        SETS[name].configure(**parameters)
