"""Fit each part of the shipped model: its space, its ridge regression and its network."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import linalg
from splits import Domains
from torch.nn import functional

from foldstore.predictors.esm.fold_model import (
    Evidence,
    Queries,
    References,
    Space,
    gather_evidence,
    unit,
)

DIMENSIONS = 512
OUTLINE_SHARE = 0.4
RIDGE = 0.3
HIDDEN = 16
STEPS = 600


def rows(queries: Queries, which: np.ndarray) -> Queries:
    return Queries(*(column[which] for column in vars(queries).values()))


def fit_space(queries: Queries, superfamilies: np.ndarray, share: float = OUTLINE_SHARE) -> Space:
    """Damp the directions in which superfamilies vary within, then keep the principal ones."""
    mean, spread = queries.pooled.mean(axis=0), queries.pooled.std(axis=0)
    values = (queries.pooled - mean) / spread
    deviations = values.copy()
    starts = np.sort(np.unique(superfamilies, return_index=True)[1])
    for members in np.split(deviations, starts[1:]):
        members -= members.mean(axis=0)
    within = deviations.T @ deviations
    width = len(within)
    within = within / within.diagonal().mean() + np.eye(width, dtype=np.float32)
    kept = (width - DIMENSIONS, width - 1)
    _, axes = linalg.eigh(values.T @ values / len(values), within, subset_by_index=kept)
    size = np.sqrt(queries.outlines.var(axis=0).sum())
    weight = np.float32(np.sqrt(share) / size)
    return Space(mean, axes / spread[:, None], queries.outlines.mean(axis=0), weight)


@dataclass(frozen=True, eq=False)
class Ridge:
    space: Space
    references: References
    coefficients: np.ndarray

    def evidence(self, queries: Queries) -> Evidence:
        return gather_evidence(queries, self.space, self.references, self.coefficients)


def fit_ridge(
    domains: Domains, queries: Queries, train: np.ndarray, share: float = OUTLINE_SHARE
) -> Ridge:
    queries = rows(queries, train)
    space = fit_space(queries, domains.level(3)[train], share)
    references = References(space.place(queries)[0], domains.sccs[train], queries.lengths)
    starts = references.family_starts
    centres = unit(np.add.reduceat(references.points, starts))
    kernel = references.kernel(centres @ references.points.T)
    kernel[np.diag_indices_from(kernel)] += RIDGE
    wanted = (domains.level(2)[train][starts, None] == references.folds).astype(np.float32)
    return Ridge(space, references, linalg.cho_solve(linalg.cho_factor(kernel), wanted))


def fit_network(
    features: np.ndarray, outcomes: np.ndarray, weights: np.ndarray, joined: np.ndarray
) -> dict[str, np.ndarray]:
    """Fit by weighted likelihood. The outcome after the last of `features` is "no protein".

    Rows that are `joined` domains teach only the output that tells several domains from one.
    """
    torch.manual_seed(0)
    mean, spread = features.mean(axis=(0, 1)), features.std(axis=(0, 1))
    data = [torch.tensor(each) for each in ((features - mean) / spread, outcomes, weights, joined)]
    first, last = torch.nn.Linear(len(mean), HIDDEN), torch.nn.Linear(HIDDEN, 2)
    optimiser = torch.optim.AdamW([*first.parameters(), *last.parameters()], weight_decay=0.03)
    steps = STEPS
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-2, steps)
    for batch in torch.randint(len(features), (steps, 256)):
        inputs, outcome, weight, several = (each[batch] for each in data)
        outputs = last(first(inputs).tanh())
        logits = functional.pad(outputs[..., 0], (0, 1))
        loss = functional.cross_entropy(logits, outcome, reduction="none") * ~several
        loss += functional.binary_cross_entropy_with_logits(
            outputs[:, 0, 1], several.float(), reduction="none"
        )
        optimiser.zero_grad()
        (loss * weight).mean().backward()
        optimiser.step()
        schedule.step()
    weight = first.weight.detach().numpy().T / spread[:, None]
    return {
        "hidden_weight": weight,
        "hidden_bias": first.bias.detach().numpy() - mean @ weight,
        "output_weight": last.weight.detach().numpy().T,
        "output_bias": last.bias.detach().numpy(),
    }
