import numpy as np
import pytest
import sample_files as samples
from sample_files import SEQUENCE, STATES, entry, parse, refusal, track

from foldstore.records import Match, Skipped
from foldstore.tracks import AMINO_ACIDS

ORDER = [samples.BLAST_ORDER.index(aa) for aa in AMINO_ACIDS]


@pytest.mark.parametrize(
    ("text", "source"),
    [
        *((text, source) for source, text in samples.PREDICTIONS.items()),
        (samples.ss2(), "psipred"),
        (samples.ss2(""), "psipred"),
        (samples.ss2("# PSIPRED VFORMAT (S4PRED V1.0)\n\n"), "s4pred"),
        (samples.s4pred(), "s4pred"),
        (samples.NETSURFP_TEXT, "netsurfp"),
    ],
    ids=lambda value: value[:10],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_probabilities_are_read_in_each_programs_order(text, source, line_end):
    read = entry(text.replace("\n", line_end), "runs/p1.fasta.out")
    states = track(read, "ss")
    assert (read.name, read.sequence, read.source) == ("p1", SEQUENCE, source)
    assert (read.match, read.observed, states.ss3) == (Match.NAME_OR_SEQUENCE, False, STATES)
    found = np.column_stack([states.p_h, states.p_e, states.p_c])
    np.testing.assert_allclose(found, [samples.CHANCES[state] for state in STATES], rtol=1e-6)


@pytest.mark.parametrize("text", [*samples.PREDICTIONS.values(), samples.SPOT_LM], ids=len)
def test_accessibility_is_relative_and_angles_are_told_apart(text):
    read = entry(text)
    # 56 of the 224 square ångströms of a methionine.
    assert track(read, "rsa").rsa[0] == 0.25
    assert (track(read, "torsions").phi[3], track(read, "torsions").psi[3]) == (-60, 140)


def test_raw_scores_are_not_stored_as_probabilities():
    read = entry(samples.SPOT_LM)
    assert (read.source, track(read, "ss").ss3, track(read, "ss").p_h) == (
        "spot1d-lm",
        STATES,
        None,
    )


def test_psipreds_own_state_and_sums_are_kept():
    states = entry("1 * C 0.300 0.600 0.270\n2 K H 0.100 0.800 0.100\n")
    assert (states.sequence, states.tracks[0].ss3) == ("XK", "CH")
    assert states.tracks[0].p_e[0] == np.float32(0.27)


def test_the_first_pass_is_a_source_of_its_own():
    assert entry(samples.ss2(""), "p1.ss").source == "psipred-pass1"


def test_layouts_without_probabilities():
    for text in (samples.horiz(), samples.s4pred(probabilities=False)):
        read = entry(text)
        assert (read.sequence, read.tracks[0].ss3, read.tracks[0].p_h) == (SEQUENCE, STATES, None)


@pytest.mark.parametrize(
    "text", [samples.ss2(), samples.horiz(), samples.PREDICTIONS["spider3"]], ids=len
)
def test_files_joined_end_to_end_give_each_protein(text):
    found = [(each.name, each.sequence) for each in parse(text * 2, "all.txt")]
    assert found == [("all_1", SEQUENCE), ("all_2", SEQUENCE)]


def test_a_bad_protein_of_netsurfp_spoils_no_other():
    text = samples.PREDICTIONS["netsurfp"]
    bad, good = parse(text.replace(",3,0.25", ",3,much") + text.replace("p1", "p2"))
    assert (bad.record, good.name) == ("line 4 (p1)", "p2")


def test_a_file_with_a_stock_name_is_named_by_its_folder():
    assert entry(samples.pssm(), "jobs/P12345/query.pssm").name == "P12345"


@pytest.mark.parametrize("trim", [str, lambda text: text.replace("  \n", "\n")])
def test_blanks_in_rcsb_states_are_loops(trim):
    read = entry(trim(samples.RCSB))
    assert (read.tracks[0].ss8, read.tracks[0].ss3) == ("--HHHGGG--EB--", "CCHHHHHHCCEECC")
    assert (read.name, "1abc_A" in read.aliases, read.observed) == ("1ABC:A", True, True)


def test_rcsb_disorder_and_nucleic_acids():
    more = ">1ABC:A:disorder\nXX--------\n----\n>1ABC:B:sequence\nACGT\n>1ABC:B:secstr\n    \n"
    protein, dna = parse(samples.RCSB + more)
    assert protein.tracks[0].ss8 == "??HHHGGG--EB--"
    assert isinstance(dna, Skipped)


@pytest.mark.parametrize("width", [3, 4])
@pytest.mark.parametrize(
    "change",
    [
        str,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("0.50 0.25", "0.50      inf", 1),
        lambda text: "\n".join(" ".join(line.split()) for line in text.split("\n")),
    ],
)
def test_both_halves_of_a_pssm(width, change):
    read = entry(change(samples.pssm(width)))
    assert (read.sequence, read.source) == (SEQUENCE, None)
    np.testing.assert_array_equal(read.tracks[0].scores, samples.SCORES[:, ORDER])
    np.testing.assert_array_equal(read.tracks[0].percents, samples.PERCENTS[:, ORDER])


@pytest.mark.parametrize("width", [3, 4])
def test_every_score_of_a_pssm(width):
    scores = np.resize(np.arange(-99, 100), (10, 20))
    read = entry(samples.pssm(width, scores=scores, percents=np.zeros((10, 20), int)))
    np.testing.assert_array_equal(read.tracks[0].scores, scores[:, ORDER])
    assert not read.tracks[0].percents.any()


def test_the_last_iteration_counts():
    read = entry(samples.pssm(scores=-samples.SCORES) + samples.pssm())
    np.testing.assert_array_equal(read.tracks[0].scores, samples.SCORES[:, ORDER])


@pytest.mark.parametrize(
    ("text", "line"),
    [(samples.pssm(), 9), (samples.ss2(), 9), (samples.PREDICTIONS["spinex"], 9)],
    ids=["pssm", "ss2", "spinex"],
)
def test_a_lost_or_spoiled_row_is_placed(text, line):
    lines = text.split("\n")
    before, row, after = lines[: line - 1], lines[line - 1], lines[line:]
    for middle in ([], [row[:20]], [row[:12] + row[12:].replace("0", "?").replace("1", "?")]):
        assert refusal("\n".join(before + middle + after)).startswith(f"line {line}:")


def test_hhm_emissions_are_probabilities():
    read = entry(samples.hhm(), "other.hhm")
    assert (read.name, read.aliases, read.sequence) == ("other", ("p1",), SEQUENCE)
    first = dict(zip(AMINO_ACIDS, read.tracks[0].emissions[0], strict=True))
    assert {aa: p for aa, p in first.items() if p} == {"A": 0.25, "M": 0.5, "W": 0.25}
    assert [each.name for each in parse(samples.hhm("a") + samples.hhm("b"))] == ["a", "b"]
