"""ESM-2's encoder as an ONNX graph with int8 weights, written from its safetensors checkpoint."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from foldstore.predictors.esm.sizes import Architecture

_POSITIONS = 1024
_CONTRIB = "com.microsoft"
# Training masked 12% of the tokens and rescaled the rest; inference applies the same factor.
_TOKEN_DROPOUT = 0.88
# Seven bits: AVX2 adds pairs of u8 x s8 products in 16 bits, which eight bits would overflow.
_WEIGHT_LIMIT = 64


def hash_weights(checkpoint: Path) -> str:
    """Hash the encoder's tensors, so that a copy saved by another program is the same model."""
    digest = hashlib.sha256()
    with safe_open(checkpoint, "np") as tensors:
        for name in sorted(tensors.keys(), key=lambda name: name.removeprefix("esm.")):
            if ("encoder.layer." in name or "word_embeddings" in name) and "rotary" not in name:
                digest.update(tensors.get_tensor(name).data)
    return digest.hexdigest()


def write_graph(
    checkpoint: Path, architecture: Architecture, head: Path | None, target: Path
) -> None:
    """Write a graph from `tokens` (1, length + 2) to `states` (layers, length, width).

    The states are those that `transformers` calls hidden states, each residue's vector scaled to
    zero mean and unit variance. With the arrays of a `head` there is a second output, `structure`
    (1, length, 8).
    """
    layers = architecture.layers
    with safe_open(checkpoint, "np") as tensors:
        builder = _Builder(tensors, architecture.heads)
        state = builder.embed()
        kept = []
        for layer in range(max(layers)):
            state = builder.block(f"encoder.layer.{layer}", state)
            if layer + 1 == architecture.depth:
                state = builder.normalise("encoder.emb_layer_norm_after", state)
            if layer + 1 in layers:
                kept.append(builder.standardise(builder.trim(state, 1, 1)))
    outputs = {"states": builder.node("Concat", kept, axis=0)}
    if head:
        with np.load(head) as arrays:
            outputs["structure"] = builder.head(arrays, builder.node("Concat", kept, axis=2))
    names = [helper.make_node("Identity", [value], [name]) for name, value in outputs.items()]
    graph = helper.make_graph(
        builder.nodes + names,
        "esm2",
        [helper.make_tensor_value_info("tokens", TensorProto.INT64, [1, "length"])],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        builder.constants,
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), target)


class _Builder:
    """Collects nodes and constants; each method returns the name of the value that it made."""

    def __init__(self, tensors: Any, heads: int) -> None:
        self.tensors = tensors
        self.heads = heads
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        # A masked language model's checkpoint nests the encoder; a bare encoder's does not.
        nested = any(name.startswith("esm.") for name in list(tensors.keys()))
        self.prefix = "esm." if nested else ""
        self.vocabulary = self.weight("embeddings.word_embeddings.weight")
        self.width = self.vocabulary.shape[1]
        size = self.width // heads
        angles = np.outer(np.arange(_POSITIONS), 10_000.0 ** (-np.arange(0, size, 2) / size))
        self.rotation = [
            self.integers(0),
            self.constant(np.cos(angles).astype(np.float32)),
            self.constant(np.sin(angles).astype(np.float32)),
        ]

    def weight(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self.tensors.get_tensor(self.prefix + name), np.float32)

    def constant(self, values: NDArray[Any]) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(values), name))
        return name

    def node(self, operator: str, inputs: Sequence[str], **attributes: Any) -> str:
        name = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def embed(self) -> str:
        return self.node("Gather", [self.constant(self.vocabulary * _TOKEN_DROPOUT), "tokens"])

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def trim(self, state: str, front: int, back: int) -> str:
        """Drop positions from both ends."""
        bounds = (front, -back or np.iinfo(np.int64).max, 1)
        return self.node("Slice", [state, *map(self.integers, bounds)])

    def standardise(self, state: str) -> str:
        scale = self.constant(np.ones(self.width, np.float32))
        return self.node("LayerNormalization", [state, scale], epsilon=1e-5)

    def normalise(self, name: str, state: str) -> str:
        scale, shift = (self.constant(self.weight(f"{name}.{part}")) for part in ("weight", "bias"))
        return self.node("LayerNormalization", [state, scale, shift], epsilon=1e-5)

    def dense(self, name: str, state: str) -> str:
        weight = self.weight(f"{name}.weight").T
        scale = np.maximum(np.abs(weight).max(axis=0), 1e-12) / _WEIGHT_LIMIT
        quantised = self.constant(np.rint(weight / scale).astype(np.int8))
        bias = self.constant(self.weight(f"{name}.bias"))
        inputs = [state, quantised, self.constant(scale), "", bias]
        return self.node("DynamicQuantizeMatMul", inputs, domain=_CONTRIB)

    def rotate(self, state: str) -> str:
        return self.node("RotaryEmbedding", [state, *self.rotation], domain=_CONTRIB)

    def block(self, name: str, state: str) -> str:
        normal = self.normalise(f"{name}.attention.LayerNorm", state)
        query, key, value = (
            self.dense(f"{name}.attention.self.{part}", normal)
            for part in ("query", "key", "value")
        )
        attended = self.node(
            "MultiHeadAttention",
            [self.rotate(query), self.rotate(key), value],
            domain=_CONTRIB,
            num_heads=self.heads,
        )
        state = self.node("Add", [state, self.dense(f"{name}.attention.output.dense", attended)])
        wide = self.dense(f"{name}.intermediate.dense", self.normalise(f"{name}.LayerNorm", state))
        wide = self.node("Gelu", [wide], domain=_CONTRIB)
        return self.node("Add", [state, self.dense(f"{name}.output.dense", wide)])

    def convolve(self, weight: NDArray[Any], values: str, dilation: int) -> str:
        # ONNX Runtime's Conv rounds differently with each thread count; its MatMul does not.
        outputs, _, taps = weight.shape
        if taps > 1:
            reach = dilation * (taps // 2)
            padded = self.node("Pad", [values, self.integers(0, reach, 0, 0, reach, 0)])
            shifts = range(0, taps * dilation, dilation)
            shifted = [self.trim(padded, shift, 2 * reach - shift) for shift in shifts]
            values = self.node("Concat", shifted, axis=2)
        matrix = weight.T.reshape(-1, outputs).astype(np.float32)
        return self.node("MatMul", [values, self.constant(matrix)])

    def head(self, arrays: Mapping[str, NDArray[Any]], states: str) -> str:
        """The residual convolutions that training/head.py fits."""

        def layer(name: str, values: str, dilation: int = 1) -> str:
            bias = self.constant(arrays[f"{name}.bias"].astype(np.float32))
            return self.node(
                "Add", [self.convolve(arrays[f"{name}.weight"], values, dilation), bias]
            )

        hidden = layer("first", states)
        for index, dilation in enumerate(arrays["dilations"].tolist()):
            change = layer(f"blocks.{index}", self.node("Relu", [hidden]), dilation)
            hidden = self.node("Add", [hidden, change])
        return layer("last", self.node("Relu", [hidden]))
