"""Write features.md from the catalogue: python docs/make_features.py"""

import inspect
from collections import defaultdict
from pathlib import Path

from foldstore.analysis.learning import learned_sets
from foldstore.features.catalogue import builtin_sets
from foldstore.pipeline.catalogue import esm2

PAGE = Path(__file__).with_name("features.md")

INTRODUCTION = """\
<!-- Made by make_features.py from the sets' docstrings. Edit those, and run it again. -->

# Feature sets

`foldstore features NAME` prints the same text for one set. [peers.md](peers.md) gives the names
that other programs use, and [own-features.md](own-features.md) shows how to add yours.

- Parameters follow the name: `paac:lag=10:weight=0.1`. Each setting is a table of its own.
- In SQL, frames and exports, a column has its set's name in front, and any parameters that are not
  the default: `aac_a`, `paac_lag10_weight0p1_a`.
- A protein that is shorter than a set's least length gets NULL, and a reason.
- Sets of more than 256 columns are single precision.
"""

FAMILIES = {
    ("sequence",): "From the sequence",
    ("ss",): "From secondary structure",
    ("pssm", "hmm"): "From profiles",
    ("backbone", "torsions", "rsa"): "From coordinates, angles and accessibility",
}


def settings(function):
    _, *parameters = inspect.signature(function).parameters.values()
    return ", ".join(f"`{each.name}={each.default}`" for each in parameters) or "none"


def facts(features):
    columns = features.columns
    shown = [f"`{each}`" for each in columns]
    if len(shown) > 12:
        shown[2:-1] = ["..."]
    inputs = ", ".join(features.inputs) or "sequence"
    return (
        f"| `{features.name}` | {inputs} | {settings(features.function)} | {features.least_length} "
        f"| {len(columns):,}: {', '.join(shown)} |"
    )


def entry(sets, text):
    title = sets[0].name + (f" to {sets[-1].name}" if len(sets) > 1 else "")
    table = ["| set | inputs | parameters | least length | columns |", "|---|---|---|---|---|"]
    return [f"### {title}", text, "\n".join([*table, *map(facts, sets)])]


def family(title, sets):
    """Sets with one text share an entry, and a paragraph that many sets have stands first."""
    by_text, by_note = defaultdict(list), defaultdict(list)
    for each in sets:
        for note in filter(None, each.notes.split("\n\n")):
            by_note[note].append(each)
    shared = [note for note, holders in by_note.items() if len(holders) > 10]
    for each in sets:
        notes = [note for note in each.notes.split("\n\n") if note and note not in shared]
        text = "\n\n".join([inspect.getdoc(each.function), *notes])
        by_text[text.replace("{shortest}", "the least length")].append(each)
    parts = [f"## {title}", *(note.replace("{shortest}", "the least length") for note in shared)]
    for text, alike in by_text.items():
        parts += entry(alike, text)
    return parts


def page():
    families = defaultdict(list)
    for each in builtin_sets().values():
        inputs = set(each.inputs or ["sequence"])
        families[[title for kinds, title in FAMILIES.items() if inputs & set(kinds)][-1]].append(
            each
        )
    parts = [INTRODUCTION.strip()]
    for title in FAMILIES.values():
        parts += family(title, families[title])
    parts += ["## From a language model", "### esm2", esm2.description]
    parts += [
        f"Parameters: {settings(esm2.function)}.",
        "## Learned sets",
        "These depend on other proteins and their labels. They are fitted on the training side of\n"
        "each fold or model, and have no table in the store.",
    ]
    for name, each in learned_sets().items():
        parts += [f"### {name}", each.description, f"Parameters: {settings(each.function)}."]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
