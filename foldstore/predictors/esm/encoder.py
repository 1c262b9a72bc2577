"""One pass of ESM-2 over a sequence: its pooled embedding and its predicted structure."""

import hashlib
import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice, pairwise
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from foldstore.cores import cores
from foldstore.errors import FoldstoreError
from foldstore.predictors.esm.checkpoint import DEFAULT_SIZE, DEFAULT_WEIGHTS_HASH, find_checkpoint
from foldstore.predictors.esm.structure import PredictedStructure, read_structure
from foldstore.tracks import Floats

WINDOW = 1022
"""The most residues that ESM-2 was trained to see at once."""
_OVERLAP = 256

_LOADING = Lock()

_START, _END = 0, 2
_VOCABULARY = b"LAGVSERTIDPKQNFYMHWCXBUZO"
_TOKENS = np.full(256, 4 + _VOCABULARY.index(b"X"))
_TOKENS[list(_VOCABULARY)] = 4 + np.arange(len(_VOCABULARY))


@dataclass(frozen=True, eq=False)
class Encoding:
    """What one pass gives. `structure` is None unless the head was trained for the model."""

    pooled: Floats
    structure: PredictedStructure | None


@dataclass(frozen=True)
class Encoder:
    """An ESM-2 model: 8M, 35M, 150M, 650M, or a folder with config.json and model.safetensors."""

    model: str = DEFAULT_SIZE

    @property
    def width(self) -> int:
        """The length of a pooled vector. Nothing is downloaded to tell it."""
        architecture = find_checkpoint(self.model).architecture
        return len(architecture.layers) * architecture.width

    def fingerprint(self) -> str:
        """A hash of all that decides the values. It builds the graph if that is not cached."""
        graph = find_checkpoint(self.model).graph()
        return hashlib.sha256((graph.weights_hash + graph.recipe_hash).encode()).hexdigest()

    def fits_shipped_weights(self) -> bool:
        """Whether the structure head and the classifier were trained on this model."""
        return find_checkpoint(self.model).graph().weights_hash == DEFAULT_WEIGHTS_HASH

    def encode(self, sequences: Iterable[str], threads: int | None = None) -> Iterator[Encoding]:
        """Yield an encoding for each sequence, in order, reading only a little ahead.

        Values depend neither on the other sequences nor on `threads`, which defaults to all cores.
        """
        threads = threads or cores()
        waiting = iter(sequences)
        first = list(islice(waiting, threads))
        if not first:
            return
        graph = find_checkpoint(self.model).graph().path
        if len(first) < threads or threads == 1:
            for sequence in chain(first, waiting):
                yield _encode(_session(graph, threads), sequence)
            return
        # A sequence to each core keeps the cores busier than all of them on one sequence.
        session = _session(graph, 1)
        pool = ThreadPoolExecutor(threads)
        running: deque[Future[Encoding]] = deque()
        try:
            for sequence in chain(first, waiting):
                running.append(pool.submit(_encode, session, sequence))
                if len(running) > 8 * threads:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def states(self, sequence: str) -> Floats:
        """The standardised states that pooling and the head read: (layers, length, width)."""
        session = _session(find_checkpoint(self.model).graph().path, 1)
        return np.concatenate([states for states, *_ in _run(session, sequence)], axis=1)


def windows(length: int) -> list[tuple[int, slice]]:
    """Cover a sequence: each window's start, and the part of the window that is kept.

    Neighbours share their overlap equally, so every residue has context on both sides.
    """
    if length <= WINDOW:
        return [(0, slice(0, length))]
    steps = -(-(length - WINDOW) // (WINDOW - _OVERLAP))
    starts = [step * (length - WINDOW) // steps for step in range(steps + 1)]
    cuts = [0, *((left + WINDOW + right) // 2 for left, right in pairwise(starts)), length]
    return [
        (start, slice(low - start, high - start))
        for start, (low, high) in zip(starts, pairwise(cuts), strict=True)
    ]


def _encode(session: Any, sequence: str) -> Encoding:
    sums, outputs = [], []
    for states, *head in _run(session, sequence):
        sums.append(states.sum(axis=1, dtype=np.float64))
        outputs += head
    pooled = (np.sum(sums, axis=0) / len(sequence)).astype(np.float32).ravel()
    structure = read_structure(np.concatenate(outputs, axis=1)[0]) if outputs else None
    return Encoding(pooled, structure)


def _run(session: Any, sequence: str) -> Iterator[list[Floats]]:
    """Yield the graph's outputs for the kept residues of each window."""
    if not sequence:
        raise FoldstoreError("ESM-2 cannot embed an empty sequence")
    residues = _TOKENS[np.frombuffer(sequence.encode("ascii", "replace").upper(), np.uint8)]
    # One window a call: the activations' scale is taken over all that a call is given.
    for start, kept in windows(len(residues)):
        tokens = np.concatenate([[_START], residues[start : start + WINDOW], [_END]])
        yield [output[:, kept] for output in session.run(None, {"tokens": tokens[None]})]


def _session(graph: Path, threads: int) -> Any:
    with _LOADING:
        return _load(graph, threads)


@lru_cache(maxsize=2)
def _load(graph: Path, threads: int) -> Any:
    # ONNX Runtime reports usage to its maker unless this is set before it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Memory patterns are kept for each length seen, and spinning threads slow a busy machine.
    options.enable_mem_pattern = False
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    # ONNX Runtime's errors share no base class.
    except Exception as error:
        raise FoldstoreError(
            f"cannot load {graph} ({error}); delete it, and it will be built again"
        ) from error
