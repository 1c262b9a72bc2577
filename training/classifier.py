"""Train the shipped model of class and fold, and score it on held-out groups. Needs PyTorch."""

import argparse
import gzip
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from data import load_encoding
from decoys import join, shuffled
from fitting import Ridge, fit_network, fit_ridge, rows
from splits import PARTS, Domains, splits

from foldstore.predictors.esm import WEIGHTS
from foldstore.predictors.esm.encoder import Encoding
from foldstore.predictors.esm.fold_model import CLASSES, Evidence, Queries, weigh
from foldstore.predictors.esm.overlap import overlaps_head_training

SHARES = {
    "known_family": 0.1,
    "new_family": 0.35,
    "new_superfamily": 0.3,
    "new_fold": 0.04,
    "shuffled": 0.06,
    "joined": 0.15,
}
"""The mixture of queries for which the probabilities are fitted."""
JOINED = 500


@dataclass(frozen=True, eq=False)
class Trials:
    """Held-out queries, and the evidence on each from a regression that had not seen it."""

    kinds: np.ndarray
    domains: np.ndarray
    """Indexes of domains, or for decoys just a count."""
    folds: np.ndarray
    """The true fold, or an empty string."""
    candidates: np.ndarray
    classes: np.ndarray
    features: np.ndarray

    @property
    def outcomes(self) -> np.ndarray:
        named = self.candidates == self.folds[:, None]
        other = self.folds.astype("U1")[:, None] == np.array(list(CLASSES))
        return np.column_stack([named, other, np.ones(len(named))]).argmax(axis=1)

    def network(self, used: np.ndarray) -> dict[str, np.ndarray]:
        weights = sum(
            share * (self.kinds == kind) / np.mean(self.kinds == kind)
            for kind, share in SHARES.items()
        )
        columns = (self.features, self.outcomes, weights, self.kinds == "joined")
        return fit_network(*(column[used] for column in columns))


def run_trials(
    domains: Domains, encodings: Sequence[Encoding], queries: Queries, decoys: Queries
) -> Iterator[tuple[np.ndarray, ...]]:
    random = np.random.default_rng(0)
    for split in splits(domains):
        ridge = fit_ridge(domains, queries, split.train)
        sizes = random.choice([2, 2, 2, 2, 3, 3, 4, 8], JOINED)
        chains = [
            join([encodings[i] for i in random.choice(len(encodings), size)]) for size in sizes
        ]
        for kind in SHARES:
            if kind in vars(split):
                indexes = np.flatnonzero(getattr(split, kind))
                asked, folds = rows(queries, indexes), domains.level(2)[indexes]
            else:
                asked = decoys if kind == "shuffled" else Queries.of(chains)
                indexes, folds = np.arange(len(asked.pooled)), np.full(len(asked.pooled), "")
            found = ridge.evidence(asked)
            candidates = ridge.references.folds[found.candidates]
            yield (
                np.full(len(folds), kind),
                indexes,
                folds,
                candidates,
                found.classes,
                found.features,
            )


def calibration_error(probabilities: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between probability and accuracy, over ten bins of equal width."""
    bins = np.minimum(probabilities * 10, 9).astype(int)
    return np.abs(np.bincount(bins, probabilities - right)).sum() / len(right)


def report(trials: Trials, unseen_by_head: np.ndarray) -> None:
    """Score each trial with a network that was fitted without its fold."""
    groups = np.where(trials.folds == "", trials.domains.astype(str), trials.folds)
    group = np.unique(groups, return_inverse=True)[1]
    parts = np.random.default_rng(0).permutation(group.max() + 1)[group] % PARTS
    table = np.zeros((len(parts), 6))
    for part in range(PARTS):
        held = parts == part
        evidence = Evidence(None, trials.classes[held], trials.features[held], None, None)
        verdict = weigh(evidence, trials.network(~held))
        chosen = np.arange(held.sum()), verdict.candidate
        leaders = np.argsort(-verdict.fold_probabilities)[:, :4]
        table[held] = np.column_stack(
            [
                np.array(list(CLASSES))[verdict.class_] == trials.folds[held].astype("U1"),
                trials.candidates[held][chosen] == trials.folds[held],
                (leaders == trials.outcomes[held, None]).any(axis=1),
                verdict.several > 0.5,
                verdict.class_probability,
                verdict.fold_probabilities[chosen],
            ]
        )
    subsets = {kind: trials.kinds == kind for kind in SHARES}
    for kind in ("new_family", "new_superfamily"):
        subsets[f"{kind}, new to the head"] = subsets[kind] & unseen_by_head[trials.domains]
    subsets["new_family or new_superfamily"] = subsets["new_family"] | subsets["new_superfamily"]
    print("queries | n | class | fold | in four | several | P(class) | P(fold) | P > 0.5 | errors")
    for name, subset in subsets.items():
        values = table[subset].T
        figures = [f"{mean:.1%}" for mean in (*values.mean(axis=1), np.mean(values[5] > 0.5))]
        errors = [f"{calibration_error(values[4 + at], values[at]):.3f}" for at in (0, 1)]
        print(name, subset.sum(), *figures, *errors, sep=" | ")


def pack(name: str, values: np.ndarray, levels: int) -> dict[str, np.ndarray]:
    """The inverse of `unpack`, with a scale for each column."""
    scale = np.abs(values).max(axis=0) / levels**2
    codes = np.rint(np.sign(values) * np.sqrt(np.abs(values) / scale)).astype(np.int8)
    return {name: np.ascontiguousarray(codes), f"{name}_scale": scale.astype(np.float32)}


def write_model(
    ridge: Ridge, network: dict[str, np.ndarray], domains: Domains, descriptions: Path, path: Path
) -> None:
    with gzip.open(descriptions, "rt") as file:
        nodes = [line.rstrip("\n").split("\t") for line in file if "\tcf\t" in line]
    fold_names = {node[2]: node[4] for node in nodes}
    references = ridge.references
    np.savez_compressed(
        path,
        **vars(ridge.space) | {"projection": ridge.space.projection.astype(np.float16)},
        **pack("points", references.points, 31),
        **pack("coefficients", ridge.coefficients, 127),
        **network,
        names=domains.names,
        sccs=references.sccs,
        lengths=references.lengths,
        fold_names=[fold_names.get(fold, "") for fold in references.folds],
    )


def train(
    domains: Domains, decoys: Sequence[str], descriptions: Path, work: Path, to: Path
) -> None:
    encodings = [load_encoding(sequence, work) for sequence in domains.sequences]
    queries = Queries.of(encodings)
    controls = Queries.of([load_encoding(sequence, work) for sequence in decoys])
    columns = zip(*run_trials(domains, encodings, queries, controls), strict=True)
    trials = Trials(*map(np.concatenate, columns))
    ridge = fit_ridge(domains, queries, np.ones(len(encodings), bool))
    network = trials.network(np.ones(len(trials.kinds), bool))
    write_model(ridge, network, domains, descriptions, to / "classifier.npz")
    report(trials, ~overlaps_head_training(domains.sequences))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scope", type=Path, help="ASTRAL's FASTA file")
    parser.add_argument("descriptions", type=Path, help="SCOPe's dir.des file, gzipped")
    parser.add_argument("--work", type=Path, required=True, help="a folder for the encodings")
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    domains = Domains.read(arguments.scope)
    decoys = shuffled(domains.sequences)
    train(domains, decoys, arguments.descriptions, arguments.work, arguments.output)


if __name__ == "__main__":
    main()
