"""The blend picks columns by the labels. On wide noise, any leak through that choice breaks the promise."""

from functools import partial

import numpy as np
import pytest

import mkl_core as mkl
from mkl_core.conformal.blend.split import SplitBlend
from mkl_core.conformal.calibration_set import calibration_rows
from mkl_core.ensemble.committee import Committee

pytestmark = pytest.mark.simulation

BLEND = partial(mkl.ConformalMKLClassifier, per_class=False)
ROWS, COLUMNS = 39, 300
REGIMES = {"joint": None, "part": "preparation.JOINT_BELOW", "split": "blend.classifier.BLEND_EXACT_ROWS"}


def true_p_values(regime, monkeypatch):
    """Each ranked row trades places with the new one in turn. Without a leak, their p-values are exactly ranks."""
    X, y = np.random.default_rng(0).normal(size=(ROWS + 1, COLUMNS)), np.arange(ROWS + 1) % 2
    if REGIMES[regime]:
        monkeypatch.setattr(f"mkl_core.conformal.{REGIMES[regime]}", 10)
    blend = BLEND().fit(X[:-1], y[:-1])._blend
    assert isinstance(blend, SplitBlend) == (regime == "split")
    in_calibration = calibration_rows(y[:-1], None, False, 0) if regime == "split" else blend.in_calibration
    assert in_calibration.all() == (regime == "joint")
    p = []
    for row in [*np.flatnonzero(in_calibration), ROWS]:
        order = np.arange(ROWS + 1)
        order[[row, ROWS]] = ROWS, row
        p.append(BLEND().fit(X[order[:-1]], y[order[:-1]]).predict_p(X[[row]])[0, y[row]])
    return np.array(p)


def choose_columns_without_the_new_row(monkeypatch):
    """The tempting shortcut: the training rows then fit the chosen columns better than a new row can."""

    def scales_with(committee, new, candidates):
        return np.tile(committee.scales(), (len(new), len(candidates), 1))

    monkeypatch.setattr(Committee, "scales_with", scales_with)


def learn_from_the_calibration_rows(monkeypatch):
    honest = SplitBlend.fit

    def fit(spec, rows, codes, n_classes, held_out, in_calibration, *rest):
        twice, copies = np.append(np.arange(ROWS), np.flatnonzero(held_out)), np.arange(ROWS + held_out.sum()) >= ROWS
        return honest(spec, rows[twice], codes[twice], n_classes, copies, copies, *rest)

    monkeypatch.setattr(SplitBlend, "fit", fit)


@pytest.mark.parametrize("regime", REGIMES)
def test_on_wide_noise_the_true_labels_p_values_are_exact_ranks(regime, monkeypatch):
    p = true_p_values(regime, monkeypatch)
    np.testing.assert_allclose(p, (p <= p[:, None]).mean(axis=1))  # tied rows share the highest of their ranks
    assert p.min() < 1 if regime == "split" else len(set(p)) == len(p)  # that blend may learn nothing from noise


@pytest.mark.parametrize("regime", REGIMES)
def test_a_leaky_blend_makes_too_many_errors_there(regime, monkeypatch):
    (learn_from_the_calibration_rows if regime == "split" else choose_columns_without_the_new_row)(monkeypatch)
    assert (true_p_values(regime, monkeypatch) <= 0.2).mean() > 0.3
