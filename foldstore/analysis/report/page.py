"""Putting the page together. Text enters it only through `tag`, which escapes it."""

import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from foldstore.analysis.report.drawing import as_svg
from foldstore.text import printable

# The page has no script, and this keeps a browser from running or fetching anything.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_NUMBER = re.compile(r"|-|[<+-]?[\d,.e+-]+%?( to .*)?")


class Html(str):
    """Markup, which is not escaped again."""


def tag(name: str, /, *content: object, **attributes: str) -> Html:
    opening = "".join(f' {key.rstrip("_")}="{escape(text)}"' for key, text in attributes.items())
    inner = (each if isinstance(each, Html) else escape(printable(str(each))) for each in content)
    return Html(f"<{name}{opening}>{''.join(inner)}</{name}>")


def table(frame: pd.DataFrame, *, long: bool = False) -> Html:
    """Columns of numbers stand to the right. A long table scrolls within the page."""
    texts = frame.astype(object).where(frame.notna(), "").map(str)
    numeric = [all(map(_NUMBER.fullmatch, texts.iloc[:200, i])) for i in range(texts.shape[1])]
    styles = [{"class_": "n"} if is_number else {} for is_number in numeric]

    def row(name: str, cells: Iterable[object]) -> Html:
        return tag("tr", *(tag(name, cell, **how) for cell, how in zip(cells, styles, strict=True)))

    body = tag("tbody", *(row("td", cells) for cells in texts.to_numpy().tolist()))
    whole = tag("table", tag("thead", row("th", frame.columns)), body)
    return tag("div", whole, class_="table long" if long else "table")


def tiles(facts: Mapping[str, object]) -> Html:
    each = (tag("div", tag("b", value), tag("span", name)) for name, value in facts.items())
    return tag("div", *each, class_="tiles")


def note(text: str) -> Html:
    return tag("p", text, class_="note")


def side_by_side(*parts: Html, wide_first: bool = False) -> Html:
    return tag("div", *parts, class_="row uneven" if wide_first else "row")


@dataclass
class Page:
    titles: list[str] = field(default_factory=list)
    contents: list[Html] = field(default_factory=list)
    parts: list[Html] = field(default_factory=list)
    drawings: dict[str, str] = field(default_factory=dict)
    """Each plot's SVG, by the name of its file."""

    def add(self, *parts: Html) -> None:
        self.parts += parts

    def topic(self, title: str) -> None:
        self.titles.append(title)
        self._heading("h1", title)

    def section(self, title: str) -> None:
        self._heading("h2", title)

    def plot(self, name: str, figure: Figure, caption: str) -> Html:
        """A figure with its caption, and a link that saves it."""
        file = f"{len(self.drawings) + 1:02}-{name}.svg"
        drawing = self.drawings[file] = as_svg(figure, file)
        address = f"data:image/svg+xml;base64,{b64encode(drawing.encode()).decode()}"
        link = tag("a", "Save as SVG", href=address, download=file)
        inline = Html(drawing[drawing.index("<svg") :])
        return tag("figure", inline, tag("figcaption", caption, " ", link))

    def render(self, footer: str) -> str:
        head = tag(
            "head",
            Html('<meta charset="utf-8"><meta name="viewport" content="width=device-width">'),
            Html(f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'),
            Html('<link rel="icon" href="data:,">'),
            tag("title", "; ".join(self.titles)),
            tag("style", Html(Path(__file__).with_name("page.css").read_text(encoding="utf-8"))),
        )
        body = tag(
            "body",
            tag("nav", *self.contents),
            tag("main", Html("\n".join(self.parts)), tag("footer", footer)),
        )
        return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n"

    def _heading(self, level: str, title: str) -> None:
        anchor = f"s{len(self.contents)}"
        self.contents.append(tag("a", title, href=f"#{anchor}", class_=level))
        self.add(tag(level, title, id=anchor))
