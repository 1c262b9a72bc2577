"""The shapes of ESM-2's models, and which of their layers are read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Architecture:
    depth: int
    width: int
    heads: int = 20

    @property
    def layers(self) -> tuple[int, ...]:
        """The layers that are read, from 1: at two thirds, five sixths and all of the depth."""
        return tuple(sorted({-(-self.depth * sixths // 6) for sixths in (4, 5, 6)}))


SIZES = {
    "8M": Architecture(6, 320),
    "35M": Architecture(12, 480),
    "150M": Architecture(30, 640),
    "650M": Architecture(33, 1280),
}
