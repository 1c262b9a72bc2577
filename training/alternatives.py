"""Score other classifiers and a sequence search on the shipped model's splits."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from data import load_encoding, search
from fitting import fit_ridge, fit_space, rows
from scipy import linalg
from splits import Domains, splits
from torch.nn import functional

from foldstore.predictors.esm.fold_model import Queries, unit

SEARCHED = 1500
"""A search is slow, so it is scored on this many domains."""


class Study:
    """Each method takes the indexes of training and test domains, and names the tests' folds."""

    def __init__(self, domains: Domains, work: Path) -> None:
        self.domains, self.work, self.folds = domains, work, domains.level(2)
        self.queries = Queries.of([load_encoding(each, work) for each in domains.sequences])

    def score(self, name: str, method: Callable, among: np.ndarray | bool = True) -> None:
        results = []
        for split in splits(self.domains):
            test = np.flatnonzero((split.new_family | split.new_superfamily) & among)
            named, true = method(np.flatnonzero(split.train), test), self.folds[test]
            results += [
                [split.new_family[test], named.astype("U1") == true.astype("U1"), named == true]
            ]
        family, *right = np.hstack(results)
        figures = [
            " / ".join(f"{100 * each[subset].mean():.1f}" for each in right)
            for subset in (family, ~family)
        ]
        print(name, *figures, sep=" | ", flush=True)

    def standardised(self, train: np.ndarray) -> np.ndarray:
        pooled = self.queries.pooled
        return (pooled - pooled[train].mean(axis=0)) / pooled[train].std(axis=0)

    def nearest(self, points: np.ndarray, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        return self.folds[train][(unit(points[test]) @ unit(points[train]).T).argmax(axis=1)]

    def cosine(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        return self.nearest(self.standardised(train), train, test)

    def projection(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        space = fit_space(rows(self.queries, train), self.domains.level(3)[train], share=0)
        return self.nearest(space.place(self.queries)[0], train, test)

    def contrastive(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        """Draw each domain towards a learned point for its fold, and away from the other folds'."""
        torch.manual_seed(0)
        values = torch.tensor(self.standardised(train))
        folds, labels = np.unique(self.folds[train], return_inverse=True)
        head = torch.nn.Sequential(
            torch.nn.Linear(values.shape[1], 512),
            torch.nn.GELU(),
            torch.nn.Dropout(0.3),
            torch.nn.Linear(512, 256),
        )
        proxies = torch.nn.Parameter(0.05 * torch.randn(len(folds), 256))
        optimiser = torch.optim.AdamW([*head.parameters(), proxies], weight_decay=0.1, fused=True)
        steps = 12 * len(train) // 256
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, steps)

        def cosines(which: np.ndarray) -> torch.Tensor:
            return functional.normalize(head(values[which])) @ functional.normalize(proxies).T

        for batch in np.random.default_rng(0).integers(len(train), size=(steps, 256)):
            with torch.autocast("cpu", torch.bfloat16):
                logits = 16 * cosines(train[batch])
            optimiser.zero_grad()
            functional.cross_entropy(logits.float(), torch.tensor(labels[batch])).backward()
            optimiser.step()
            schedule.step()
        head.eval()
        return folds[cosines(test).argmax(dim=1).numpy()]

    def baseline(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        """Kernel ridge on every domain: the class with the highest sum, then its best fold."""
        points = unit(self.standardised(train))
        known = points[train]
        kernel = np.exp(2 * (known @ known.T - 1))
        kernel[np.diag_indices_from(kernel)] += 0.1
        asked = np.exp(2 * (known @ points[test].T - 1))
        weights = linalg.cho_solve(linalg.cho_factor(kernel.T, overwrite_a=True), asked)
        starts = np.sort(np.unique(self.folds[train], return_index=True)[1])
        folds, scores = self.folds[train][starts], np.add.reduceat(weights, starts).T
        classes = folds.astype("U1") == np.unique(folds.astype("U1"))[:, None]
        allowed = classes[(scores @ classes.T).argmax(axis=1)]
        return folds[np.where(allowed, scores, -np.inf).argmax(axis=1)]

    def ridge(self, share: float, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        ridge = fit_ridge(self.domains, self.queries, train, share)
        return ridge.references.folds[ridge.evidence(rows(self.queries, test)).candidates[:, 0]]

    def searched(self) -> tuple[Callable, np.ndarray]:
        """The best hit in training, where no hit is a wrong answer, and the domains searched."""
        held = np.any([s.new_family | s.new_superfamily for s in splits(self.domains)], axis=0)
        asked = np.random.default_rng(0).permutation(np.flatnonzero(held))[:SEARCHED]
        hits = {index: [] for index in asked}
        for hit in search(self.domains.sequences[asked], self.domains.sequences, self.work):
            hits[asked[hit.query]].append(hit.target)

        def best_hit(train: np.ndarray, test: np.ndarray) -> np.ndarray:
            known = set(train)
            return np.array(
                [next((self.folds[t] for t in hits[q] if t in known), "") for q in test]
            )

        return best_hit, np.isin(np.arange(len(held)), asked)

    def run(self) -> None:
        print("class / fold, % | new families | new superfamilies")
        self.score("baseline", self.baseline)
        self.score("nearest embedding", self.cosine)
        self.score("MMseqs2", *self.searched())
        self.score("nearest after the projection", self.projection)
        self.score("contrastive head", self.contrastive)
        self.score("ridge on family centres", partial(self.ridge, 0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scope", type=Path, help="ASTRAL's FASTA file")
    parser.add_argument("--work", type=Path, required=True, help="a folder for the encodings")
    arguments = parser.parse_args()
    Study(Domains.read(arguments.scope), arguments.work).run()


if __name__ == "__main__":
    main()
