from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mkl_core as mkl
from mkl_core.data.origin import Origin
from mkl_core.presentation.findings import recalibration as words
from mkl_core.saving.model_file import model_bytes, model_from
from mkl_core.studies.check.recalibration import likely_error, recalibration_study, rows_for
from mkl_core.studies.deployment.prediction import predict_cases
from tests.studies.test_outcomes import rows_for as rows_like

ORIGIN = Origin("y", None, 0.9, ())
OLD_FILES = sorted(Path(__file__).parents[1].glob("fixtures/version-1*/*.kscope"))


def synthetic(n, seed, shift=0.0, gap=2.5, ill=0.5):
    generator = np.random.default_rng(seed)
    sick, sex = generator.random(n) < ill, generator.choice(["f", "m"], n)
    x = generator.normal(size=n) + gap * sick + shift * np.where(sex == "f", 1.5, 0.5)
    return pd.DataFrame({"x": x, "sex": sex, "day": np.arange(n), "y": np.where(sick, "ill", "well")})


def missed(model, frame):
    said = predict_cases(model, frame).at().table["set"]
    return pd.Series([truth not in labels for truth, labels in zip(frame["y"], said, strict=True)])


def reloaded(model):
    return model_from(model_bytes(model), "model")


@pytest.fixture(scope="module")
def model():
    frame = synthetic(300, 0)
    return mkl.CrossConformalClassifier(cv=2, per_class=False).fit(frame[["x"]], frame["y"]).with_origin(ORIGIN)


@pytest.fixture(scope="module")
def by_sex():
    frame = synthetic(240, 0)
    model = mkl.ConformalMKLClassifier(mkl.on_all(mkl.Linear()), per_class=True)
    model.fit(frame[["x"]], frame["y"], subgroups=frame["sex"])
    return model.with_origin(replace(ORIGIN, class_levels=(("ill", 0.95), ("well", 0.8))))


@pytest.mark.simulation
def test_the_promise_returns_and_the_new_site_becomes_the_yardstick(model):
    site, later = synthetic(1500, 1, 2), synthetic(1500, 2, 2)
    new = reloaded(mkl.recalibrate(model, site))
    assert missed(model, later).mean() > 0.2
    assert missed(new, later).mean() == pytest.approx(0.1, abs=0.03)
    verdicts = [mkl.check_model(each, later, "y", order="day").verdict for each in (model, new)]
    assert verdicts == ["do not rely on it", "fine"]
    assert mkl.check_model(new, synthetic(300, 3)).drifted == ["x"]


@pytest.mark.parametrize("options", [{"shift": 2}, {"gap": 0}, {"ill": 0.05}], ids=["shifted", "noise", "rare"])
@pytest.mark.simulation
def test_a_row_left_out_is_missed_exactly_as_often_as_promised_and_is_priced_so(model, options):
    site = synthetic(20, 4, **options)
    sets = np.vstack([mkl.recalibrate(model, site.drop(row)).predict_set(site.loc[[row]], 0.9) for row in range(20)])
    price = recalibration_study(model, site).after
    assert np.where(site["y"] == "ill", ~sets[:, 0], ~sets[:, 1]).sum() == 2
    assert (price.missed, price.referred) == pytest.approx((0.1, np.mean(sets.sum(axis=1) != 1)))


def test_a_site_that_only_reads_higher_costs_few_more_referrals(model):
    sites = [synthetic(500, 1).eval(f"x = x + {shift}") for shift in (0, 2)]
    like, higher = (recalibration_study(model, site) for site in sites)
    assert higher.after.referred < like.after.referred + 0.1
    assert (higher.n_ranked, higher.after.missed) == (400, pytest.approx(0.1))
    assert "as learned from 100 of the rows" in higher.notes[0]


def test_recalibrating_again_replaces_the_first(model):
    first, second = synthetic(60, 1, 2), synthetic(60, 2, -1)
    twice = mkl.recalibrate(reloaded(mkl.recalibrate(model, first)), second)
    np.testing.assert_array_equal(twice.predict_p(first), mkl.recalibrate(model, second).predict_p(first))


@pytest.mark.simulation
def test_each_class_keeps_its_level_in_each_subgroup(by_sex):
    new, later = reloaded(mkl.recalibrate(by_sex, synthetic(3000, 1, 2))), synthetic(4000, 2, 2)
    rates = missed(new, later).groupby([later["y"], later["sex"]]).mean()
    assert rates["ill"].tolist() == pytest.approx([0.05, 0.05], abs=0.03)
    assert rates["well"].tolist() == pytest.approx([0.2, 0.2], abs=0.05)
    assert not mkl.check_model(new, later, "y", order="day").alarm


def test_what_is_dropped_or_too_scarce_is_said(by_sex):
    site = synthetic(200, 1)
    assert "replaces each class's own" in recalibration_study(by_sex, site, confidence_level=0.9).notes[0]
    assert "drawn afresh" in recalibration_study(by_sex, site.replace({"sex": {"f": "woman"}})).notes[0]
    one_class = recalibration_study(by_sex, site[site["y"] == "ill"])
    assert "Too few rows" in one_class.finding
    assert "19 rows in each class and subgroup" in one_class.finding
    assert (reloaded(one_class.model).predict_p(site.replace({"sex": {"f": "other"}}))[:, 1] == 1).all()


@pytest.mark.parametrize("path", OLD_FILES, ids=lambda path: path.stem)
@pytest.mark.simulation
def test_every_old_file_can_be_recalibrated_and_saved(path):
    old = mkl.load(path)
    rows = rows_like(old)
    outcomes = np.resize(old.classes_, len(rows)) if hasattr(old, "classes_") else np.arange(len(rows))
    study = recalibration_study(old, rows.assign(outcome=outcomes), "outcome")
    tables = [predict_cases(each, rows).at().table for each in (study.model, reloaded(study.model))]
    pd.testing.assert_frame_equal(*tables)
    assert words.price_table(study)["Model"].iloc[-1] == "Recalibrated"


def test_a_quantity_is_moved_by_the_sites_offset_and_covered_again():
    x, noise = np.random.default_rng(0).normal(size=(2, 4000))
    rows = pd.DataFrame({"x": x, "day": range(4000), "y": x + np.where(np.arange(4000) < 200, noise, 2 * noise + 3)})
    old = mkl.ConformalMKLRegressor(mkl.on_each(mkl.Linear()), epsilon=0.02).fit(rows[["x"]][:200], rows["y"][:200])
    study, later = recalibration_study(old, rows[200:2000], "y", confidence_level=0.9), rows[2000:]
    new = reloaded(study.model)
    assert later["y"].between(*new.predict_interval(later, 0.9).T).mean() == pytest.approx(0.9, abs=0.03)
    assert study.after.width == pytest.approx(4 * stats.norm.ppf(0.95), rel=0.1)
    assert not mkl.check_model(new, later, "y", order="day").alarm


@pytest.mark.simulation
def test_a_quantity_left_out_is_missed_exactly_as_often_as_promised():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 2)), columns=["x", "y"])
    old = mkl.ConformalMKLRegressor(mkl.on_each(mkl.Linear()), epsilon=0.02).fit(rows[["x"]][20:], rows["y"][20:])
    site = rows[:20] + 2
    ends = [mkl.recalibrate(old, site.drop(row), "y").predict_interval(site.loc[[row]], 0.9) for row in site.index]
    assert site["y"].between(*np.vstack(ends).T).sum() == 18


def test_the_rows_needed_agree_with_a_simulation():
    count = rows_for(0.95, 0.075)
    scores = np.sort(np.random.default_rng(0).random((10_000, count)))
    errors = 1 - scores[:, int(np.ceil(0.95 * (count + 1))) - 1]
    assert likely_error(count, 0.95) == pytest.approx(np.quantile(errors, 0.9), abs=0.002)
    assert likely_error(np.arange(count, 5_000), 0.95).max() <= 0.075 < likely_error(count - 1, 0.95)
    assert f"{count} ranked rows" in mkl.recalibrate.__doc__


def test_training_rows_are_noticed(model):
    assert "Do not rely" in recalibration_study(model, synthetic(300, 0)[:50]).finding
    with pytest.warns(UserWarning, match="50 of these rows match training rows"):
        mkl.recalibrate(model, synthetic(300, 0)[:50])


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda rows: rows.assign(y="dead"), "“dead”, which the model does not know"),
        (lambda rows: rows.drop(columns="x"), "“x”"),
        (lambda rows: rows.drop(columns="y"), "“y”"),
        (lambda rows: rows[:0], "no rows"),
    ],
)
def test_bad_input_gets_a_sentence(model, spoil, said):
    with pytest.raises(mkl.InputError, match=said):
        mkl.recalibrate(model, spoil(synthetic(30, 1)))


@pytest.mark.simulation
def test_luck_is_judged_by_the_rows_ranked_in_each_subgroup(by_sex):
    site, later = synthetic(200, 1), synthetic(1000, 2)
    new = mkl.recalibrate(by_sex, site)
    found, generator, misses = mkl.check_model(new, later, "y").outcomes.by_class[1], np.random.default_rng(0), 0
    for sex in "fm":
        ranked, count = (((rows["sex"] == sex) & (rows["y"] == "well")).sum() for rows in (site, later))
        errors = np.sort(generator.random((40_000, ranked)))[:, (ranked + 1) // 5 - 1]
        misses += generator.binomial(count, errors)
    assert found.critical_misses == pytest.approx(np.quantile(misses, 1 - 0.025 / 4), abs=2)
