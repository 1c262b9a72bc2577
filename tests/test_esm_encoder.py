import json
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file
from scipy.special import erf, softmax

from foldstore.errors import FoldstoreError, UsageError
from foldstore.predictors.esm.encoder import WINDOW, Encoder, windows

DEPTH, WIDTH, HEADS = 6, 32, 2
TOKENS = [*["<cls>", "<pad>", "<eos>", "<unk>"], *"LAGVSERTIDPKQNFYMHWCXBUZO.-", "<null>", "<mask>"]


def random_sequence(length, seed=0):
    return "".join(np.random.default_rng(seed).choice(list("ACDEFGHIKLMNPQRSTVWY"), length))


def write_checkpoint(folder, seed=0):
    random = np.random.default_rng(seed)
    tensors = {"embeddings.word_embeddings.weight": random.normal(size=(len(TOKENS), WIDTH))}
    dense = {f"attention.self.{part}": (WIDTH, WIDTH) for part in ("query", "key", "value")} | {
        "attention.output.dense": (WIDTH, WIDTH),
        "intermediate.dense": (4 * WIDTH, WIDTH),
        "output.dense": (WIDTH, 4 * WIDTH),
    }
    norms = ["encoder.emb_layer_norm_after"]
    for layer in (f"encoder.layer.{index}" for index in range(DEPTH)):
        norms += [f"{layer}.attention.LayerNorm", f"{layer}.LayerNorm"]
        for name, shape in dense.items():
            tensors[f"{layer}.{name}.weight"] = random.normal(size=shape) / np.sqrt(shape[1])
            tensors[f"{layer}.{name}.bias"] = random.normal(0, 0.1, shape[0])
    for name in norms:
        tensors[f"{name}.weight"] = random.normal(1, 0.3, WIDTH)
        tensors[f"{name}.bias"] = random.normal(0, 0.1, WIDTH)
    folder.mkdir(exist_ok=True)
    tensors = {f"esm.{name}": values.astype(np.float32) for name, values in tensors.items()}
    save_file(tensors, folder / "model.safetensors")
    config = {"num_hidden_layers": DEPTH, "hidden_size": WIDTH, "num_attention_heads": HEADS}
    config |= {"position_embedding_type": "rotary", "token_dropout": True}
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def plain_states(folder, sequence):
    """ESM-2 in plain NumPy: the standardised states after each layer."""
    tensors = load_file(folder / "model.safetensors")

    def standard(x):
        return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)

    def norm(name, x):
        return standard(x) * tensors[f"esm.{name}.weight"] + tensors[f"esm.{name}.bias"]

    def dense(name, x):
        return x @ tensors[f"esm.{name}.weight"].T + tensors[f"esm.{name}.bias"]

    def rotate(x):
        angles = np.outer(np.arange(x.shape[1]), 1e4 ** -np.arange(0, 1, 2 / x.shape[2]))
        low, high = np.split(x, 2, axis=2)
        turned = (low + 1j * high) * np.exp(1j * angles)
        return np.concatenate([turned.real, turned.imag], axis=2)

    tokens = [TOKENS.index(token) for token in ["<cls>", *sequence, "<eos>"]]
    state = 0.88 * tensors["esm.embeddings.word_embeddings.weight"][tokens]
    states = []
    for layer in (f"encoder.layer.{index}" for index in range(DEPTH)):
        normal = norm(f"{layer}.attention.LayerNorm", state)
        query, key, value = (
            np.stack(np.split(dense(f"{layer}.attention.self.{part}", normal), HEADS, axis=1))
            for part in ("query", "key", "value")
        )
        attention = softmax(rotate(query) @ rotate(key).mT / np.sqrt(WIDTH / HEADS), axis=2)
        state = state + dense(f"{layer}.attention.output.dense", np.hstack(attention @ value))
        wide = dense(f"{layer}.intermediate.dense", norm(f"{layer}.LayerNorm", state))
        state = state + dense(f"{layer}.output.dense", wide * (1 + erf(wide / np.sqrt(2))) / 2)
        states.append(state)
    states[-1] = norm("encoder.emb_layer_norm_after", state)
    return standard(np.array(states))[:, 1:-1]


def pooled(encoder, *sequences, **options):
    return np.array([encoding.pooled for encoding in encoder.encode(sequences, **options)])


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FOLDSTORE_MODELS", str(tmp_path / "cache"))
    monkeypatch.delenv("FOLDSTORE_ESM2", raising=False)
    return tmp_path / "cache"


@pytest.fixture
def folder(tmp_path, cache):
    return write_checkpoint(tmp_path / "tiny")


@pytest.fixture
def encoder(folder):
    return Encoder(str(folder))


def test_states_agree_with_plain_arithmetic(folder, encoder):
    sequence = random_sequence(60) + "XBUZO"
    expected = plain_states(folder, sequence)[[3, 4, 5]]
    assert (encoder.states(sequence) * expected).mean(axis=2).min() > 0.99
    [encoding] = encoder.encode([sequence])
    assert encoding.pooled.shape == (encoder.width,)
    assert np.corrcoef(encoding.pooled, expected.mean(axis=1).ravel())[0, 1] > 0.999
    assert encoding.structure is None
    assert not encoder.fits_shipped_weights()


def test_values_do_not_depend_on_the_batch_or_the_threads(encoder):
    sequences = [random_sequence(length, length) for length in range(1, 300, 10)]
    alone = np.concatenate([pooled(encoder, sequence, threads=2) for sequence in sequences])
    assert np.array_equal(pooled(encoder, *sequences, threads=1), alone)
    assert np.array_equal(pooled(encoder, *sequences[::-1], threads=3)[::-1], alone)


def test_case_is_ignored_and_other_letters_are_unknown_residues(encoder):
    assert np.array_equal(pooled(encoder, "mkjv"), pooled(encoder, "MKXV"))


def test_an_empty_sequence_is_refused(encoder):
    with pytest.raises(FoldstoreError, match="empty sequence"):
        pooled(encoder, "")


def test_encoding_reads_only_a_little_ahead(encoder):
    source = iter(["MKV"] * 1000)
    next(encoder.encode(source, threads=2))
    assert len(list(source)) > 950


@given(st.integers(1, 40_000))
def test_windows_keep_each_residue_once_and_with_context(length):
    kept = []
    for start, part in windows(length):
        kept += range(length)[start : start + WINDOW][part]
        assert start == 0 or part.start >= 128
        assert start + WINDOW >= length or part.stop <= WINDOW - 128
    assert kept == list(range(length))


def test_a_long_sequence_is_not_cut_off(encoder):
    sequence = random_sequence(2500)
    states = encoder.states(sequence)
    assert states.shape[1] == 2500
    assert np.array_equal(states[:, -100:], encoder.states(sequence[-WINDOW:])[:, -100:])
    assert np.allclose(pooled(encoder, sequence)[0], states.mean(axis=1).ravel(), atol=1e-4)


def test_the_fingerprint_follows_the_weights_and_not_their_place(tmp_path, folder, encoder):
    before = encoder.fingerprint()
    assert Encoder(str(write_checkpoint(tmp_path / "copy"))).fingerprint() == before
    write_checkpoint(folder, seed=1)
    assert encoder.fingerprint() != before


def test_an_interrupted_build_is_done_again(cache, encoder):
    encoder.fingerprint()
    [graph] = cache.glob("*/encoder.onnx")
    graph.write_bytes(graph.read_bytes()[:100])
    graph.with_name("weights.sha256").unlink()
    assert np.isfinite(pooled(encoder, "MKV")).all()


def test_builds_started_together_share_one_graph(cache, folder):
    script = (
        "import sys; from foldstore.predictors.esm.encoder import Encoder; "
        "print(next(Encoder(sys.argv[1]).encode(['MKV'])).pooled.tolist())"
    )
    command = [sys.executable, "-c", script, folder]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    assert len({run.communicate()[0] for run in runs}) == 1
    assert [run.returncode for run in runs] == [0, 0, 0]
    assert len(list(cache.glob("*/encoder.onnx"))) == 1


def test_a_damaged_graph_is_named(cache, encoder):
    encoder.fingerprint()
    [graph] = cache.glob("*/encoder.onnx")
    graph.write_bytes(b"damaged")
    with pytest.raises(FoldstoreError, match=r"encoder\.onnx.*delete it"):
        pooled(encoder, "MKV")


def test_a_failed_download_says_what_to_do(tmp_path, cache):
    script = "from foldstore.predictors.esm.encoder import Encoder; Encoder('8m').fingerprint()"
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    run = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | offline, capture_output=True, text=True
    )
    message = run.stderr.splitlines()[-1]
    assert "cannot download facebook/esm2_t6_8M_UR50D" in message
    assert "FOLDSTORE_ESM2" in message


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", None, "has no config.json"),
        ("config.json", b'{"model_type": "bert"}', "does not describe an ESM-2 model"),
        ("model.safetensors", None, "has no model.safetensors"),
        ("model.safetensors", b"<html>", "does not hold ESM-2's weights"),
    ],
)
def test_a_wrong_folder_is_explained(folder, encoder, file, content, message):
    (folder / file).unlink()
    if content:
        (folder / file).write_bytes(content)
    with pytest.raises(FoldstoreError, match=message):
        encoder.fingerprint()


def test_sizes_are_known_without_a_download(cache):
    assert [Encoder(size).width for size in ("8M", "35m", "150M", "650M")] == [
        960,
        1440,
        1920,
        3840,
    ]
    assert not cache.exists()
    with pytest.raises(UsageError, match="8M, 35M, 150M, 650M"):
        Encoder("3B").fingerprint()
