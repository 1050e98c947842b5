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
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.deployment.prediction import fit_predictor, predict_cases
from mkl_core.studies.relevance.panel_search import Candidates
from tests import planted

SETTINGS = mkl.Settings("target")


def noise(rows, columns, seed=0):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(generator.normal(size=(rows, columns))).add_prefix("x")
    return frame.assign(target=generator.choice(["no", "yes"], rows))


@pytest.mark.simulation
@pytest.mark.parametrize(
    ("frame", "truth"),
    [
        (planted.classes(400), "ab"),
        (planted.classes(1_500, labels=("low", "middle", "high")), "ab"),
        (planted.quantity(400), "ab"),
        (planted.xor(), "bd"),
    ],
    ids=["two classes", "three classes", "quantity", "only together"],
)
def test_the_planted_columns_are_the_panel(frame, truth):
    study = mkl.panel_study(frame, SETTINGS)
    assert (sorted(study.panel), study.verdict) == (list(truth), "enough")
    assert study.table["size"].tolist() == [1, 2, 3, 4, 5]
    assert study.row(1)["verdict"] == "worse"
    assert study.finding.startswith("2 of the 5 measurements are enough")
    assert "with 2" in curve(study, study.inefficiency, 2).title


@pytest.mark.simulation
def test_a_category_and_a_gap_can_be_what_matters():
    frame, generator = planted.measurements(300)
    frame["site"], blank = generator.choice(["north", "south", "east"], 300), generator.random(300) < 0.4
    frame.loc[blank, "c"] = np.nan
    frame["target"] = 2.0 * (frame["site"] == "south") + 2 * blank + 0.5 * generator.normal(size=300)
    assert sorted(mkl.panel_study(frame, SETTINGS).panel) == ["c", "site"]


@pytest.mark.simulation
def test_a_rare_class_is_not_served_by_always_guessing_the_common_one():
    frame = planted.measurements(800)[0]
    score = frame["a"] + frame["b"]
    study = mkl.panel_study(frame.assign(target=np.where(score > score.quantile(0.96), "yes", "no")), SETTINGS)
    assert {"a", "b"} <= set(study.panel)
    assert study.row(1)["verdict"] == "worse"


@pytest.mark.simulation
def test_nothing_predicts_wide_noise_or_the_labels_of_repeated_rows():
    repeated = noise(30, 8).assign(patient=range(30)).loc[np.repeat(range(30), 6)]
    for frame, settings in ((noise(60, 100), SETTINGS), (repeated, replace(SETTINGS, group="patient"))):
        study = mkl.panel_study(frame, settings)
        assert (study.panel, study.verdict) == ((), "nothing predicts")
        assert study.finding.startswith("Nothing predicts")


@pytest.mark.simulation
def test_few_rows_are_inconclusive():
    study = mkl.panel_study(planted.classes(50), SETTINGS)
    assert study.verdict == "inconclusive"
    assert study.finding.startswith("Inconclusive")


@pytest.mark.simulation
def test_the_command_buys_the_cheap_stand_in(tmp_path, monkeypatch, capsys):
    frame = planted.quantity(300)
    frame.assign(c=frame["a"] + 0.05 * frame["c"]).to_csv(tmp_path / "table.csv", index=False)
    command = ["kernelscope", "panel", str(tmp_path / "table.csv"), "--target", "target", "--json", "--price"]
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
    candidates, order = Candidates.of(dataset_of(frame, SETTINGS), SETTINGS), []
    y = candidates.targets[:, 0] - candidates.targets.mean()

    def misfit_and_volume(columns):
        covariance = np.eye(80) + sum(candidates.shapes[c] @ candidates.shapes[c].T for c in columns) / 20
        return np.array([y @ np.linalg.solve(covariance, y), np.linalg.slogdet(covariance)[1]])

    while len(order) < 6:
        scale = [80 / misfit_and_volume(order)[0], 1]
        order.append(min(set(range(6)) - set(order), key=lambda c: misfit_and_volume([*order, c]) @ scale))
    assert candidates.order() == order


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
    frame, settings = noise(80, 300), replace(SETTINGS, methods=["blend"], confidence_level=0.9)
    candidates = Candidates.of(dataset_of(frame, settings), settings)
    panel = [candidates.names[column] for column in candidates.order()[:8]]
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
        return " ".join(findings.panel.cautions(mkl.panel_study(labelled, SETTINGS)))

    assert "always answering “no” would score 94%" in said(0.06)
    assert "always answering" not in said(0.5)
