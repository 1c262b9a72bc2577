"""Learn the projection of the model `transfer` from SCOPe, less the benchmarks' relatives.

python training/best.py scope-2.08-40.fa.gz --work FOLDER

It needs MMseqs2, and the benchmarks' files in $FOLDSTORE_DATA or from the internet. With --score it
first prints what each part of the recipe adds on families that the projection has not seen.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from data import load_encoding, relatives
from scipy import linalg
from splits import Domains

from foldstore.analysis import transfer
from foldstore.analysis.fitting import prepare
from foldstore.analysis.learning import find_learned
from foldstore.analysis.ridge import ridge
from foldstore.analysis.settings import Settings
from foldstore.analysis.study import Study
from foldstore.batch import Batch
from foldstore.features.supersecondary import ss_cbf11
from foldstore.loaders.benchmarks import BENCHMARKS, parse_benchmark
from foldstore.pipeline.fetch import download
from foldstore.predictors.aligner import align_all
from foldstore.predictors.esm.overlap import sketch_gaps
from foldstore.records import Entry
from foldstore.tracks import SecondaryStructure

LAYER_WEIGHTS = (1, 1, 0.5)
COMPONENTS = 800
SHRINKAGE = 0.5
CLASS_RIDGE = 0.5
PARTS = 3
SMALLEST_FOLD = 4


def purge(domains: Domains, work: Path) -> Domains:
    """Drop what aligns with a benchmark protein, and the family of each one's best hit or label."""
    entries = [
        record
        for name, benchmark in BENCHMARKS.items()
        for file in benchmark.files
        for record in parse_benchmark(name, file.name, download(file))
        if isinstance(record, Entry)
    ]
    hits = relatives(sorted({entry.sequence for entry in entries}), list(domains.sequences), work)
    best = {hit.query: hit.target for hit in reversed(hits)}
    families = {*domains.sccs[list(best.values())], *(entry.label.family for entry in entries)}
    kept = ~np.isin(domains.sccs, [name for name in families if name and not name.endswith(".0")])
    kept[[hit.target for hit in hits]] = False
    return Domains(domains.names[kept], domains.sccs[kept], domains.sequences[kept])


def learn(embeddings: np.ndarray, classes: np.ndarray, folds: np.ndarray) -> transfer.Projection:
    """Principal components, whitened by their covariance within folds, and a ridge on the class."""
    centre = embeddings.mean(axis=0)
    scales = np.repeat(LAYER_WEIGHTS, len(centre) // len(LAYER_WEIGHTS)) / embeddings.std(axis=0)
    scaled = (embeddings - centre) * scales
    variances, vectors = linalg.eigh(scaled.T @ scaled / len(scaled), driver="evd")
    basis = scales[:, None] * vectors[:, -COMPONENTS:] / np.sqrt(variances[-COMPONENTS:].sum())
    components = (embeddings - centre) @ basis
    identity = np.eye(COMPONENTS)

    within = components - pd.DataFrame(components).groupby(folds).transform("mean").to_numpy()
    covariance = within.T @ within
    covariance = covariance / covariance.diagonal().mean() + SHRINKAGE * identity
    whitening = linalg.inv(linalg.cholesky(covariance))

    goals = pd.get_dummies(classes).to_numpy(float)
    weights = linalg.solve(components.T @ components + CLASS_RIDGE * identity, components.T @ goals)
    weights /= np.sqrt((components @ weights).var(axis=0).sum())
    return transfer.Projection(centre, basis @ whitening, basis @ weights)


def score(
    domains: Domains, embeddings: np.ndarray, states: list[SecondaryStructure]
) -> pd.DataFrame:
    """Each third of the families is a benchmark, scored by jackknife with the rest's projection."""
    classes, folds = domains.level(1), domains.level(2)
    families = np.unique(domains.sccs, return_inverse=True)[1]
    parts = np.random.default_rng(0).permutation(families.max() + 1)[families] % PARTS
    batch = Batch.of(domains.sequences.tolist(), states)
    blocks = {"esm2": embeddings, "ss_cbf11": ss_cbf11.compute(batch).values}
    rows = []
    for part in range(PARTS):
        own = parts == part
        projection = learn(embeddings[~own], classes[~own], folds[~own])
        hits = align_all(domains.sequences[own].tolist())
        common = pd.Series(folds[own]).groupby(folds[own]).transform("size") >= SMALLEST_FOLD
        tasks = {"class": (classes, classes[own] <= "d"), "fold": (folds, common.to_numpy())}
        for target, (labels, tested) in tasks.items():
            whole = Study.of(labels, blocks, sequences=batch.sequences).take(own)
            study = replace(whole, hits=hits, learned=(find_learned(transfer.VOTER),)).take(tested)
            for count in range(len(study.features) + 1):
                recipe, rate = _jackknife(study, count, projection, balance=target == "fold")
                rows.append((recipe, target, rate))
    table = pd.DataFrame(rows, columns=["recipe", "target", "rate"])
    return table.pivot_table("rate", "recipe", "target", sort=False)


def _jackknife(
    study: Study, sets: int, projection: transfer.Projection, balance: bool
) -> tuple[str, float]:
    """The rate of `transfer` on the first few sets, or with none, of plain ridge on the first."""
    names = study.features[: max(sets, 1)]
    settings = Settings("transfer" if sets else "ridge", "jackknife", balance=balance)
    _, _, examples = prepare(study.select(names), settings)
    if sets:
        tuned = transfer.tune_transfer(projection, examples, transfer.ALPHA, 0.0, 1.0)
    else:
        tuned = ridge(examples)
    predicted, _ = tuned.estimator.jackknife(examples.values, examples.targets, examples.weights)
    rate = np.average(predicted == examples.targets, weights=examples.weights)
    return f"{settings.model} on {','.join(names)}", 100 * rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scope", type=Path, help="ASTRAL's FASTA file")
    parser.add_argument("--work", type=Path, required=True, help="a folder for cached results")
    parser.add_argument("--output", type=Path, default=transfer.ARRAYS)
    parser.add_argument("--score", action="store_true")
    arguments = parser.parse_args()

    domains = purge(Domains.read(arguments.scope), arguments.work)
    print(f"{len(domains.names):,} domains in {len(set(domains.level(2))):,} folds", flush=True)
    encodings = [load_encoding(sequence, arguments.work) for sequence in domains.sequences]
    embeddings = np.array([each.pooled for each in encodings])
    if arguments.score:
        print(score(domains, embeddings, [each.structure.ss for each in encodings]).round(1))
    projection = learn(embeddings, domains.level(1), domains.level(2))
    np.savez_compressed(
        arguments.output,
        centre=projection.centre.astype(np.float32),
        axes=projection.axes.astype(np.float16),
        classes=projection.classes.astype(np.float32),
        gaps=sketch_gaps(domains.sequences),
    )


if __name__ == "__main__":
    main()
