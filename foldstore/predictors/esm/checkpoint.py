"""Where an ESM-2 model's weights come from, and the cache of the graphs built from them."""

import hashlib
import json
import os
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from foldstore.errors import FoldstoreError, UsageError
from foldstore.files import replacing
from foldstore.predictors.esm import WEIGHTS
from foldstore.predictors.esm.sizes import SIZES, Architecture

DEFAULT_SIZE = "150M"
DEFAULT_WEIGHTS_HASH = "bfe862da5d70ece5b58644c554d01f7d0dd4323a58b7596fbe082a4a98da86a2"
"""The weights that the structure head and the classifier were trained on."""

HEAD = WEIGHTS / "head.npz"
_TENSORS = "model.safetensors"
# Raise this with any change to the graph, the windows or the pooling that changes a value.
_RECIPE = 2


@dataclass(frozen=True)
class Graph:
    """A built graph in the cache."""

    path: Path
    weights_hash: str
    recipe_hash: str


@dataclass(frozen=True)
class Checkpoint:
    """A published size, which is downloaded when needed, or a folder of the user's."""

    architecture: Architecture
    source: str | Path

    def graph(self) -> Graph:
        """The graph of these weights, built unless it is in the cache."""
        root = os.environ.get("FOLDSTORE_MODELS") or user_cache_path("foldstore-models")
        recipe = _recipe_hash(self.architecture)
        folder = Path(root).expanduser() / f"esm2-{self._cache_key()}-{recipe[:12]}"
        graph, receipt = folder / "encoder.onnx", folder / "weights.sha256"
        try:
            if not (receipt.is_file() and graph.is_file()):
                self._build(graph, receipt)
            return Graph(graph, receipt.read_text(), recipe)
        except OSError as error:
            raise FoldstoreError(
                f"cannot keep the ESM-2 model in {folder.parent}: {error.strerror or error}. "
                "Set FOLDSTORE_MODELS to a folder that you can write to"
            ) from error

    def _cache_key(self) -> str:
        if isinstance(self.source, str):
            return self.source
        status = (self.source / _TENSORS).stat()
        stamp = (self.source, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        return hashlib.sha256(repr(stamp).encode()).hexdigest()[:12]

    def _build(self, graph: Path, receipt: Path) -> None:
        from filelock import FileLock
        from safetensors import SafetensorError

        from foldstore.predictors.esm.graph import hash_weights, write_graph

        tensors = self._download() if isinstance(self.source, str) else self.source / _TENSORS
        folder = graph.parent
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if receipt.is_file() and graph.is_file():
                return
            # Whatever is here was left by a build that was killed.
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            try:
                weights_hash = hash_weights(tensors)
                head = HEAD if weights_hash == DEFAULT_WEIGHTS_HASH else None
                write_graph(tensors, self.architecture, head, graph)
            except SafetensorError as error:
                raise FoldstoreError(
                    f"{tensors} does not hold ESM-2's weights ({error}); download it again"
                ) from error
            with replacing(receipt) as draft:
                draft.write_text(weights_hash)

    def _download(self) -> Path:
        from huggingface_hub import hf_hub_download

        repository = f"facebook/esm2_t{self.architecture.depth}_{self.source}_UR50D"
        try:
            return Path(hf_hub_download(repository, _TENSORS))
        # The hub passes on the errors of its HTTP and transfer libraries, which share no base.
        except Exception as error:
            raise FoldstoreError(
                f"cannot download {repository} ({type(error).__name__}). Check the connection and "
                f"run the command again, or copy config.json and {_TENSORS} from "
                f"https://huggingface.co/{repository} into a folder and set FOLDSTORE_ESM2 to it"
            ) from error


def find_checkpoint(model: str) -> Checkpoint:
    """Resolve a size or a folder, with no download. $FOLDSTORE_ESM2 stands in for its own size."""
    size = model.upper()
    if size not in SIZES:
        if not model or not Path(model).expanduser().is_dir():
            raise UsageError(
                f"unknown ESM-2 model {model!r}; choose from {', '.join(SIZES)}, or give a folder"
            )
        return _read_folder(model)
    if folder := os.environ.get("FOLDSTORE_ESM2"):
        local = _read_folder(folder)
        if local.architecture == SIZES[size]:
            return local
    return Checkpoint(SIZES[size], size)


def _read_folder(name: str) -> Checkpoint:
    folder = Path(name).expanduser().resolve()
    for file in ("config.json", _TENSORS):
        if not (folder / file).is_file():
            raise FoldstoreError(
                f"{folder} has no {file}; an ESM-2 folder holds config.json and {_TENSORS}"
            )
    try:
        config = json.loads((folder / "config.json").read_bytes())
        keys = ("num_hidden_layers", "hidden_size", "num_attention_heads")
        architecture = Architecture(*(int(config[key]) for key in keys))
        is_esm2 = config["position_embedding_type"] == "rotary" and config["token_dropout"]
    except (OSError, ValueError, KeyError, TypeError):
        is_esm2 = False
    if not is_esm2:
        raise FoldstoreError(
            f"{folder / 'config.json'} does not describe an ESM-2 model; "
            "use the file that is published with the weights"
        )
    return Checkpoint(architecture, folder)


@cache
def _recipe_hash(architecture: Architecture) -> str:
    digest = hashlib.sha256(repr((_RECIPE, architecture, architecture.layers)).encode())
    if architecture == SIZES[DEFAULT_SIZE]:
        digest.update(HEAD.read_bytes())
    return digest.hexdigest()
