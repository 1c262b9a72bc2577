import datetime

import pytest
from sample_files import SEQUENCE, STATES, TABLE, entry, parse, refusal, workbook

from foldstore.errors import FormatError
from foldstore.loaders.containers import File
from foldstore.loaders.tables import read_rows
from foldstore.records import Label, Match, Reject


def meaning(content):
    return [
        (each.name, each.sequence, each.tracks[0].ss3, each.label, each.split, each.attributes)
        for each in parse(content)
    ]


EXPECTED = [
    ("p1", SEQUENCE, STATES, Label("a"), "train", (("mass", "1.5"),)),
    ("p2", "MKV", "CCC", Label("b"), "test", (("mass", "2"),)),
]
CELLS = [line.split(",") for line in TABLE.splitlines()]


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", " ", ", "])
@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "Table 1: protein, class and mass\n\n" + text,
        lambda text: "My set,,,,,\n,,,,,\n" + text.replace("\n", "\n,,,,,\n\n"),
        lambda text: text.replace("\n", ",,\n"),
        lambda text: "# made today\n#" + text + "# the end\n",
        lambda text: text.replace("p2", "id,sequence,ss,class,split,mass\np2"),
        lambda text: text.replace("id,sequence,ss,class", "PDB_ID,AA-Sequence,SS3,SCOP.class"),
        lambda text: text.replace(",a,train", ",All-α,Training").replace("MKV,CCC", "mkv*,ccc"),
        lambda text: text + "Total,NA,NA,NA,NA,3.5\n",
    ],
)
def test_the_way_it_was_saved_changes_nothing(separator, change):
    assert meaning(change(TABLE).replace(",", separator)) == EXPECTED


def test_workbooks():
    offset = [["A title"], [], *([None, *row] for row in CELLS)]
    assert meaning(workbook(notes=[["Read me"]], data=offset)) == EXPECTED
    assert meaning(workbook(one=CELLS[:2], two=CELLS[::2])) == EXPECTED


@pytest.mark.parametrize(
    ("letter", "spellings"),
    {
        "a": ["a", "A", "all-alpha", "All alpha proteins", "all_α", "α", "alpha"],
        "b": ["all-beta", "all–β", "AllBeta", "beta class"],  # noqa: RUF001
        "c": ["α/β", "a/b", "Alpha / Beta", "Alpha and beta proteins (a/b)"],
        "d": ["α+β", "a+b", "alpha + beta", "Alpha and beta proteins (a+b)"],
        "e": ["multi-domain", "Multi-domain proteins (alpha and beta)"],
        "f": ["membrane", "Membrane and cell surface proteins and peptides"],
        "g": ["Small proteins"],
    }.items(),
)
def test_class_spellings(letter, spellings):
    table = "id,class\nfirst,a\n" + "".join(f"p,{spelling}\n" for spelling in spellings)
    assert {each.label for each in parse(table)[1:]} == {Label(letter)}


def labels(column, *values):
    table = f"id,{column}\n" + "".join(f"p{n},{value}\n" for n, value in enumerate(values))
    return [each.reason if isinstance(each, Reject) else each.label for each in parse(table)]


def test_other_classes_are_never_taken_for_scops():
    assert labels("class", "small", "large") == [
        Label("small", scheme="custom"),
        Label("large", scheme="custom"),
    ]
    assert labels("class", "1", "2")[0] == Label("1", scheme="custom")
    assert labels("class", "Mainly Alpha", "Alpha Beta") == [
        Label("1", scheme="cath"),
        Label("3", scheme="cath"),
    ]
    assert "'alpha-beta' is not one of SCOP's" in labels("class", "a", "a+b", "alpha-beta")[2]


def test_levels_of_a_label():
    assert labels("fold", "c.1") == [Label("c", "c.1")]
    assert labels("sccs", "c.1.2.3") == labels("label", "c.1.2.3") == labels("family", "c.1.2.3")
    assert labels("class,fold", "α/β,TIM barrel") == [Label("c", "TIM barrel")]
    assert labels("sccs", "3.20.20.70") == [Label("3", "3.20.20", "3.20.20.70", scheme="cath")]
    assert "disagree" in labels("class,sccs", "a,c.1.2.3")[0]
    assert "no sccs" in labels("sccs", "c-1")[0]


def test_further_columns_are_attributes():
    read = entry('id,label,residues,note,empty\np1,1,250,"\'=1+1, ""so""",NA\n')
    assert (read.match, read.sequence, read.label) == (Match.NAME, None, None)
    assert read.attributes == (("label", "1"), ("residues", "250"), ("note", '=1+1, "so"'))


@pytest.mark.parametrize("number", ["1200,5", "1.200,5", "1\xa0200,5", "1,200.5"])
def test_numbers_as_spreadsheets_format_them(number):
    assert entry(f"id;mass\np1;{number}\n").attributes == (("mass", "1200.5"),)


def test_a_point_beside_decimal_commas_is_ambiguous():
    assert "1.450 is ambiguous" in parse("id;mass\np1;1.450\np2;2,5\n")[0].reason
    assert entry("id;mass\np1;1.450\n").attributes == (("mass", "1.450"),)


def test_a_validation_row_is_in_neither_split():
    read = entry("id,split\np1,validation\n")
    assert (read.split, read.attributes) == (None, (("split", "validation"),))


def test_names():
    assert entry("pdb,chain,class\n1abc,A,a\n").name == "1abc_A"
    assert entry(",sequence\np1,MKV\n").name == "p1"
    assert entry(",name,sequence\n0,p1,MKV\n").name == "p1"


def test_eight_states_give_three():
    read = entry("id,sequence,dssp\np1,MKVLAWGID,-HGIEBTSC\n")
    assert (read.tracks[0].ss3, read.tracks[0].ss8) == ("CHHHEECCC", "-HGIEBTS-")
    assert (read.source, read.observed) == ("dssp", True)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"bad,MKV,CC,a,train,1", "2 secondary-structure states for 3 residues"),
        (b"bad,MKV,CCX,a,train,1", "'X' at position 3"),
        (b"bad,MKV,CCC,a,later,1", "train, test"),
        (b"bad,MKV,CCC,a,train,1,5", "7 cells"),
        (b"bad,MKV", "2 cells"),
        (b",MKV,CCC,a,train,1", "no id"),
        (b"1.00E+12,MKV,CCC,a,train,1", "spreadsheet"),
        (b"b\xe9d,MKV,CCC,a,train,1", "UTF-8"),
        (b"bad," + b"M" * 200_000 + b",CCC,a,train,1", "limit"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_bad_row_is_placed_and_spoils_no_other(row, cause):
    first, bad, last = parse(TABLE.encode().replace(b"p2", row + b"\np2"))
    assert (first.name, last.name) == ("p1", "p2")
    assert bad.record.startswith("line 3")
    assert cause in bad.reason


def test_an_open_quotation_mark_does_not_swallow_rows_silently():
    bad = parse('id,class,note\np0,a,x\np1,a,"open\np2,b,x\np3,b,y\n')[-1]
    assert (bad.record, "quotation mark" in bad.reason) == ("lines 3-5", True)
    assert entry('id,sequence\np1,"MKV\nLAW"\n').sequence == "MKVLAW"


def test_tables_that_cannot_be_used():
    assert "no id column" in refusal("thing,class\np1,a\n", "t.csv")
    assert "no id column" in refusal("sequence,class\nMKV,a\n")
    assert "two columns" in refusal("id,class,Class\np1,a,b\n")
    assert "no rows" in refusal("id,class\n")
    assert "date" in refusal(workbook(s=[["id", "class"], [datetime.datetime(2020, 12, 1), "a"]]))


def test_read_rows_gives_any_table():
    data = b"Features\n\nprotein;f1;f2\np1;1,5;2\n;;\np2;3;4\n"
    table = read_rows(File("m.csv", len(data), data))
    assert table.header == ["protein", "f1", "f2"]
    assert list(table.rows) == [("line 4", ["p1", "1.5", "2"]), ("line 6", ["p2", "3", "4"])]
    with pytest.raises(FormatError, match="no table"):
        read_rows(File("m.csv", 1, b"\n"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize("text", ["id,Tm °C\np1,1\n", "id,lab\np1,Müller\n", ">p1\nMK\xa0V\n"])
def test_other_encodings_are_refused_with_the_way_to_save_them(text, encoding):
    assert 'in Excel, as "CSV UTF-8"' in refusal(text.encode(encoding))
