import pytest

from foldstore.loaders.mmcif_rows import backbone_rows

HEAD = "data_x\nloop_\n_atom_site.group_PDB\n_atom_site.label_atom_id\n_atom_site.Cartn_x\n"
TAIL = "#\n_entry.id x\n"
SPREAD = "loop_\n_atom_site_anisotrop.id\n_atom_site_anisotrop.U[1][1]\n1 0.5\n"


def cut(text):
    return backbone_rows(text.encode()).decode()


def test_other_atoms_give_way_to_blank_lines():
    given = f"{HEAD}ATOM N 1\nATOM CB 2\nATOM   CA  3\n#\n{SPREAD}2 0.5\n{TAIL}"
    assert cut(given) == f"{HEAD}ATOM N 1\nATOM   CA  3\n\n#\n{SPREAD}\n{TAIL}"


@pytest.mark.parametrize(
    "rows",
    [
        f"ATOM CA 1\nATOM CB\n2\n{TAIL}",
        f"ATOM CA 1\nATOM CB 2 ATOM C 3\n{TAIL}",
        f"ATOM CA 1\nN 2\n{TAIL}",
        f"ATOM\tCA\t1\nATOM\tCB\t2\n{TAIL}",
        f"ATOM P 1\nATOM O 2\n{TAIL}",
        "ATOM CA 1\nATOM CB 2\n",
    ],
    ids=["wrapped", "joined", "damaged", "tabs", "no protein", "not closed"],
)
def test_any_other_table_is_left_to_gemmi(rows):
    assert cut(HEAD + rows) == HEAD + rows
