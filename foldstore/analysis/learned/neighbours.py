"""The labels of a protein's best alignments in the training side."""

import numpy as np
from numpy.typing import NDArray

from foldstore.analysis.learning import Learned, Queries, Training, learned_set
from foldstore.features.contract import MAX_WIDTH, check_choice, check_range
from foldstore.predictors.hits import Hits

_LEAST_EVALUE = 1e-300


@learned_set(inputs=["hits"], needs_classes=True)
def neighbours(training: Training, k: int = 5, score: str = "significance") -> Learned:
    """The significance of a protein's five best hits, each in the column of the hit's label.

    Formula: there is a column for each rank up to k and each label. The hit of that rank puts
    ln(1 - log10 E) in its label's column, where E is the pair's own E-value; the rest is 0.
    With score=p it puts BLAST's p-value there, 1 - exp(-E n) for n training proteins.
    Source: Li, Wu and Chen, J. Biomedical Science and Engineering 6:1161 (2013).
    Departure: the paper's p-value makes the best hits look like none, so it is not the default.
    Alignments are foldstore's own. No protein is its own neighbour, and in a grouped run none is
    from its own group. A protein without hits gives 0.
    """
    check_choice("neighbours:score", score, ("significance", "p"))
    labels, codes = np.unique(training.labels, return_inverse=True)
    check_range("neighbours:k", k, 1, max(MAX_WIDTH // len(labels), 1))

    def tabulate(hits: Hits, proteins: int) -> NDArray[np.float32]:
        hits = hits[np.lexsort((codes[hits.target], -hits.bits, hits.evalue, hits.query))]
        ranks = np.arange(len(hits)) - np.searchsorted(hits.query, hits.query)
        hits, ranks = hits[ranks < k], ranks[ranks < k]
        values = np.zeros((proteins, k, len(labels)), np.float32)
        values[hits.query, ranks, codes[hits.target]] = (
            -np.expm1(-hits.evalue * len(codes))
            if score == "p"
            else np.log1p(-np.log10(hits.evalue.clip(_LEAST_EVALUE, 1)))
        )
        return values.reshape(proteins, k * len(labels))

    def describe(queries: Queries) -> NDArray[np.float32]:
        return tabulate(queries.hits or Hits.empty(), len(queries.batch))

    own = training.hits or Hits.empty()
    apart = own[training.groups[own.query] != training.groups[own.target]]
    columns = [f"{rank}_{label}" for rank in range(1, k + 1) for label in labels]
    return Learned(columns, tabulate(apart, len(codes)), describe)
