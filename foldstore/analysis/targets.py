"""Reading a column of text as labels or as numbers."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldstore.errors import UsageError, unknown_name

LEVELS = ("class", "fold", "superfamily", "family")
TASKS = ("classification", "regression")

NO_VALUE = ("", "na", "n/a", "#n/a", "nan", "null", "?")
NO_NUMBER = ("-", "--", ".", "nd", "n.d.", "n.a.", "none")


def parse_target(name: str, column: pd.Series, task: str | None) -> NDArray[Any]:
    """Floats for a regression, else text. Where there is no value, NaN or None."""
    if task is not None and task not in TASKS:
        raise UsageError(unknown_name("task", task, TASKS))
    text = clean_text(column)
    if name in LEVELS and task == "regression":
        raise UsageError(f"{name} is a label, so --task regression does not apply")
    if name not in LEVELS:
        given = text.mask(text.str.lower().isin(NO_NUMBER))
        numbers = _numbers(name, given if task != "classification" else given.str.replace(",", "."))
        if (task or _guess_task(name, given.dropna(), numbers[given.notna()])) == "regression":
            return numbers.to_numpy(float)
        if (
            len(given.dropna())
            and numbers[given.notna()].isin((0, 1)).all()
            and numbers.nunique() > 1
        ):
            text = numbers.map({0: "0", 1: "1"})
    return text.to_numpy(object, na_value=None)


def clean_text(column: pd.Series) -> pd.Series:
    """A column without spaces around its values, and missing where it says that it has none."""
    text = column.astype("str").str.strip()
    return text.mask(text.str.lower().isin(NO_VALUE) & (text != "Na"))  # Na is sodium.


def unify_case(labels: pd.Series) -> pd.Series:
    """Give words that differ only in letter case their commonest spelling. Single letters stay."""
    spellings: dict[str, str] = {}
    counts = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    usual = {
        label: spellings.setdefault(label.casefold() if len(label) > 1 else label, label)
        for label in counts.index
    }
    return labels.map(usual)


def _numbers(name: str, text: pd.Series) -> pd.Series:
    # A comma is a decimal mark unless it could separate thousands, as in 1,500.
    commas = text[text.str.contains(",", regex=False)]
    thousands = commas.str.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?").all()
    if len(commas) and thousands and not text.str.contains(r"\.|,.*,").any():
        raise UsageError(
            f"{name} holds {commas.iloc[0]!r}, whose comma may mark decimals or thousands; "
            "load it again with a point or without the comma, or give --task classification"
        )
    text = text.str.replace(",", "" if thousands else ".", regex=False)
    numbers = pd.to_numeric(text.str.replace("\N{MINUS SIGN}", "-"), errors="coerce").astype(float)
    return numbers.where(np.isfinite(numbers))


def _guess_task(name: str, text: pd.Series, numbers: pd.Series) -> str:
    words = text[numbers.isna()]
    if not len(words):
        if numbers.nunique() <= 2:
            return "classification"
        # Labels repeat, so whole numbers that mostly do not are quantities.
        if (numbers % 1 != 0).any() or numbers.nunique() > max(len(numbers) / 2, 50):
            return "regression"
        doubt = f"holds {numbers.nunique()} different whole numbers, which may be labels"
    elif words.str.fullmatch(r"[-+<>~\d.,% ]*\d%?").any() and text.nunique() > len(text) / 2:
        doubt = f"holds values such as {words.iloc[0]!r}, which are not plain numbers"
    elif len(words) < len(text) / 2:
        doubt = f"holds numbers, and also text such as {words.iloc[0]!r}"
    else:
        return "classification"
    raise UsageError(f"{name} {doubt}; give --task classification or --task regression")
