"""Rows that lack a whole source. Every table is synthetic."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist
from typer.testing import CliRunner

import mkl_core as mkl
from mkl_core.cli.commands import app
from mkl_core.conformal.blend import classifier
from mkl_core.conformal.quantity import regressor
from mkl_core.ensemble.stacking import outputs_of
from mkl_core.kernels.lacking import only
from mkl_core.kernels.prepared import prepare
from mkl_core.presentation import findings
from mkl_core.studies.calibration.for_whom import subgroup_study
from mkl_core.studies.check.drift import check_drift
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.deployment.cases import case_card, first_split_study
from mkl_core.studies.deployment.prediction import NEW_PATTERN, fit_predictor, predict_cases
from mkl_core.studies.presence import telling_presence

SOURCES = {name: [f"{name}{j}" for j in range(4)] for name in "abc"}
KERNELS = mkl.on_sources(mkl.Gaussian(), sources=SOURCES)


def cohort(count, seed=0, lacking=0.4):
    """Sources a and b tell the class equally well, and c is noise. Some rows lack b."""
    generator = np.random.default_rng(seed)
    y = np.arange(count) % 2
    X = pd.DataFrame(generator.normal(size=(count, 12)), columns=[name for own in SOURCES.values() for name in own])
    X[["a0", "a1", "b0", "b1"]] += 1.3 * y[:, None]
    X.loc[generator.random(count) < lacking, SOURCES["b"]] = np.nan
    return X, y


def centred_gaussian(points):
    points = (points - points.mean(axis=0)) / points.std(axis=0)
    gram = np.exp(-cdist(points, points, "sqeuclidean") / np.median(pdist(points, "sqeuclidean")))
    gram = gram - gram.mean(axis=0) - gram.mean(axis=1)[:, None] + gram.mean()
    return gram / gram.diagonal().mean()


def test_a_kernel_is_that_of_the_rows_that_have_its_source_and_zero_elsewhere():
    X, y = cohort(60)
    have, kernels = X["b0"].notna().to_numpy(), mkl.on_sources(mkl.Gaussian(), sources={"b": SOURCES["b"]})
    expected = np.zeros((60, 60))
    expected[np.ix_(have, have)] = centred_gaussian(X.loc[have, SOURCES["b"]].to_numpy())
    task = mkl.SparseMKLClassifier(kernels).task(X, y)
    factored, design = task.design()
    assert design.basis.T @ design.basis == pytest.approx(expected, abs=1e-4)
    assert factored.basis(task.rows) == pytest.approx(design.basis, abs=1e-6)
    metric = mkl.MarginMKLClassifier(kernels, lam=0).fit(X, y).metric_
    views = metric.views(task.rows)
    squared = expected.diagonal() + expected.diagonal()[:, None] - 2 * expected
    assert (metric.distances(views, views) * have.mean()) ** 2 == pytest.approx(squared, abs=1e-8)
    fitted = mkl.ConformalMKLClassifier(kernels).fit(X, y)._blend._committee.fitted
    term = fitted.members[0]
    assert prepare(term.kernel, term.view(fitted.coded(task.rows)))[1] == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("kernel", [mkl.Linear(), mkl.Gaussian(), mkl.Sigmoid()])
def test_a_kernel_that_no_row_has_is_nothing(kernel):
    prepared, values = prepare(kernel, only(np.eye(3), np.zeros(3, dtype=bool)))
    assert not values.any()
    assert not prepared.against_anchors(np.eye(3))[0].any()


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("kernel", [mkl.Linear(), mkl.Gaussian()])
def test_a_sparse_fit_is_that_on_the_rows_that_have_the_source(kernel, standardize):
    X, y = cohort(80)
    X["b3"] = np.where(X["b3"].isna(), None, np.where(X["b3"] > 0.5, "high", "low"))
    have, kernels = X["b0"].notna(), mkl.on_sources(kernel, sources={"b": SOURCES["b"]})
    y = np.where(have, y - y[have].mean(), 0)  # so that both fits have the same intercept
    whole = mkl.SparseMKLRegressor(kernels, epsilon=0.1 / y.std(), standardize=standardize).fit(X, y)
    part = mkl.SparseMKLRegressor(kernels, epsilon=0.1 / y[have].std(), standardize=standardize).fit(X[have], y[have])
    assert whole.predict(X[have]) == pytest.approx(part.predict(X[have]), abs=2e-3)
    assert part.predict(X[have]).std() > 0.1
    assert whole.predict(X[~have]) == pytest.approx(0, abs=1e-6) == part.predict(X[~have])


def test_a_source_keeps_its_weight_and_mere_presence_earns_none():
    X, y = cohort(240, seed=1)
    X.loc[np.random.default_rng(2).random(240) < 0.1 + 0.6 * y, SOURCES["c"]] = np.nan
    study = mkl.relevance_study(X.assign(y=np.where(y, "ill", "well")), mkl.Settings("y", KERNELS, epsilon=0.12))
    a, b, c = study.weights
    assert 0.6 < b / a < 1.6
    assert c == 0
    assert any(note.startswith("Whether a row has “c” at all goes with") for note in findings.relevance.notes(study))
    a, b, c = mkl.MarginMKLClassifier(KERNELS).fit(X, y).weights_
    assert b > 0.25
    assert b > c


@pytest.mark.parametrize("outcome", ["rare class", "quantity"])
@pytest.mark.simulation
def test_presence_is_seldom_said_to_go_with_noise_and_is_found_when_planted(outcome):
    generator, named = np.random.default_rng(0), 0
    y = np.where(np.arange(100) < 8, "ill", "well") if outcome == "rare class" else np.linspace(0, 1, 100)
    dataset = dataset_of(cohort(100, lacking=0)[0].assign(y=y), mkl.Settings("y"))
    sources = {"b": SOURCES["b"]}
    for _ in range(100):
        lacks = pd.Series(generator.random(100) < 0.15)
        named += bool(telling_presence(replace(dataset, X=dataset.X.mask(lacks, axis=0)), sources))
    assert named <= 3
    assert telling_presence(replace(dataset, X=dataset.X.mask(pd.Series(np.arange(100) < 12), axis=0)), sources) == [
        "b"
    ]


def test_a_lacking_source_is_no_gap_and_explains_no_answer():
    X, y = cohort(60, lacking=0)
    X.loc[:19, SOURCES["b"]], X.loc[30, "b1"] = np.nan, np.nan
    frame, settings = X.assign(y=np.where(y, "ill", "well")), mkl.Settings("y", KERNELS)
    lacking, gaps = findings.data.gaps(dataset_of(frame, settings), SOURCES)
    assert "“b” in 20 rows" in lacking
    assert gaps.startswith("1 gap in “b1”")
    fitted = first_split_study(frame, settings)
    cards = [case_card(fitted, X[row : row + 1], 0.8) for row in range(8)]
    named = {name for card in cards for own in card.reasons for name in own.names}
    assert named
    assert named.isdisjoint(SOURCES["b"])


def test_the_headline_names_the_source_with_the_largest_share_too():
    X, y = cohort(60)
    study = mkl.relevance_study(X.assign(y=y + X["c0"] / 10), mkl.Settings("y", KERNELS, epsilon=0.05))
    shares = study.path.shares.copy()
    shares.iloc[study.point] = [0.2, 0.2, 0.6]
    assert replace(study, path=replace(study.path, shares=shares)).finding.endswith("prediction, 60%, goes to c.")


def test_the_blend_treats_a_new_row_like_the_others_whatever_it_lacks():
    """Each row in turn is the new one. Their p-values are then the ranks, each once, within each pattern."""
    X, y = cohort(14, seed=3)
    model, p = mkl.ConformalMKLClassifier(extra_kernels=KERNELS, per_class=False), []
    for row in range(14):
        others = np.arange(14) != row
        p.append(model.fit(X[others], y[others], subgroups="sources").predict_p(X[~others])[0, y[row]])
    for _, own in pd.Series(p).groupby(X["b0"].isna()):
        assert sorted(own) == pytest.approx(np.arange(1, len(own) + 1) / len(own))


MODELS = {
    "blend": lambda: mkl.ConformalMKLClassifier(extra_kernels=KERNELS),
    "own blend": lambda: mkl.ConformalMKLClassifier(KERNELS + mkl.on_sources(mkl.Linear(), sources=SOURCES)),
    "svm": lambda: mkl.CrossConformalClassifier(mkl.MarginMKLClassifier(KERNELS), cv=2),
    "sparse": lambda: mkl.CrossConformalClassifier(mkl.SparseMKLClassifier(KERNELS, epsilon=0.02), cv=2),
    "knn": lambda: mkl.ConformalKNNClassifier(metric=mkl.MarginMKLClassifier(KERNELS)),
    "intervals": lambda: mkl.ConformalBlendRegressor(extra_kernels=KERNELS),
    "sparse intervals": lambda: mkl.ConformalMKLRegressor(KERNELS, epsilon=0.02),
}


@pytest.mark.parametrize("name", [*MODELS, "big blend", "big own blend", "big intervals"])
def test_a_saved_model_answers_from_the_sources_at_hand_and_owns_up_to_a_new_pattern(name, tmp_path, monkeypatch):
    if name.startswith("big"):
        monkeypatch.setattr(regressor if "intervals" in name else classifier, "BLEND_EXACT_ROWS", 50)
    (X, y), (new, _) = cohort(120), cohort(6, seed=1, lacking=0)
    fitted = MODELS[name.removeprefix("big ")]().fit(X, y + X["a0"] if "intervals" in name else y)
    mkl.save(fitted, tmp_path / "model.kscope")
    model = mkl.load(tmp_path / "model.kscope")

    def answer(own, frame):
        return own.predict_interval(frame, 0.8) if "intervals" in name else own.predict_p(frame)

    without_b, without_a = new.drop(columns=SOURCES["b"]), new.drop(columns=SOURCES["a"])
    found = answer(model, without_b)
    assert found == pytest.approx(answer(fitted, without_b.reindex(columns=X.columns)))
    assert np.isfinite(found).all()
    assert found.min() < 0.5
    assert all(flag.startswith("lacks “b”") for flag in predict_cases(model, without_b).flags)
    assert np.isinf(answer(model, without_a)).all() if "intervals" in name else (answer(model, without_a) == 1).all()
    assert predict_cases(model, without_a).flags[0].startswith(f"lacks “a”; {NEW_PATTERN}")
    with pytest.raises(mkl.InputError, match="lack 1 column"):
        answer(model, new.drop(columns="a0"))


def test_a_big_blend_gives_a_row_with_no_source_its_intercept(monkeypatch):
    monkeypatch.setattr(classifier, "BLEND_EXACT_ROWS", 50)
    X, _ = cohort(200)
    y = np.arange(200) % 5 == 0
    blend = mkl.ConformalMKLClassifier(mkl.on_sources(mkl.Linear(), sources={"b": SOURCES["b"]})).fit(X, y)._blend
    rows = blend.fitted.encoder.schema.read(X)
    outputs = outputs_of(blend.stack.parts, blend.fitted.coded(rows))[0]
    assert outputs[X["b0"].isna()] == pytest.approx(outputs[X["b0"].notna()].mean(), abs=0.03)
    assert outputs.mean() < -0.3


@pytest.mark.simulation
def test_the_command_shows_each_pattern_unasked_and_makes_and_checks_the_promise_for_each(tmp_path):
    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)))
        assert result.exit_code == 0, result.output
        return result.stdout

    for name, seed in (("past", 0), ("later", 1)):
        X, y = cohort(210, seed)
        X.assign(y=np.where(y, "ill", "well")).to_csv(tmp_path / f"{name}.csv", index=False)
    settings = mkl.Settings("y", KERNELS, sources=SOURCES, confidence_level=0.9, repeats=1, methods=["blend"])
    (tmp_path / "settings.json").write_text(settings.to_json())
    study, model = [tmp_path / "past.csv", "--settings", tmp_path / "settings.json"], tmp_path / "model.kscope"
    shown = json.loads(run("calibrate", *study, "--json"))["subgroups"]["table"]
    assert [row["subgroup"] for row in shown[:2]] == ["all sources", "without b"]
    run("fit", *study, "--per-subgroup", "--no-test", "-o", model)
    assert mkl.load(model).within_.sizes.sum(axis=1)[1] == cohort(210)[0]["b0"].isna().sum()
    later = pd.read_csv(tmp_path / "later.csv")
    outcomes = mkl.check_model(mkl.load(model), later, "y").outcomes
    assert outcomes.subgroups_promised
    assert outcomes.subgroups.overall["rows"].iloc[1] == later["b0"].isna().sum()
    assert "without b" in run("check", model, tmp_path / "later.csv", "-o", tmp_path / "check.html")
    assert mkl.recalibrate(mkl.load(model), later, "y").within_.subgroups.sources
    with pytest.raises(mkl.InputError, match="needs the column"):
        subgroup_study(later.dropna(), settings)


def test_a_batch_without_a_source_is_one_alarm_and_none_under_a_promise_for_each_pattern():
    X, y = cohort(120)
    new, whole = X.drop(columns=SOURCES["b"]), X.dropna()  # the same rows, so that nothing else differs
    one, each = (mkl.ConformalMKLClassifier(extra_kernels=KERNELS).fit(X, y, subgroups=by) for by in (None, "sources"))
    assert list(findings.drift.reasons(check_drift(predict_cases(one, new))).values()) == [
        f"The source “b” is lacking in 100% of the rows, against {X['b0'].isna().mean():.0%} in training"
    ]
    assert findings.prediction.cautions(predict_cases(one, new).at(0.8))[0].startswith("120 cases lack a source.")
    assert not findings.prediction.cautions(predict_cases(each, new).at(0.8))
    assert not check_drift(predict_cases(each, new)).drifted
    assert check_drift(predict_cases(each, whole.assign(b2=np.nan))).drifted == ["b2"]
    assert list(findings.drift.reasons(check_drift(predict_cases(each, whole.drop(columns=SOURCES["a"]))))) == ["a"]


@pytest.mark.simulation
def test_a_panel_keeps_the_promise_for_each_pattern(tmp_path):
    X, y = cohort(80)
    X.loc[:4, "a0"] = np.nan  # gaps, and no lacking source
    frame, settings = X.assign(y=y), mkl.Settings("y", KERNELS, sources=SOURCES, per_subgroup=True, panel=["a0", "b0"])
    mkl.save(fit_predictor(frame, settings), tmp_path / "model.kscope")
    model = mkl.load(tmp_path / "model.kscope")
    assert model.within_.subgroups.names == ("all sources", "without b")
    assert model.within_.sizes.sum(axis=1)[1] == X["b0"].isna().sum()
    assert not check_drift(predict_cases(model, X.assign(b0=np.nan))).drifted
    assert fit_predictor(frame, replace(settings, panel=["a0"])).within_ is None
    costs = {"miss": 20, "false_alarm": 4, "referral": 1}
    assert mkl.decision_study(frame, replace(settings, panel=["a0"], costs=costs, repeats=1)).finding
