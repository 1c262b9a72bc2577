"""Train the structure head on frozen ESM-2 states, and score it. Needs PyTorch and MMseqs2."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from chains import choose_chains
from data import UNRESOLVED, Chain, load_states, read_chains, read_fasta
from torch import Tensor, nn
from torch.nn import functional

from foldstore.predictors.esm import WEIGHTS
from foldstore.predictors.esm.overlap import sketch_gaps

DILATIONS = (1, 2, 1, 4)
CHANNELS = 192
OTHER_CHAINS = 500
BATCH = 2048
EPOCHS = 3
# Chains are laid end to end, with as many empty positions between as a convolution reaches.
GAP = 2 * max(DILATIONS)


class Head(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Conv1d(width, CHANNELS, 1)
        self.blocks = nn.ModuleList(
            nn.Conv1d(CHANNELS, CHANNELS, 5, padding=2 * step, dilation=step) for step in DILATIONS
        )
        self.last = nn.Conv1d(CHANNELS, 8, 1)

    def forward(self, states: Tensor, present: Tensor) -> Tensor:
        """From (positions, width) to (positions, 8)."""
        hidden = functional.linear(states, self.first.weight[..., 0], self.first.bias).T[None]
        for block in self.blocks:
            hidden = hidden + block(self._activate(hidden) * present)
        return self.last(self._activate(hidden))[0].T.float()

    def _activate(self, hidden: Tensor) -> Tensor:
        return functional.dropout(hidden.relu(), 0.15, self.training)


def inputs(chain: Chain, work: Path) -> Tensor:
    """A chain's states as (length, width)."""
    return torch.from_numpy(np.hstack(load_states(chain.sequence, work)))


def batches(chains: Sequence[Chain], work: Path) -> Iterator[list[Tensor]]:
    """Yield the states, presence and targets of BATCH positions: one shape keeps PyTorch fast."""
    pending: list[list[Tensor]] = []
    for chain in chains:
        targets = np.column_stack([chain.rsa, chain.angles.T])
        pending.append(
            [
                functional.pad(inputs(chain, work).bfloat16(), (0, 0, 0, GAP)),
                functional.pad(torch.ones(len(targets), dtype=torch.bfloat16), (0, GAP)),
                functional.pad(torch.from_numpy(chain.states), (0, GAP), value=UNRESOLVED),
                functional.pad(torch.from_numpy(targets), (0, 0, 0, GAP), value=np.nan),
            ]
        )
        while sum(len(parts[1]) for parts in pending) >= BATCH:
            joined = [torch.cat(column) for column in zip(*pending, strict=True)]
            yield [column[:BATCH] for column in joined]
            pending = [[column[BATCH:] for column in joined]]


def loss(outputs: Tensor, states: Tensor, targets: Tensor) -> Tensor:
    rsa, phi, psi = targets.T
    wanted = torch.stack([rsa, phi.sin(), phi.cos(), psi.sin(), psi.cos()], dim=1)
    errors = (outputs[:, 3:] - wanted.nan_to_num()) * ~wanted.isnan()
    # Distances, not their squares: accessibility and angles are scored by absolute error.
    angles = (errors[:, 1:].reshape(-1, 2, 2).square().sum(dim=2) + 0.01).sqrt()
    entropy = functional.cross_entropy(outputs[:, :3], states, reduction="sum")
    return (entropy + 4 * errors[:, 0].abs().sum() + angles.sum()) / len(outputs)


def train(chains: Sequence[Chain], held_out: Sequence[Chain], work: Path) -> Head:
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    head = Head(inputs(chains[0], work).shape[1])
    steps = EPOCHS * (sum(len(chain.sequence) + GAP for chain in chains) // BATCH)
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.2, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-3, steps, pct_start=0.1)
    for epoch in range(EPOCHS):
        head.train()
        shuffled = [chains[index] for index in random.permutation(len(chains))]
        for states, present, *targets in batches(shuffled, work):
            with torch.autocast("cpu", torch.bfloat16):
                outputs = head(states, present)
            optimiser.zero_grad()
            loss(outputs, *targets).backward()
            optimiser.step()
            schedule.step()
        print(f"epoch {epoch + 1}, held out: {score(head, held_out, work)}", flush=True)
    return head


@torch.no_grad()
def score(head: Head, chains: Sequence[Chain], work: Path) -> str:
    head.eval()
    outputs = np.concatenate(
        [head(inputs(chain, work).float(), torch.ones(1)) for chain in chains]
    ).T
    states = np.concatenate([chain.states for chain in chains])
    text = f"Q3 {np.mean((outputs[:3].argmax(axis=0) == states)[states != UNRESOLVED]):.2%}"
    rsa = np.concatenate([chain.rsa for chain in chains])
    if (known := ~np.isnan(rsa)).any():
        predicted = outputs[3, known].clip(0, 1)
        turn = np.arctan2(outputs[4::2], outputs[5::2]) - np.hstack([c.angles for c in chains])
        phi, psi = np.nanmean(np.abs((np.degrees(turn) + 180) % 360 - 180), axis=1)
        text += f", accessibility MAE {np.abs(predicted - rsa[known]).mean():.3f}"
        text += f" r {np.corrcoef(predicted, rsa[known])[0, 1]:.3f}, phi {phi:.1f}, psi {psi:.1f}"
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chains", type=Path, nargs="+", help="tables of training chains")
    parser.add_argument("--cb513", type=Path, required=True, help="the table of test chains")
    parser.add_argument("--benchmarks", type=Path, required=True, help="their sequences, as FASTA")
    parser.add_argument("--scope", type=Path, required=True, help="ASTRAL's FASTA file")
    parser.add_argument(
        "--work", type=Path, required=True, help="a folder for the encoder's states"
    )
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    work = arguments.work

    test = read_chains(arguments.cb513)
    excluded = [sequence for _, sequence in read_fasta(arguments.benchmarks)]
    excluded += [chain.sequence for chain in test]
    chains = [chain for path in arguments.chains for chain in read_chains(path)]
    domains = [sequence for _, sequence in read_fasta(arguments.scope)]
    chains, held_out = choose_chains(chains, excluded, domains, OTHER_CHAINS, work)
    gaps = sketch_gaps([chain.sequence for chain in chains])
    np.savez_compressed(arguments.output / "head-chains.npz", gaps=gaps)
    print(f"{len(chains)} chains, {sum(len(chain.sequence) for chain in chains)} residues")

    # Few chains have accessibility and angles, so those are shown twice in each epoch.
    repeated = [chain for chain in chains if chain.has_angles]
    print(f"{len(repeated)} of them with accessibility and angles")
    head = train(chains + repeated, held_out, work)
    arrays = {name: values.half().numpy() for name, values in head.state_dict().items()}
    np.savez(arguments.output / "head.npz", dilations=DILATIONS, **arrays)
    print(f"CB513: {score(head, test, work)}")


if __name__ == "__main__":
    main()
