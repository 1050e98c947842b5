"""The smallest panel, on planted truths and on noise, and what using it does to the promise."""

import json
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mkl_core as mkl
from mkl_core.cli import main
from mkl_core.presentation import findings
from mkl_core.presentation.plots.panel import curve
from mkl_core.studies.calibration.trial import trial_of
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.dependencies import remembering
from mkl_core.studies.deployment.prediction import fit_predictor, predict_cases
from mkl_core.studies.relevance.panel import panels_tested
from mkl_core.studies.relevance.panel_order import Needed, order_of, shapes_of
from mkl_core.studies.relevance.panel_prices import Prices
from mkl_core.studies.relevance.panel_search import orders_in, panel_order, search_behind
from mkl_core.studies.splits import splits_of
from pages.common import choices
from tests import planted

SETTINGS = mkl.Settings("target")
LOGISTIC, LINE, KNN = (replace(SETTINGS, method=key) for key in ("logistic", "line", "knn"))


def noise(rows, columns, seed=0):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(generator.normal(size=(rows, columns))).add_prefix("x")
    return frame.assign(target=generator.choice(["no", "yes"], rows))


@pytest.mark.simulation
@pytest.mark.parametrize(
    ("frame", "settings", "truth"),
    [
        (planted.classes(600), LOGISTIC, "ab"),
        (planted.classes(1_500, labels=("low", "middle", "high")), LOGISTIC, "ab"),
        (planted.quantity(400), LINE, "ab"),
        (planted.xor(), KNN, "bd"),
    ],
    ids=["two classes", "three classes", "quantity", "only together"],
)
def test_the_planted_columns_are_the_panel(frame, settings, truth):
    study = mkl.panel_study(frame, settings)
    assert (sorted(study.panel), study.verdict) == (list(truth), "enough")
    assert study.row(1)["verdict"] == "worse"
    assert study.finding.startswith("2 of the 5 measurements are enough")
    assert "with 2" in curve(study, study.inefficiency, 2).title
    assert f"lacks what the evidence found needed: “{study.panel[1]}”" in findings.panel.headline(study, 1)


@pytest.mark.parametrize(
    ("frame", "settings"),
    [(planted.classes(150), replace(KNN, repeats=1, class_levels={"yes": 0.8})), (planted.quantity(100), LINE)],
    ids=["classes", "quantity"],
)
@pytest.mark.simulation
def test_every_figure_is_the_one_that_calibration_shows(frame, settings):
    study = panels_tested(frame, replace(settings, panel=["e"]), (3,))
    for size in (3, 5):
        row = study.row(size)
        trial = trial_of(frame, replace(settings, panel=row["measurements"] if size < 5 else ()))
        assert (row[study.inefficiency], row["wrong"]) == (trial.prices.mean(), trial.wrong.mean())
        assert row.get("multiple", row.get("width")) == trial.result.cost(trial.promise)


def test_a_size_that_was_not_tested_gets_no_verdict():
    study = mkl.panel_study(planted.classes(100).join(noise(100, 5).drop(columns="target")), replace(KNN, repeats=1))
    size = min(set(study.sizes) - set(study.trials))
    assert "not tested yet" in findings.panel.headline(study, size)
    assert len(study.members(size)) == size


@pytest.mark.parametrize("kind", ["bent", "category by number", "category and gap"])
def test_the_order_starts_with_what_matters_in_any_shape(kind):
    frame, generator = planted.measurements(500)
    frame["site"], blank = generator.choice(["north", "south", "east"], 500), generator.random(500) < 0.4
    south, frame["c"] = frame["site"] == "south", frame["c"].mask(blank)
    signal, truth = {
        "bent": (frame["b"] * (frame["d"] ** 2 - 1), {"b", "d"}),
        "category by number": (frame["e"] * (3 * south - 1), {"e", "site"}),
        "category and gap": (2.0 * south + 2 * blank, {"c", "site"}),
    }[kind]
    assert set(panel_order(frame.assign(target=signal + generator.normal(size=500)), SETTINGS).names[:2]) == truth


def test_each_needed_set_gives_its_best_or_cheapest_member_before_anything_else():
    frame = planted.quantity(300)
    dataset = dataset_of(frame.assign(c=frame["a"] + 0.5 * frame["c"]), SETTINGS)
    needed, usual = Needed((("a", "c", "d"), ("e",))), dict.fromkeys("abcde", 1.0)
    assert order_of(dataset, np.arange(300), Prices(usual), needed).names[:3] == ("a", "e", "b")
    assert order_of(dataset, np.arange(300), Prices(usual | {"a": 9, "d": 0.1}), needed).names[:3] == ("c", "e", "b")


def test_a_split_chooses_without_its_test_labels():
    frame = noise(200, 6)
    split = splits_of(dataset_of(frame, SETTINGS), 1, 0)[0]
    rigged = frame.copy()
    rigged.loc[split.test, "x0"] = 9.0 * (frame["target"] == "yes").iloc[split.test] - 4.5
    assert panel_order(rigged, SETTINGS).needed.sets == (("x0",),)
    assert orders_in(rigged, SETTINGS, [split]) == orders_in(frame, SETTINGS, [split])


def test_new_prices_leave_the_panel_in_use(monkeypatch):
    made = {"panel": ("a",)}
    monkeypatch.setattr(choices, "made", lambda: made)
    choices.put("prices", {"a": 2})
    assert made["panel"] == ("a",)


def test_a_panel_in_use_says_what_it_lacks_and_outlasts_prices():
    frame = planted.quantity(200)
    with remembering(frame):
        (first, second), settings = panel_order(frame, LINE).names[:2], replace(LINE, methods=["line"])
        priced = replace(settings, panel=[first], prices={first: 100})
        assert search_behind(frame, priced).prices == {}
        assert search_behind(frame, replace(priced, panel=["e"])) is None
        notes = findings.calibration.notes(mkl.calibration_study(frame, priced))
    assert f"The panel lacks what the evidence found needed: “{second}”." in notes
    assert any("chose its own panel" in note for note in notes)


@pytest.mark.simulation
def test_infinite_intervals_settle_nothing():
    study = mkl.panel_study(planted.quantity(60), replace(LINE, confidence_level=0.995))
    assert (study.supported, "enough" in set(study.table["verdict"])) == (False, False)
    assert "nan" not in f"{study.finding}{findings.panel.readable_table(study)}{curve(study, 'width', 2).layout}"


@pytest.mark.simulation
def test_a_rare_class_is_not_served_by_always_guessing_the_common_one():
    frame = planted.measurements(800)[0]
    score = frame["a"] + frame["b"]
    study = mkl.panel_study(frame.assign(target=np.where(score > score.quantile(0.96), "yes", "no")), LOGISTIC)
    assert {"a", "b"} <= set(study.panel)
    assert study.row(1)["verdict"] == "worse"


@pytest.mark.simulation
def test_nothing_predicts_wide_noise_or_the_labels_of_repeated_rows():
    repeated = noise(30, 8).assign(patient=range(30)).loc[np.repeat(range(30), 6)]
    for frame, settings in (
        (noise(60, 40), replace(KNN, repeats=2)),
        (repeated, replace(KNN, repeats=2, group="patient")),
    ):
        study = mkl.panel_study(frame, settings)
        assert (study.panel, study.verdict) == ((), "nothing predicts")
        assert study.finding.startswith("Nothing predicts")


@pytest.mark.simulation
def test_few_rows_are_inconclusive():
    study = mkl.panel_study(planted.classes(50), KNN)
    assert study.verdict == "inconclusive"
    assert study.finding.startswith("Inconclusive")


@pytest.mark.simulation
def test_the_command_buys_the_cheap_stand_in(tmp_path, monkeypatch, capsys):
    frame = planted.quantity(300)
    frame.assign(c=frame["a"] + 0.05 * frame["c"]).to_csv(tmp_path / "table.csv", index=False)
    command = ["kernelscope", "panel", str(tmp_path / "table.csv"), "--target", "target", "--method", "line"]
    command += ["--json", "--price"]
    monkeypatch.setattr(sys, "argv", [*command, "a=50", "--price", "c=2.5"])
    with pytest.raises(SystemExit, match=r"^0$"):
        main()
    result = json.loads(capsys.readouterr().out)
    assert sorted(result["panel"]) == ["b", "c"]
    assert "costing 3.5 instead of 55.5" in result["finding"]
    for wrong, cause in (("a", "NAME=AMOUNT"), ("a=-1", "prices[a]"), ("a=dear", "prices[a]"), ("z=1", "“z”")):
        monkeypatch.setattr(sys, "argv", [*command, wrong])
        with pytest.raises(SystemExit, match=r"^2$"):
            main()
        assert cause in capsys.readouterr().err


def test_the_search_agrees_with_brute_force():
    frame = noise(80, 6).assign(target=lambda table: table["x0"] + 0.5 * table["x3"] + np.cos(np.arange(80)))
    shapes, order = {name: shapes_of(frame[name]) for name in frame.columns[:6]}, []
    y = (frame["target"] - frame["target"].mean()).to_numpy()

    def misfit_and_volume(columns):
        covariance = np.eye(80) + sum(shapes[c] @ shapes[c].T for c in columns) / 20
        return np.array([y @ np.linalg.solve(covariance, y), np.linalg.slogdet(covariance)[1]])

    while len(order) < 6:
        scale = [80 / misfit_and_volume(order)[0], 1]
        order.append(min(set(shapes) - set(order), key=lambda c: misfit_and_volume([*order, c]) @ scale))
    found = order_of(dataset_of(frame, SETTINGS), np.arange(80), Prices(dict.fromkeys(shapes, 1.0)), Needed())
    assert list(found.names) == order


@pytest.mark.parametrize("panel", [("a",), ("b", "site")])
@pytest.mark.parametrize("method", ["blend", "own_blend"])
def test_the_saved_model_asks_only_for_the_panel_and_says_that_it_is_approximate(method, panel, tmp_path):
    frame = planted.messy()
    settings = mkl.Settings("target", mkl.on_pairs(mkl.Linear()), method=method, panel=panel, prices={"a": 2})
    assert mkl.Settings.from_json(settings.to_json()) == settings
    mkl.save(fit_predictor(frame, settings), tmp_path / "model.kscope")
    predictions = predict_cases(mkl.load(tmp_path / "model.kscope"), frame[list(panel)]).at()
    assert len(predictions.table) == len(frame)
    assert any("only approximate" in text for text in findings.prediction.cautions(predictions))


def test_a_mistyped_panel_is_named():
    with pytest.raises(mkl.InputError, match=r"“sight”.*“site”"):
        fit_predictor(planted.messy(), replace(SETTINGS, panel=["sight"]))


@pytest.mark.simulation
def test_calibration_shows_what_choosing_among_noise_costs():
    frame, settings = noise(80, 200), replace(SETTINGS, methods=["blend"], confidence_level=0.9)
    panel = panel_order(frame, settings).names[:8]
    honest = mkl.calibration_study(frame, replace(settings, panel=panel))
    flattered = mkl.calibration_study(frame[[*panel, "target"]], settings)
    assert flattered.chosen.error(0.9) < 0.2 < honest.chosen.error(0.9)
    assert any("only approximate" in note for note in findings.calibration.notes(honest))


@pytest.mark.simulation
def test_an_accuracy_that_guessing_would_match_is_pointed_out():
    frame = noise(600, 3)
    risk = frame["x0"] + np.random.default_rng(1).normal(size=600)

    def said(share):
        labelled = frame.assign(target=np.where(risk > risk.quantile(1 - share), "yes", "no"))
        return " ".join(findings.panel.cautions(mkl.panel_study(labelled, LOGISTIC)))

    assert "always answering “no” would score 94%" in said(0.06)
    assert "always answering" not in said(0.5)
