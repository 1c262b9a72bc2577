"""Time the SVM jackknife on 25PDB beside scikit-learn's leave-one-out.

    python benchmarks/jackknife.py

Both get the same standardised features and the parameters that foldstore's tuning chose. It fails
unless every prediction is the same and foldstore takes at most a tenth of the processor time.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.preprocessing import scale
from sklearn.svm import SVC

import foldstore
from foldstore.analysis.svm import Svm

FEATURES = ["ss_cbf11", "ss_position"]
LEAST_RATIO = 10


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def main():
    with tempfile.TemporaryDirectory() as folder:
        db = foldstore.open(Path(folder, "store.duckdb"))
        db.fetch("25pdb")
        run, whole = timed(db.evaluate, "25pdb", "class", recipe="pbf", cv="jackknife")
        values = scale(db.frame("25pdb", FEATURES).filter(like="ss_").to_numpy())
    labels, classes = np.unique(run.rows["label"], return_inverse=True)
    c, gamma = run.chosen[0]["c"], run.chosen[0]["gamma"]
    (ours, _), our_time = timed(Svm(c, gamma).jackknife, values, classes, np.ones(len(classes)))
    theirs, their_time = timed(
        cross_val_predict, SVC(C=c, gamma=gamma), values, classes, cv=LeaveOneOut()
    )
    same = int(((ours == theirs) & (labels[theirs] == run.predictions["predicted"])).sum())
    print(f"C {c:g}, gamma {gamma:g}: accuracy {run.accuracy:.1%}")
    print(f"the same prediction for {same:,} of {len(classes):,} proteins")
    print(
        f"scikit-learn {their_time:.1f} s, foldstore {our_time:.2f} s: {their_time / our_time:.0f}x"
    )
    print(f"the whole run, with features, alignments and tuning: {whole:.1f} s")
    return same < len(classes) or their_time < LEAST_RATIO * our_time


if __name__ == "__main__":
    sys.exit(main())
