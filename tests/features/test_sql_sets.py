import duckdb
import numpy as np
import pytest

from foldstore import FoldstoreError, UsageError, feature

HELIX = "select protein_id, 2 * ss_content_h as twice from features.ss_content"
SIZE = "select protein_id, length as size from proteins"


def numbers(db, name):
    rows = db.sql("select version from feature_versions where name = ? order by 1", [name])
    return rows["version"].tolist()


def column(db, request, dataset="mine"):
    return db.frame(dataset, [request]).iloc[:, 0].tolist()


def test_a_query_becomes_a_table_that_joins(db, load):
    load("p1,ACDK,HHHC,a", "p2,KK,EE,b")
    query = """with k as (select protein_id, count(*) as n from residues where aa = 'K' group by 1)
        select n / length as "K share", protein_id, length > 2 as long, 1.5 as fixed,
            nullif(n, 1) / (n - 2) as odd
        from k join proteins using (protein_id);  -- The end."""
    defined = db.define("Lys", query)
    assert defined.version.columns == ("lys_k_share", "lys_long", "lys_fixed", "lys_odd")
    frame = db.frame("mine", ["lys"])
    np.testing.assert_equal(frame.to_numpy(), [[0.25, 1, 1.5, np.nan], [1, 0, 1.5, np.nan]])
    assert frame.attrs["reasons"]["lys_v1"]["p1"] == "the query gives NULL"
    joined = db.sql(
        "select lys_k_share from members join features.lys using (protein_id) where class = 'b'"
    )
    assert joined.iloc[:, 0].tolist() == [1]


def test_only_another_query_makes_another_version(db, load):
    load("p1,ACDK,HHHC,a")
    db.define("size", SIZE)
    assert db.define("size", SIZE.replace(" ", "\n  ") + " -- Again.").written == 0
    assert db.define("size", SIZE.replace("length", "2 * length")).version.number == 2
    assert (column(db, "size@1"), column(db, "size")) == ([4], [8])


def test_new_proteins_append_and_bring_the_sets_that_are_read(db, load):
    load("p1,ACDK,HHHC,a")
    db.define("helix", HELIX)
    db.define("more", "select protein_id, helix_twice + 1 as x from features.helix")
    load("p2,KK,HC,b")
    assert column(db, "more") == [2.5, 2]
    load("p3,KKK,CCC,b")
    assert column(db, "more@1") == [2.5, 2, 1]
    assert numbers(db, "more") == numbers(db, "helix") == [1]


def test_a_new_version_of_what_it_read_makes_a_new_version(db, load):
    load("p1,ACDK,HHHC,a", "p2,KK,HC,b")
    assert db.define("helix", HELIX).version.definition.reads == ("ss_content__mine_v1",)
    db.define("fixed", HELIX + "_v1")
    load("p1,ACDK,HCCC,a", replace=True)
    [made] = db.materialize("helix", dataset="mine")
    assert (made.version.definition.reads, made.computed) == (("ss_content__mine_v2",), 1)
    assert (column(db, "helix"), column(db, "helix@1")) == ([0.5, 1], [1.5, 1])
    assert (column(db, "fixed"), numbers(db, "fixed")) == ([1.5, 1], [1])
    load("p3,KKK,CCC,b")
    with pytest.raises(FoldstoreError, match="only the latest version takes new rows"):
        column(db, "helix@1")


def test_a_changed_track_never_changes_a_version(db, load):
    load("p1,ACDK,HHHC,a")
    db.define("strand", "select protein_id, count(*) as n from residues where ss3 = 'H' group by 1")
    load("p1,ACDK,CCCC,a", "p2,ACDE,HCCC,b", replace=True)
    np.testing.assert_equal(column(db, "strand"), [np.nan, 1])
    assert db.sql("select strand_n from features.strand_v1").iloc[:, 0].tolist() == [3]


def test_a_query_follows_a_python_set(db, load):
    load("p1,ACDK,HHHC,a")
    feature(lambda sequence: 1, name="base")
    db.define("top", "select protein_id, base_value as x from features.base")
    feature(lambda sequence: 2, name="base")
    assert (column(db, "top"), numbers(db, "top")) == ([2], [1, 2])


LEAKS = [
    "select protein_id, ascii(class) as x from members",
    "select protein_id, 1 as x from members where class = 'a'",
    "select protein_id, fold is null as x from members",
    "select protein_id, split is null as x from members",
    "select protein_id, aac_a from foldstore.features.aac",
    "select protein_id, hash(m) as x from members m",
    "select protein_id, ascii(d) as x from members m(a, protein_id, c, d)",
    "select protein_id, ascii(#4) as x from members",
    "select protein_id, ascii(columns('^cl')) as x from members",
    "select protein_id, row_number() over (order by class) as x from members",
    "select protein_id, count(*) as x from members natural join (select 'a' as class) group by 1",
    "select protein_id, 1 as x from main.members where class = 'a'",
    "select protein_id, 1 as x from foldstore.main.MEMBERS where class = 'a'",
    "select protein_id, ascii(class) as x from Labels",
    "select protein_id, ascii(class) as x from 'labels'",
    "select protein_id, (select count(*) from labels) as x from proteins",
    "with labels as (from labels) select protein_id, ascii(class) as x from labels",
    "with proteins as (from labels) select protein_id, ascii(class) as x from proteins",
    "select protein_id, ascii(class) as x from _store.labels",
    "select protein_id, 1 as x from attributes",
    "select protein_id, 1 as x from proteins, classifications",
    "select protein_id, 1 as x from proteins, runs",
    "select protein_id, ascii(class) as x from query_table('lab' || 'els')",
    "select protein_id, ascii(class) as x from query('from labels')",
    "select protein_id, 1 as x from proteins, pragma_storage_info('_store.labels')",
]
OTHER_FAULTS = {
    "select protein_id, position from residues": "more than one row to 2 proteins, such as p1",
    "select protein_id + 7 as protein_id, 1 as x from proteins": "no protein has: 8, 9",
    "select null::int as protein_id, 1 as x": "no protein has: NULL",
    "select length from proteins": "must give protein_id",
    "select name as protein_id, length from proteins": "must give protein_id",
    "select protein_id, name from proteins": "name is VARCHAR",
    "select protein_id, class from members": "labels",
    "select protein_id, 1 as x, 2 as X from proteins": "rename",
    "select protein_id, random() as x from proteins": "random",
    "select protein_id, epoch(current_timestamp) as x from proteins": "same value each time",
    "select protein_id, length from proteins using sample 1": "SAMPLE",
    "select protein_id, length from protein": "choose from",
    "select protein_id, nothing from proteins": "nothing",
    "select protein_id, 1 as x from features.nothing": "nothing",
    "select protein_id, 1 as x from features.bad": "read itself",
    "from (summarize proteins)": "SUMMARIZE",
    "from 'proteins.csv'": "unknown view",
    "selec 1": "syntax error",
    "": "one SELECT",
    "delete from _store.proteins": "one SELECT",
    f"{SIZE}; drop view proteins": "one SELECT",
}


def test_a_query_that_reads_labels_or_is_no_feature_is_refused(db, load):
    load("p1,ACDK,HHHC,a", "p2,KK,EE,b")
    for query, message in (dict.fromkeys(LEAKS, "cannot read labels") | OTHER_FAULTS).items():
        with pytest.raises(FoldstoreError, match=message):
            db.define("bad", query)
            pytest.fail(query)
    assert numbers(db, "bad") == []


IMPURE = [
    "select protein_id, length - avg(length) over () as x from proteins",
    "select protein_id, aac_k / max(aac_k) over () as x from features.aac",
    "select protein_id, length > (select median(length) from proteins) as x from proteins",
    "select protein_id, count(*) over (partition by length) as x from proteins",
    "select protein_id, rank() over (order by name) as x from proteins",
    "select protein_id, lag(length) over (order by protein_id) as x from proteins",
    "select a.protein_id, count(*) as x from proteins a, proteins b group by 1",
    """with odds as (select aa, avg((ss3 = 'H')::int) as h from residues group by aa)
        select protein_id, avg(h) as x from residues join odds using (aa) group by 1""",
    "select protein_id, 1 as x from proteins where length > (select avg(length) from proteins)",
    "select protein_id, length from proteins order by name limit 3",
    "select protein_id, protein_id * 1.0 as x from proteins",
    "select protein_id, protein_id % 2 as x from features.aac",
    "select protein_id, protein_id < 3 as x from proteins",
    "select protein_id, hash(p) as x from proteins p",
    "from (values (1, 0), (2, 1)) t(protein_id, x)",
    "select protein_id, count(*) as x from members group by 1",
    "select protein_id, bool_or(dataset = 'alphas') as x from members group by 1",
]
PURE = [
    "select protein_id, stddev(position) as x from residues group by all",
    """select protein_id, max(run) as x from (
        select protein_id, sum((ss3 = 'H')::int) over (partition by protein_id order by position
            rows 2 preceding) as run from residues) group by 1""",
    """select protein_id, (select count(*) from residues r where r.protein_id = p.protein_id
        and aa = 'K') / length as x from proteins p""",
    """select a.protein_id, count(*) as x from residues a join residues b
        on a.protein_id = b.protein_id and a.aa = b.aa and a.position < b.position group by 1""",
    """select protein_id, sum(charge) as x from residues
        join (values ('K', 1), ('D', -1)) t(aa, charge) using (aa) group by 1""",
    """with proteins as (from features.aac) select protein_id, features.aac.aac_k / 0 as x
        from features.aac join proteins using (protein_id)""",
    """select protein_id, count(*) as x from residues join members using (protein_id)
        where dataset = 'alphas' group by 1""",
    "select distinct protein_id, length from proteins join members using (protein_id)",
    "select protein_id, length from proteins where length > 100",
]


def test_a_query_gives_each_protein_values_of_its_own(db, load):
    alphas = ["p1,ACDK,HHHC,a", "p2,KKDKA,CHHHH,a"]
    load(*alphas, "p3,KK,EE,b", "p4,AK,CE,b", "p5,DDKCAA,CEEEEC,b")
    load(*alphas, dataset="alphas", source="mine")
    for query in IMPURE:
        with pytest.raises(FoldstoreError, match="one protein alone"):
            db.define("bad", query, dataset="mine")
            pytest.fail(query)
    for query in PURE:
        db.define("good", query, dataset="mine")
    assert (len(numbers(db, "bad")), len(numbers(db, "good"))) == (0, len(PURE))


def test_a_query_is_refused_once_other_proteins_change_its_values(db, load):
    load("p1,ACDK,HHHC,a")
    db.define("share", "select protein_id, length / sum(length) over () as x from proteins")
    load("p2,ACDE,HCCC,b")
    with pytest.raises(FoldstoreError, match="what share gives p1 depends on the other proteins"):
        column(db, "share")


def test_a_macro_in_the_store_is_refused(db, load):
    load("p1,ACDK,HHHC,a")
    with duckdb.connect(db.store.path) as raw:
        raw.execute(
            "create macro peek(p) as (select ascii(class) from labels where protein_id = p)"
        )
    with pytest.raises(FoldstoreError, match="could read labels"):
        db.define("bad", "select protein_id, peek(protein_id) as x from proteins")


def test_members_can_choose_a_dataset(db, load):
    load("p1,ACDK,HHHC,a")
    load("p2,KK,EE,b", dataset="other")
    db.define("size", f"{SIZE} join members using (protein_id) where dataset = 'other'")
    assert column(db, "size", "other") == [2]
    assert np.isnan(column(db, "size")).all()


def test_sources_are_not_mixed(db, load):
    load("p1,ACDK,HHHC,a")
    load("p1,ACDK,HCCC,a", source="second")
    query = "select protein_id, count(*) as n from residues where ss3 = 'H' {} group by 1"
    with pytest.raises(FoldstoreError, match="mix the sources mine, second"):
        db.define("helix", query.format(""))
    db.define("helix", query.format("and source = 'second'"))
    assert column(db, "helix") == [1]


def test_sets_cannot_read_each_other_in_a_circle(db, load):
    load("p1,ACDK,HHHC,a")
    db.define("one", SIZE)
    db.define("two", "from features.one")
    with pytest.raises(FoldstoreError, match="read itself"):
        db.define("one", "from features.two")
    db.define("one", "select protein_id, one_size + 1 as size from features.one_v1")
    assert column(db, "two") == [5]


def test_a_wide_query(db, load):
    load("p1,AAC,HHH,a")
    db.define("wide", "select protein_id, columns('dpc_.*') * 2 from features.dpc")
    assert db.frame("mine", ["wide"]).sum(axis=1).tolist() == [2]
    assert db.materialize("wide", dataset="mine")[0].computed == 0


@pytest.mark.parametrize("name", ["aac", "a b", 'a"; drop', "x_v1", "a__b", "1a", ""])
def test_wrong_names(db, name):
    with pytest.raises(UsageError, match="name"):
        db.define(name, SIZE)


def test_the_command(cli, load, tmp_path):
    load("p1,ACDK,HHHC,a")
    assert "features.size: version 1" in cli("define", "size", "--sql", SIZE).stdout
    assert "labels" in cli("define", "leak", "--sql", LEAKS[0], status=1).stderr
    cli("define", "size", status=2)
    (tmp_path / "m.csv").write_text("id,x\np1,1\np9,2\n")
    assert "p9" in cli("define", "lab", "--file", "m.csv").stderr
