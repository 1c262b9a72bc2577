"""Every feature set that can be computed here, and the definition under which it is stored."""

import hashlib
import json
from collections import ChainMap
from collections.abc import Mapping

import numpy as np

from foldstore.batch import Batch
from foldstore.errors import UsageError, unknown_name
from foldstore.features.catalogue import builtin_sets
from foldstore.features.contract import FeatureSet, feature_set
from foldstore.features.custom import OwnSets
from foldstore.pipeline.sets import Request
from foldstore.store.values import choose_layout
from foldstore.store.versions import Definition, Variant


def _embedding_columns(model: str) -> list[str]:
    from foldstore.predictors.esm.encoder import Encoder

    return [str(index) for index in range(1, Encoder(model).width + 1)]


@feature_set(_embedding_columns)
def esm2(batch: Batch, model: str = "150M") -> np.ndarray:
    """A sequence's embedding by the protein language model ESM-2, in 8-bit arithmetic.

    The hidden states at two thirds, five sixths and all of the depth (layers 20, 25 and 30 of 150M)
    are standardised residue by residue, averaged over the sequence, and joined.
    `model` is 8M, 35M, 150M, 650M, or a folder with config.json and model.safetensors. Sequences
    of over 1,022 residues go through overlapping windows. Unknown residues are kept.

    Lin et al., Science 379:1123 (2023).
    """
    from foldstore.predictors.esm.encoder import Encoder

    return np.array([each.pooled for each in Encoder(model).encode(batch.sequences)])


def computed_sets() -> Mapping[str, FeatureSet]:
    """Users' own sets are looked for only when a name is not built in."""
    return ChainMap({**builtin_sets(), esm2.name: esm2}, OwnSets())  # type: ignore[arg-type]


def find_set(request: Request) -> FeatureSet:
    """The set of this name, with these parameters."""
    sets = computed_sets()
    if request.name not in sets:
        raise UsageError(unknown_name("feature set", request.name, sets))
    parameters = dict(request.parameters)
    if request.name == esm2.name and parameters.get("model", "")[:-1].isdigit():
        parameters["model"] = parameters["model"].upper()
    return sets[request.name].configure(**parameters)


def define(feature_set: FeatureSet) -> Definition:
    """All that decides the set's values. For `esm2` that includes the weights, which it fetches."""
    columns = Variant(feature_set.name, feature_set.changed).prefixed(feature_set.columns)
    facts = [feature_set.revision, feature_set.parameters, columns]
    if feature_set.name == esm2.name:
        from foldstore.predictors.esm.encoder import Encoder

        facts.append(Encoder(str(feature_set.parameters["model"])).fingerprint())
    fingerprint = hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()
    layout = choose_layout(len(columns))
    return Definition(feature_set.kind, fingerprint, feature_set.text, columns, layout)
