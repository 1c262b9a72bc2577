"""`esm2` and `derive ss` in the store. These download the default model."""

import numpy as np
import pytest

from foldstore.errors import FoldstoreError
from foldstore.pipeline import embedding

A, B = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEG", "DEEELKKLAEELKKLAEELKKLLEE"


def test_one_pass_for_each_sequence_stores_the_embedding_and_the_structure(db, write, monkeypatch):
    encode, encoded = embedding._encode, []

    def counting(encoder, threads, task):
        encoded.append(task[1])
        return encode(encoder, threads, task)

    monkeypatch.setattr(embedding, "_encode", counting)
    db.load(write("one.fa", f">a\n{A}\n>twin\n{A}\n>b\n{B}\n"), dataset="one")
    db.load(write("two.fa", f">other\n{A}\n"), dataset="two")
    frame = db.frame("one", "esm2")
    with pytest.raises(FoldstoreError, match="foldstore derive ss --dataset one"):
        db.materialize("one", "ss_content")
    assert [db.derive("ss", name).covered for name in ("one", "two")] == [3, 1]
    assert sorted(encoded) == sorted([A, B])
    assert np.array_equal(db.frame("two", "esm2").loc["other"], frame.loc["twin"])
    predicted = db.frame("one", "ss_content,rsa_mean,torsion_mean")
    assert predicted.ss_content_h["b"] > 0.7 > predicted.ss_content_h["a"]
    assert predicted.notna().all(axis=None)
    assert not db.sql("from secondary_structure").observed.any()
    assert db.check() == []
