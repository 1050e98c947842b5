import doctest

import numpy as np
import pandas as pd
import pytest

import mkl_core as mkl
from mkl_core.models.sparse_path import SparsePath
from mkl_core.models.splits import random_part
from tests import planted


def test_radius_with_concave_points_leads_the_wdbc_mean_pairs(wdbc):
    kernels = mkl.on_pairs(mkl.Linear(), columns=wdbc.columns[:10])
    weights = mkl.SparseMKLClassifier(kernels, epsilon=0.05).fit(wdbc.iloc[:, :30], wdbc["diagnosis"]).weights_
    assert len(weights) == 45
    assert weights.idxmax() == "Linear: mean radius + mean concave points"


@pytest.mark.simulation
@pytest.mark.parametrize("penalty", ["lasso", "double", "elastic"])
def test_cross_validation_finds_the_planted_line_and_curve(penalty):
    weights = mkl.SparseMKLRegressor(penalty=penalty).fit(*planted.split(planted.quantity(300))).weights_
    assert weights.filter(regex=": [ab]$").sum() > 0.9
    assert weights["Gaussian: b"] > 0.2


def test_epsilon_does_not_depend_on_the_targets_unit():
    X, y = planted.split(planted.quantity())
    metres, microns = (mkl.SparseMKLRegressor(epsilon=0.05).fit(X, target) for target in (y, 1e6 * y + 3))
    np.testing.assert_allclose(metres.weights_, microns.weights_, atol=1e-6)
    np.testing.assert_allclose(1e6 * metres.predict(X) + 3, microns.predict(X), rtol=1e-6)


def test_under_the_double_penalty_the_weight_is_the_share_of_the_prediction():
    X, y = planted.split(planted.quantity())
    model = mkl.SparseMKLRegressor(epsilon=0.3, penalty="double")
    path, rows = model.path(X, y, [0.3]), model.task(X, y).rows
    sizes = np.array([np.linalg.norm(path.component(0, kernel, rows)) for kernel in range(10)])
    np.testing.assert_allclose(model.fit(X, y).weights_, sizes / sizes.sum(), atol=1e-7)


def test_a_text_source_wins_when_the_words_carry_the_label():
    X, y = planted.split(planted.classes(100))
    X = X[["c", "d"]].assign(note=np.where(y == "yes", "severe chest pain", "routine visit, no pain"))
    kernels = mkl.on_each(mkl.Linear()) + mkl.on_each(mkl.Text(), columns=["note"])
    model = mkl.SparseMKLClassifier(kernels).fit(X, y)
    assert model.weights_.to_dict() == {"Linear: c": 0, "Linear: d": 0, "Text: note": 1}
    assert list(model.predict(X[:2].assign(note=["a severe, unheard-of ache", "routine"]))) == ["yes", "no"]


def test_a_kernel_matrix_acts_as_the_kernel_that_made_it():
    X, y = planted.split(planted.classes(60))
    ids = pd.Index(np.arange(60) + 100)
    matrix = pd.DataFrame(mkl.Gaussian(3.0)(X.to_numpy(), X.to_numpy()), index=ids, columns=ids).sample(
        frac=1, random_state=0
    )
    direct = mkl.SparseMKLClassifier(mkl.on_all(mkl.Gaussian(3.0)), epsilon=0.02, standardize=False).fit(X[:50], y[:50])
    by_id, table = (
        mkl.SparseMKLClassifier(mkl.on_each(mkl.Precomputed(matrix), columns=["id"]), epsilon=0.02),
        ids.to_frame(name="id"),
    )
    np.testing.assert_allclose(
        by_id.fit(table[:50], y[:50]).decision_function(table[50:]), direct.decision_function(X[50:]), atol=1e-6
    )
    with pytest.raises(mkl.InputError, match="lacks 1 id of column “id”: “7”"):
        by_id.predict(pd.DataFrame({"id": [7]}))


@pytest.mark.simulation
def test_on_mfeat_a_noise_source_gets_no_weight(public_data):
    X, y = planted.split(pd.read_csv(public_data / "tables" / "mfeat.csv").sample(frac=1, random_state=0))
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(len(X), 50)), index=X.index).add_prefix("noise_")
    X = pd.concat([X, noise], axis=1)
    sources = mkl.data.sources.suggest_sources(list(X))
    assert len(sources) == 7
    model = mkl.SparseMKLClassifier(mkl.on_sources(mkl.Gaussian(), sources=sources)).fit(X[:500], y[:500])
    assert model.weights_["Gaussian: noise"] == 0
    assert model.score(X[500:], y[500:]) > 0.95


@pytest.mark.simulation
def test_a_big_table_gets_low_rank_factors_and_says_so():
    X, y = planted.split(planted.quantity(4_000))
    model = mkl.SparseMKLRegressor(mkl.on_all(mkl.Gaussian()), epsilon=0.003).fit(X[:3_000], y[:3_000])
    assert "low-rank" in model.notes_[0]
    assert model.score(X[3_000:], y[3_000:]) > 0.85


def test_work_past_the_memory_budget_is_refused_with_what_to_reduce(monkeypatch):
    monkeypatch.setenv("KERNELSCOPE_MEMORY_GB", "0.001")
    with pytest.raises(mkl.InputError, match=r"would need about .* GB .* 0.001 GB are allowed. Use fewer columns"):
        mkl.SparseMKLClassifier(mkl.on_pairs(mkl.Gaussian())).fit(*planted.split(planted.classes(2_000)))


ESTIMATORS = [mkl.SparseMKLClassifier, mkl.SparseMKLRegressor, mkl.ConformalMKLRegressor]


@pytest.mark.parametrize("documented", [*ESTIMATORS, SparsePath])
def test_the_example_in_the_help_runs(documented):
    example = doctest.DocTestParser().get_doctest(documented.__doc__, {}, documented.__name__, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted
    assert not failed


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_the_help_lists_every_parameter_and_fitted_attribute(estimator):
    X, y = planted.split(planted.quantity(40))
    model = estimator(epsilon=0.1).fit(X, (y > 50).astype(int))
    entries = [line.split(" : ")[0].strip() for line in estimator.__doc__.splitlines() if " : " in line]
    assert {name for name in vars(model) if name[0] != "_"} <= set(", ".join(entries).split(", "))


@pytest.mark.parametrize("rows", [12, 57, 60, 200])
def test_interval_widths_are_mapies(rows):
    from mapie.regression import SplitConformalRegressor

    X, y = planted.split(planted.quantity(rows))
    model = mkl.ConformalMKLRegressor(mkl.on_each(mkl.Linear()), epsilon=0.05, penalty="elastic", l1_ratio=0.3).fit(
        X, y
    )
    held_out = random_part(rows, 1 / 3, 0)
    assert model.estimator_.l1_ratio == 0.3
    for level in (0.5, 0.7, 0.8, 0.9, 0.95, 0.99):
        ours = model.predict_interval(X, level)
        if held_out.sum() + 1 < round(1 / (1 - level), 6):
            assert np.isinf(ours).all()
            continue
        peer = SplitConformalRegressor(model.estimator_, confidence_level=level, prefit=True)
        theirs = peer.conformalize(X[held_out], y[held_out]).predict_interval(X, allow_infinite_bounds=True)[1]
        np.testing.assert_allclose(ours, theirs[:, :, 0], rtol=1e-12)
