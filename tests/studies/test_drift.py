from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import hypergeom

import mkl_core as mkl
from mkl_core.conformal.out_of_fold import out_of_fold_estimates, out_of_fold_p_values
from mkl_core.presentation import findings
from mkl_core.presentation.plots import drift as plots
from mkl_core.studies.check import drift_tests
from mkl_core.studies.check.drift_columns import of_categories, of_numbers, of_text
from mkl_core.studies.deployment.prediction import fit_predictor
from tests.saving import models


def patients(n_rows, seed):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "glucose": generator.normal(120, 25, n_rows),
            "age": generator.normal(50, 10, n_rows).round(),
            "dose": np.ones(n_rows),
            "ward": generator.choice(["north", "south"], n_rows),
        }
    )
    return frame, np.where(frame["glucose"] + generator.normal(0, 15, n_rows) > 125, "ill", "well")


def quick(X, y, **options):
    return mkl.CrossConformalClassifier(cv=2).fit(X, y, **options)


@pytest.fixture(scope="module")
def model():
    return quick(*patients(300, 0))


@pytest.fixture(scope="module")
def later():
    return patients(200, 1)[0]


def test_like_rows_are_fine(model, later):
    check = mkl.check_model(model, later)
    assert (check.verdict, check.alarm, check.drifted, check.outcomes) == ("fine", False, [], None)
    assert set(check.table["column"]) == set(later)
    assert findings.check.batch_warning(check.drift) == []
    assert any("mix of answers is not checked" in note for note in findings.check.notes(check))


def test_a_wrong_unit_is_named_with_its_ratio(model, later):
    whole = mkl.check_model(model, later.assign(glucose=later["glucose"] / 18))
    assert whole.finding == "Do not rely on it. “glucose” is 18 times lower than in training: check its unit."
    check = mkl.check_model(model, later.assign(glucose=later["glucose"] / 18)[:30])
    assert (check.verdict, check.drifted) == ("do not rely on it", ["glucose"])
    assert check.table["ratio"][0] == pytest.approx(1 / 18, rel=0.1)
    assert "times lower than in training: check its unit" in check.finding


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda X: X.assign(age=X["age"] + 60), "standard deviations higher|far outside"),
        (
            lambda X: X.assign(age=np.r_[[-900] * 10, [X["age"].min() - 15] * 50, [50] * 140]),
            "30% of its values out",
        ),
        (lambda X: X.assign(age=X["age"] - 7), "standard deviations lower"),
        (lambda X: X.assign(age=50 + (X["age"] - 50) / 4), "spread differently"),
        (lambda X: X.assign(age=X["age"].mask(X.index < 60)), "blank in 30% of the rows, against 0%"),
        (lambda X: X.assign(age=np.nan), "blank in 100%"),
        (lambda X: X.assign(age=0), "is 0 in every row"),
        (lambda X: X.assign(dose=2), "was always 1 in training"),
        (lambda X: X.assign(ward=X["ward"].mask(X.index < 50, "east")), "never saw in 25% of the rows .“east”"),
        (lambda X: X.assign(ward="north"), "of the rows that give it"),
        (lambda X: X.assign(ward=None), "blank in 100%"),
    ],
)
def test_each_kind_of_shift_gets_its_own_sentence_and_chart(model, later, change, said):
    changed = change(later)
    check = mkl.check_model(model, changed)
    assert check.drifted == [name for name in later if not later[name].equals(changed[name])]
    assert pd.Series([check.finding]).str.contains(said)[0], check.finding
    assert "unit" not in check.finding
    chart = plots.column(check.drift, check.drifted[0])
    assert chart.title in check.finding
    assert [trace["name"] for trace in chart.traces] == ["Training", "New rows"]
    assert plots.overview(check.drift).title.startswith("1 of 4 columns has shifted")


def test_one_row_cannot_tell_and_says_so(model, later):
    check = mkl.check_model(model, later[:1].assign(glucose=9_000))
    assert "1 row can show only a gross one" in check.finding
    assert any("too few rows to be sure" in note for note in findings.check.notes(check))


def test_bad_input_gets_a_sentence(model, later):
    with pytest.raises(mkl.InputError, match="no rows"):
        mkl.check_model(model, later[:0])
    with pytest.raises(mkl.InputError, match=r"lack 1 column.*age"):
        mkl.check_model(model, later.drop(columns="age"))
    with pytest.raises(mkl.InputError, match="keeps no training rows"):
        mkl.check_model(mkl.load(models.FIXTURES / "version-1" / "sparse.kscope"), later)


def test_a_date_or_running_number_that_moves_on_is_explained():
    X, y = patients(400, 2)
    X = X.assign(number=np.arange(400), day=pd.date_range("2020-01-01", periods=400))
    check = mkl.check_model(quick(X[:300], y[:300]), X[300:])
    assert check.verdict == "fine"
    assert set(check.table.query("status == 'moves on'")["column"]) == {"number", "day"}
    assert sum("has moved on since training" in note for note in findings.check.notes(check)) == 2


def test_a_change_in_the_length_of_text_shows():
    old, new = (np.array([" ".join("w" * (least + row % 5)) for row in range(60)], dtype=object) for least in (3, 30))
    assert of_text("note", old, new, 1).p_value < 1e-9
    assert of_text("note", old, old, 1).p_value == 1


def test_the_bound_on_a_tail_is_above_the_exact_one_and_near_it():
    for n_old, n_new, old, new in [
        (300, 30, 5, 6),
        (50, 10_000, 1, 2_000),
        (2_500, 100_000, 250, 12_500),
        (40, 1, 0, 1),
    ]:
        exact = 2 * hypergeom.sf(new - 1, n_old + n_new, old + new, n_new)
        found = drift_tests.in_shares(np.array([old]), n_old, np.array([new]), n_new).p_value
        assert exact * (1 - 1e-6) <= found <= 1.2 * exact


@pytest.mark.parametrize("values", [np.arange(14.0), np.repeat([0.0, 1, 2], [9, 3, 2])])
def test_p_values_are_valid_over_every_way_to_part_the_rows(values):
    parts = (list(chosen) for chosen in combinations(range(14), 3))
    p = np.array([drift_tests.in_numbers(np.delete(values, new), values[new]).p_value for new in parts])
    assert all((p <= level).mean() <= level for level in p)


@pytest.mark.simulation
@pytest.mark.parametrize(("n_old", "n_new"), [(30, 10_000), (300, 30), (2_500, 5)])
def test_false_alarms_are_held_for_ties_tails_and_many_categories(n_old, n_new):
    generator, p = np.random.default_rng(0), []
    for _ in range(100):
        size = n_old + n_new
        for values in (generator.standard_cauchy(size), generator.poisson(0.05, size).astype(float)):
            p.append(of_numbers("x", values[:n_old], values[n_old:], np.zeros(n_new, dtype=bool), 1).p_value)
        words = generator.zipf(1.5, size).astype(str).astype(object)
        p.append(of_categories("x", words[:n_old], words[n_old:], list(words[:n_old]), 1).p_value)
    assert np.mean(np.array(p) <= 0.05) <= 0.05


@pytest.mark.simulation
def test_a_tiny_shift_in_a_big_batch_is_mentioned_and_fine():
    later = patients(20_000, 1)[0]
    check = mkl.check_model(quick(*patients(2_500, 0)), later.assign(glucose=later["glucose"] + 3))
    assert check.verdict == "fine"
    assert "“glucose”, but by too little" in check.finding


@pytest.mark.simulation
def test_rows_in_groups_do_not_cry_wolf_and_a_unit_still_shows():
    def visits(count, seed):
        X, y = patients(count, seed)
        noise = np.random.default_rng(seed).normal(size=15 * count)
        return X.loc[X.index.repeat(15)].assign(glucose=lambda X: X["glucose"] + noise), y.repeat(15)

    alarms = []
    for seed in range(20):
        (X, y), later = visits(30, seed), visits(10, 100 + seed)[0]
        grouped = quick(X, y, groups=X.index)
        alarms.append([mkl.check_model(model, later).alarm for model in (grouped, quick(X, y))])
    with_groups, without = np.sum(alarms, axis=0)
    assert with_groups <= 1 < 15 <= without
    assert mkl.check_model(grouped, later.assign(glucose=later["glucose"] / 18)).drifted == ["glucose"]


@pytest.mark.simulation
def test_only_used_columns_raise_the_alarm(later):
    X, y = patients(200, 0)
    wrong = later.assign(age=later["age"] * 12)
    panel = fit_predictor(X.assign(y=y), mkl.Settings(target="y", panel=("glucose",), method="logistic"))
    assert list(mkl.check_model(panel, wrong).table["column"]) == ["glucose"]
    sparse = mkl.CrossConformalClassifier(mkl.SparseMKLClassifier(epsilon=0.2), cv=2).fit(X[["glucose", "age"]], y)
    assert sparse.used_columns_ == ["glucose"]
    check = mkl.check_model(sparse, wrong)
    assert (check.verdict, check.table["status"][0]) == ("fine", "shifted, not used")
    assert list(mkl.check_model(sparse, later[["glucose"]]).table["column"]) == ["glucose"]


@pytest.mark.simulation
def test_the_yardstick_for_answers_has_not_seen_the_labels():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(150, 20))
    y = X[:, 0] + generator.normal(size=150)
    classifier, regressor = mkl.ConformalMKLClassifier().fit(X, y > 0), mkl.ConformalBlendRegressor().fit(X, y)
    right = [(p.argmax(axis=1) == (y > 0)).mean() for p in (out_of_fold_p_values(classifier), classifier.predict_p(X))]
    assert 0.6 < right[0] < right[1]
    assert 0.5 < np.corrcoef(out_of_fold_estimates(regressor), y)[0, 1] < np.corrcoef(regressor.predict(X), y)[0, 1]


@pytest.mark.simulation
def test_a_model_of_pure_noise_has_no_yardstick_for_answers(later):
    X, noise = patients(200, 0)[0], np.random.default_rng(5).normal(size=200)
    for model in (mkl.ConformalMKLClassifier().fit(X, noise > 0), mkl.ConformalBlendRegressor().fit(X, noise)):
        check = mkl.check_model(model, later)
        assert (check.verdict, check.drift.mix) == ("fine", None)


@pytest.mark.simulation
def test_a_change_in_the_mix_of_answers_shows(later):
    X, y = patients(200, 0)
    for model in (
        mkl.ConformalMKLClassifier().fit(X, y),
        mkl.ConformalBlendRegressor().fit(X, X["glucose"] + X["age"]),
    ):
        assert not mkl.check_model(model, later).alarm
        check = mkl.check_model(model, later.assign(glucose=later["glucose"] + 30))
        assert plots.answers(check.drift.mix).title in check.finding
        assert "The mix of answers has changed" in check.finding


@pytest.mark.simulation
@pytest.mark.parametrize("name", ["blend", "cross", "intervals", "joint_blend", "knn", "split_blend"])
def test_a_version_1_model_is_checked(name):
    model = mkl.load(models.FIXTURES / "version-1" / f"{name}.kscope")
    own = mkl.check_model(model, models.X)
    assert (own.drift.severity, own.seen.spoil) == (0, True)
    check = mkl.check_model(model, models.X.assign(a=models.X["a"] * 1000))
    assert (check.verdict, check.drifted) == ("do not rely on it", ["a"])
