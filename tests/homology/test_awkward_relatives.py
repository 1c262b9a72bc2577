import random

import pytest

from foldstore.analysis.homology import homology_groups
from foldstore.predictors.aligner import align_all


def random_sequences(number, length):
    rng = random.Random(length)
    return ["".join(rng.choices("ACDEFGHIKLMNPQRSTVWY", k=length)) for _ in range(number)]


def groups(sequences):
    return homology_groups(sequences, align_all(sequences)).tolist()


def assert_paired(firsts, seconds):
    found = groups(firsts + seconds)
    assert found[: len(firsts)] == found[len(firsts) :]
    assert len(set(found)) == len(firsts)


def test_fragments_that_overlap_are_one_group():
    parents = random_sequences(20, 200)
    assert_paired([each[:120] for each in parents], [each[80:] for each in parents])


@pytest.mark.parametrize("place", [0, 4, 7])
def test_point_mutants_of_a_peptide_are_one_group(place):
    parents = random_sequences(30, 9)
    assert_paired(parents, [each[:place] + "A" + each[place + 1 :] for each in parents])


@pytest.mark.parametrize(
    "construct",
    [
        "MGSSHHHHHHSSGLVPRGSHM{}",
        "MGSSHHHHHHSSGLVPRGSHMASMTGGQQMGRGS{}",
        "MHHHHHHSSGVDLGTENLYFQS{}",
        "{}KLAAALEHHHHHH",
    ],
)
def test_a_shared_tag_joins_nothing(construct):
    assert len(set(groups([construct.format(each) for each in random_sequences(30, 60)]))) == 30
