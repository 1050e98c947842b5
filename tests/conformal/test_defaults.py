"""With no option given, each class keeps its promise, and a risk's range allows for refitting."""

import numpy as np
import pandas as pd
import pytest

import mkl_core as mkl
from benchmarks import defaults, risk
from mkl_core.conformal.calibration_set import calibration_rows, preparing_rows, row_weights


@pytest.mark.simulation
@pytest.mark.parametrize("name", defaults.TABLES)
def test_a_study_keeps_the_promise_in_each_class(name):
    size = 25 if name == "A class of 2%" else 100
    found = np.array([defaults.one_table(name, seed, size, 15, 0.8) for seed in range(10)])
    for errors, promised in zip(found.T[:2], found.T[2:4], strict=True):
        assert 0 < errors.mean() < promised.mean() + 3 * errors.std(ddof=1) / np.sqrt(len(errors))
    assert found[:, 4].mean() < 0.6


@pytest.mark.simulation
@pytest.mark.parametrize("table", [defaults.doubled_rows, defaults.oversampled_class])
def test_a_python_fit_keeps_the_promise_on_copies_only_if_it_finds_them(table):
    missed = {True: [], False: []}
    for seed in range(6):
        frame = table(generator := np.random.default_rng(seed), 110)
        ill = defaults.cases(generator, np.ones(30))
        for find, errors in missed.items():
            model = mkl.ConformalMKLClassifier(find_groups=find).fit(frame.drop(columns="status"), frame["status"])
            errors.append(1 - model.predict_set(ill, 0.9)[:, 1].mean())
    assert np.mean(missed[True]) < 0.18 < 0.3 < np.mean(missed[False])


@pytest.mark.parametrize("per_class", [False, True])
def test_calibration_rows_are_a_quarter_and_a_rare_class_gives_more_if_it_has_its_own_promise(per_class):
    codes = np.repeat([0, 1, 2], [2_000, 40, 24])
    counts = np.array([np.bincount(codes[calibration_rows(codes, None, per_class, seed)]) for seed in range(20)])
    assert (counts == [500, 20, 16]).all() if per_class else (counts.sum(axis=1) == 516).all()


def test_a_rare_class_gives_no_row_that_its_level_needs_to_the_preparation():
    codes = np.repeat([0, 1, 2], [400, 21, 12])
    assert np.bincount(codes[~preparing_rows(codes, None, True, 0)]).tolist() == [300, 19, 12]


def test_copies_are_worth_one_row_and_a_mixed_site_all_of_its_own():
    groups = np.arange(120) // 4
    np.testing.assert_allclose(row_weights(groups % 2, groups), 1 / 4)
    np.testing.assert_allclose(row_weights(np.arange(120) % 2, groups), 1)


@pytest.mark.simulation
@pytest.mark.parametrize(("rows", "widest"), [(300, 0.45), (1_600, 0.25)])
def test_ranges_from_other_seeds_and_other_rows_overlap_and_still_say_something(rows, widest):
    X, y, truth = risk.synthetic("Linear", 2 * rows + 200, 0)
    first, reseeded, other = (
        mkl.ConformalMKLClassifier(random_state=seed).fit(X[part], y[part]).predict_proba_range(X[-200:])[:, 1]
        for seed, part in [(0, slice(rows)), (1, slice(rows)), (0, slice(rows, 2 * rows))]
    )
    assert min(risk.overlap(first, reseeded), risk.overlap(first, other)) >= 95
    assert np.median(np.diff(first)) < widest
    assert np.mean((first[:, 0] <= truth[-200:, 1]) & (truth[-200:, 1] <= first[:, 1])) > 0.8


def test_copies_do_not_narrow_a_range():
    frame = defaults.doubled_rows(np.random.default_rng(0), 120)
    X, y, new = frame.drop(columns="status"), frame["status"], pd.DataFrame(np.eye(8)).add_prefix("lab_")
    once, twice = (
        np.diff(mkl.ConformalMKLClassifier().fit(X[:rows], y[:rows]).predict_proba_range(new)).mean()
        for rows in (120, 240)
    )
    assert twice > 0.85 * once
