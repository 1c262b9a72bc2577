import numpy as np
import pytest
from sklearn.svm import SVC

from foldstore.analysis.kernels import gaussian
from foldstore.analysis.unlearning import left_out_decisions


@pytest.mark.parametrize(
    ("columns", "c", "gamma", "places"),
    [(1, 1.0, 1.0, 9), (2, 16.0, 0.5, 0), (2, 0.02, 0.1, 9), (12, 1.0, 0.1, 9)],
    ids=["one column", "many equal rows", "no free row", "many free rows"],
)
def test_decisions_are_those_of_fitting_again(columns, c, gamma, places):
    signs = np.repeat([1.0, -1.0], [45, 35])
    values = (np.random.default_rng(0).normal(size=(80, columns)) + signs[:, None] / 3).round(
        places
    )
    kernel, rows = gaussian(values, values, gamma), np.arange(80)
    expected = []
    for left in rows:
        rest = np.delete(rows, left)
        machine = SVC(C=c, kernel="precomputed", tol=1e-7).fit(kernel[rest][:, rest], signs[rest])
        expected.append(machine.decision_function(kernel[[left]][:, rest])[0])
    assert left_out_decisions(kernel, rows, signs, np.full(80, c)) == pytest.approx(
        expected, abs=0.01
    )
