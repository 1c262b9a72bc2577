"""Pool ESM-2's states with transformers and PyTorch. esm.py runs this in the peers' environment."""

import sys
import time
from pathlib import Path

import numpy as np
import torch
from transformers import AutoTokenizer, EsmModel

MODEL = "facebook/esm2_t30_150M_UR50D"


def main(sequences: str, output: str, threads: str, *layers: str) -> None:
    torch.set_num_threads(int(threads))
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = EsmModel.from_pretrained(MODEL, add_pooling_layer=False).eval()

    @torch.inference_mode()
    def pool(sequence: str) -> np.ndarray:
        result = model(**tokenizer(sequence, return_tensors="pt"), output_hidden_states=True)
        states = torch.cat([result.hidden_states[int(layer)][:, 1:-1] for layer in layers])
        return torch.layer_norm(states, states.shape[-1:]).mean(dim=1).ravel().numpy()

    pool("MKV" * 10)
    cpu, wall = time.process_time(), time.perf_counter()
    pooled = [pool(sequence) for sequence in Path(sequences).read_text().split()]
    np.savez(output, pooled=pooled, seconds=[time.process_time() - cpu, time.perf_counter() - wall])


if __name__ == "__main__":
    main(*sys.argv[1:])
