"""Reading a list of feature sets, such as `aac,ss_position:k=5,dpc@2`."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from foldstore.errors import UsageError

Sets: TypeAlias = str | Iterable[Any]
"""Comma-separated text, or a list of such texts, of requests, or of anything with a `name`."""

_VERSION = re.compile(r"\s*@\s*v?(\d{1,9})\s*(?=:|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    """A set as it was asked for."""

    name: str
    parameters: Mapping[str, str] = field(default_factory=dict)
    version: int | None = None

    def __str__(self) -> str:
        settings = "".join(f":{name}={value}" for name, value in self.parameters.items())
        return self.name + settings + ("" if self.version is None else f"@{self.version}")


def parse_sets(sets: Sets) -> list[Request]:
    """The requests in order, each once."""
    requests: list[Request] = []
    for each in [sets] if isinstance(sets, str) else sets:
        if isinstance(each, Request):
            requests.append(each)
        elif isinstance(each, str):
            # In `paac:lambda=5,weight=0.1` the comma is between parameters.
            text = re.sub(r",(?=\s*\w+\s*=)", ":", each)
            requests += [_parse(part) for part in text.split(",") if part.strip()]
        else:
            requests.append(Request(each.name, {k: str(v) for k, v in each.changed.items()}))
    return list({str(request): request for request in requests}.values())


def _parse(text: str) -> Request:
    pinned = _VERSION.search(text)
    name, *settings = (part.strip() for part in _VERSION.sub("", text, count=1).split(":"))
    pairs = [[side.strip() for side in setting.split("=", 1)] for setting in settings]
    if not re.fullmatch(r"[\w.-]+", name) or any(len(pair) < 2 or not all(pair) for pair in pairs):
        raise UsageError(
            f"cannot read the feature set {text.strip()!r}; write sets as aac, ss_position:k=5 or "
            "aac@2, with commas between them"
        )
    parameters = {key.lower(): value for key, value in pairs}
    return Request(name.lower().removeprefix("features."), parameters, pinned and int(pinned[1]))
