"""The shipped model on a stream of sequences."""

from collections.abc import Iterable, Iterator, Sequence

from foldstore.analysis.prediction.inputs import PathLike, cut_domains
from foldstore.analysis.prediction.results import Predictions, Row
from foldstore.errors import FoldstoreError
from foldstore.pipeline.workers import Workers, in_chunks
from foldstore.predictors.esm.classifier import Prediction, classify
from foldstore.predictors.esm.encoder import Encoder
from foldstore.progress import progress
from foldstore.records import Entry

NAME = "scope"
"""What `--model` and the view `predictions` call it."""

COLUMNS = (
    *("class", "class_probability", "fold", "fold_name", "fold_probability", "runners_up"),
    *("nearest_domain", "nearest_sccs", "nearest_similarity", "note"),
)

_RESIDUES_PER_THREAD = 6_000
_MOST_REMEMBERED = 10_000


def predict(
    proteins: Iterable[Entry], domains: PathLike | None, account: Predictions, workers: int | None
) -> tuple[Sequence[str], Iterator[Row]]:
    """The columns, and a row for each protein or each of its domains."""
    threads = Workers(workers).size
    if domains is None:
        whole = ((entry.name, entry.sequence or "") for entry in proteins)
        return ("name", *COLUMNS), _answer(whole, threads)
    return ("name", "range", *COLUMNS), _answer(cut_domains(proteins, domains, account), threads)


def shipped_encoder() -> Encoder:
    encoder = Encoder()
    if not encoder.fits_shipped_weights():
        raise FoldstoreError(
            "the shipped model was trained on ESM-2 150M, and FOLDSTORE_ESM2 holds other weights"
        )
    return encoder


def as_cells(prediction: Prediction) -> Row:
    """A prediction in the order of `COLUMNS`."""
    return (
        prediction.class_,
        round(prediction.class_probability, 4),
        prediction.fold,
        prediction.fold_name,
        round(prediction.fold_probability, 4),
        ", ".join(f"{fold} ({chance:.2f})" for fold, chance in prediction.runners_up),
        prediction.nearest_domain,
        prediction.nearest_sccs,
        round(prediction.nearest_similarity, 3),
        prediction.note,
    )


def _answer(queries: Iterable[tuple[str, ...]], threads: int) -> Iterator[Row]:
    """Replace the sequence, which ends each query, by its prediction."""
    known: dict[str, Row] = {}
    chunks = in_chunks(queries, lambda query: 30 + len(query[-1]), _RESIDUES_PER_THREAD * threads)
    with progress("predicting") as advance:
        for chunk in chunks:
            if len(known) > _MOST_REMEMBERED:
                known.clear()
            # With the longest first, all threads end at about the same time.
            new = sorted({query[-1] for query in chunk} - known.keys(), key=len, reverse=True)
            if new:
                encodings = list(shipped_encoder().encode(new, threads))
                known.update(zip(new, map(as_cells, classify(new, encodings)), strict=True))
            advance(len(chunk))
            yield from ((*query[:-1], *known[query[-1]]) for query in chunk)
