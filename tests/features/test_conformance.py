"""What holds for every built-in feature set."""

import hashlib
import os
import re
import subprocess
import sys
from functools import cache

import numpy as np
import pytest

from foldstore.batch import Batch
from foldstore.errors import UsageError
from foldstore.features.catalogue import builtin_sets
from foldstore.tracks import (
    AMINO_ACIDS,
    UNKNOWN_RESIDUES,
    Accessibility,
    Backbone,
    Hmm,
    Pssm,
    SecondaryStructure,
    Torsions,
)

SETS = builtin_sets()
LENGTHS = [90, 1, 2, 3, 4, 5, 7, 11, 19, 20, 49, 50, 150, 300]
LONGEST = 35_000

every_set = pytest.mark.parametrize("features", SETS.values(), ids=SETS)


def random_sequence(length, seed=0):
    return "".join(np.random.default_rng([length, seed]).choice(list(AMINO_ACIDS), length))


def random_backbone(length, random):
    """Helical stretches, folded back and forth so that distant residues touch."""
    step = np.arange(length * 4) / 4
    lane, along = np.divmod(step, 15)
    turn = np.radians(100) * step
    atoms = np.column_stack(
        [
            2.3 * np.cos(turn) + 9 * (lane % 40),
            2.3 * np.sin(turn) + 9 * (lane // 40),
            1.5 * np.where(lane % 2, 15 - along, along),
        ]
    )
    atoms += random.normal(0, 0.1, atoms.shape)
    return Backbone(
        atoms.reshape(length, 4, 3).astype(np.float32),
        np.full(length, "A"),
        np.arange(1, length + 1, dtype=np.int32),
        " " * length,
        *random.uniform(-180, 180, (3, length)).astype(np.float32),
        random.uniform(20, 100, length).astype(np.float32),
    )


@cache
def random_track(kind, length):
    random = np.random.default_rng(length)

    def uniform(low, high, *shape):
        return random.uniform(low, high, (*shape, length)).astype(np.float32)

    if kind == "ss":
        runs = np.repeat(np.resize(list("HCEC"), length), random.integers(2, 9, length))
        states = "".join(runs[:length])
        return SecondaryStructure(states, states.replace("C", "-"), *uniform(0, 1, 3))
    if kind == "pssm":
        halves = random.integers(-8, 10, (length, 20)), random.integers(0, 11, (length, 20))
        return Pssm(*(half.astype(np.int8) for half in halves))
    return {
        "rsa": lambda: Accessibility(uniform(0, 1)),
        "torsions": lambda: Torsions(*uniform(-180, 180, 2)),
        "hmm": lambda: Hmm(random.dirichlet(np.ones(20), length).astype(np.float32)),
        "backbone": lambda: random_backbone(length, random),
    }[kind]()


def batch_for(features, sequences):
    tracks = [[random_track(kind, len(each)) for each in sequences] for kind in features.inputs]
    return Batch.of(sequences, *tracks)


SEQUENCES = [
    *map(random_sequence, LENGTHS),
    *("X", UNKNOWN_RESIDUES * 10, "A" * 60, random_sequence(60) + "XBZ" + random_sequence(9) + "U"),
]


def assert_well_formed(features, matrix, count):
    assert matrix.values.shape == (count, len(features.columns))
    assert not np.isinf(matrix.values).any()
    assert set(matrix.reasons) == set(np.flatnonzero(np.isnan(matrix.values).any(axis=1)))
    assert all(matrix.reasons.values())


@every_set
def test_declaration(features):
    assert re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", features.name)
    assert all(re.fullmatch(r"[a-z0-9_]+", column) for column in features.columns)
    assert len(set(features.columns)) == len(features.columns)
    assert "Source" in features.description
    assert all(type(value) in (int, float, str) for value in features.defaults.values())


@every_set
def test_any_protein_has_values_or_a_reason(features):
    matrix = features.compute(batch_for(features, SEQUENCES))
    assert_well_formed(features, matrix, len(SEQUENCES))
    assert not np.isnan(matrix.values[LENGTHS.index(300)]).all()


@every_set
def test_values_do_not_depend_on_the_batch_or_its_order(features):
    batch = batch_for(features, SEQUENCES)
    together = features.compute(batch)
    order = np.random.default_rng(0).permutation(len(batch))
    for rows in [order, order[:5], *order[:, None]]:
        apart = features.compute(batch.select(rows))
        assert np.array_equal(apart.values, together.values[rows], equal_nan=True)
        reasons = [together.reasons.get(row) for row in rows]
        assert [apart.reasons.get(row) for row in range(len(rows))] == reasons


@every_set
def test_an_empty_batch_gives_no_rows(features):
    assert_well_formed(features, features.compute(batch_for(features, ["ACD"]).select([])), 0)


@every_set
def test_a_very_long_protein_has_values_and_leaves_its_neighbours_alone(features):
    sequences = [SEQUENCES[0], long_sequence(), SEQUENCES[0]]
    matrix = features.compute(batch_for(features, sequences))
    assert_well_formed(features, matrix, 3)
    assert not np.isnan(matrix.values[1]).all()
    assert np.array_equal(matrix.values[0], matrix.values[2], equal_nan=True)


@cache
def long_sequence():
    return random_sequence(LONGEST)


@pytest.mark.parametrize("name", [name for name, each in SETS.items() if not each.inputs])
def test_sequence_sets_leave_out_unknown_residues(name):
    clean = random_sequence(40)
    spoilt = [letter + clean[:20] + letter * 2 + clean[20:] + letter for letter in UNKNOWN_RESIDUES]
    matrix = SETS[name].compute(Batch([clean, *spoilt, UNKNOWN_RESIDUES * 10]))
    assert (matrix.values[:-1] == matrix.values[0]).all()
    assert np.isnan(matrix.values[-1]).all()
    assert "standard residues" in matrix.reasons[len(spoilt) + 1]


REACHES = [
    (name, parameter)
    for name, each in SETS.items()
    for parameter in ("lag", "gap", "distance")
    if parameter in each.defaults and not (parameter == "gap" and name.startswith("psekraac"))
]


@pytest.mark.parametrize(("name", "parameter"), REACHES)
def test_a_lag_is_never_shrunk_to_fit_a_short_protein(name, parameter):
    features = SETS[name].configure(**{parameter: 12})
    matrix = features.compute(batch_for(features, [random_sequence(12), random_sequence(300)]))
    assert np.isnan(matrix.values[0]).all()
    assert re.fullmatch(r"shorter than \d\d (standard )?residues", matrix.reasons[0])
    assert list(matrix.reasons) == [0]


@pytest.mark.parametrize(("name", "parameter"), REACHES)
@pytest.mark.parametrize("value", [-1, 10**9, "many", 2.5])
def test_a_lag_out_of_range_is_refused(name, parameter, value):
    with pytest.raises(UsageError, match=name):
        SETS[name].configure(**{parameter: value})


def digest():
    found = hashlib.sha256()
    for name, features in SETS.items():
        values = features.compute(batch_for(features, SEQUENCES)).values
        found.update(repr((name, features.columns)).encode())
        found.update(np.nan_to_num(values, nan=-1).tobytes())
    return found.hexdigest()


def test_another_hash_seed_and_number_of_threads_give_the_same_bits():
    variables = {**os.environ, "PYTHONHASHSEED": "1", "OPENBLAS_NUM_THREADS": "2"}
    result = subprocess.run(
        [sys.executable, __file__], env=variables, capture_output=True, text=True, check=True
    )
    assert result.stdout.strip() == digest()


def test_the_catalogue_imports_no_heavy_library():
    script = (
        "import sys; from foldstore.features.catalogue import builtin_sets; builtin_sets();"
        "print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"gemmi", "onnxruntime", "pandas", "scipy", "sklearn"} & set(modules)


if __name__ == "__main__":
    print(digest())
