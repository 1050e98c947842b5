from dataclasses import replace

import numpy as np
import pytest

import mkl_core as mkl
from mkl_core.presentation import findings
from mkl_core.studies.relevance import experiments
from mkl_core.studies.relevance.effects import effect_of, pair_grid
from mkl_core.studies.relevance.likeness import likeness_study
from mkl_core.studies.relevance.stability import stability_study
from tests import oracles, planted

CURVED = mkl.Settings("target", mkl.on_pairs(mkl.Gaussian()), epsilon=0.05)


@pytest.fixture(scope="module")
def pairs(wdbc):
    kernels = mkl.on_pairs(mkl.Linear(), columns=wdbc.columns[:10])
    return mkl.relevance_study(wdbc, mkl.Settings("diagnosis", kernels, panels=experiments.PAIR_PANELS))


@pytest.mark.simulation
@pytest.mark.parametrize("seed", range(3))
def test_an_xor_pair_leads(seed):
    study = mkl.relevance_study(planted.xor(seed=seed), CURVED)
    assert study.weights.idxmax() == "Gaussian: b + d"


def test_the_study_and_the_estimator_choose_the_same_fit(wdbc, pairs):
    model = mkl.SparseMKLClassifier(pairs.settings.kernels).fit(wdbc.iloc[:, :30], wdbc["diagnosis"])
    assert pairs.epsilon == model.epsilon_
    np.testing.assert_allclose(pairs.weights, model.weights_, atol=1e-3)
    validation = pairs.validation
    limit = validation.losses.min() + validation.errors[validation.best]
    assert pairs.epsilon == validation.epsilons[validation.losses <= limit].max()


def test_stand_ins_are_named_and_the_slides_compared(pairs):
    assert "radius (much like mean perimeter and mean area) with mean concave points" in pairs.at(0.05).finding
    assert "With stand-ins added up" not in pairs.at(0.5).finding
    assert pairs.path.epsilons[pairs.panel_points].tolist() == [0, 0.2, 0.4, 0.6]
    _, agrees, differs, leaders = findings.relevance.against_the_slides(pairs)
    assert agrees.startswith("This agrees on radius + concave points")
    assert differs.startswith("It differs on perimeter + smoothness")
    assert leaders.endswith("mean perimeter + mean concave points.")


def test_weights_add_up_every_way(pairs):
    study = pairs.at(0.05)
    for by in ("feature", "family", "source"):
        assert study.totals(by, {"size": ["mean radius", "mean area"]}).sum() == pytest.approx(1)
    names, grid, _ = pair_grid(study)
    assert grid[names.index("mean concave points"), names.index("mean radius")] == study.weights.max()
    assert study.ways_to_add_up({"size": ["mean radius"], "unseen": ["worst area"]}) == []
    assert study.ways_to_add_up({"size": ["mean radius"], "grain": ["mean texture"]}) == ["source"]
    shares = study.totals("feature")
    assert study.totals("source", {"size": ["mean radius", "mean area"]})["size"] == pytest.approx(
        shares["mean radius"] + shares["mean area"]
    )


def test_a_component_recovers_the_planted_curve_in_the_targets_unit():
    study = mkl.relevance_study(
        planted.quantity(500), mkl.Settings("target", mkl.on_each(mkl.Gaussian()), epsilon=0.01)
    )
    effect = effect_of(study, 1)
    inside = np.abs(effect.axes[0]) < 1.5
    np.testing.assert_allclose(effect.surface[inside], 10 * np.sin(2 * effect.axes[0][inside]), atol=2)


@pytest.mark.parametrize(("towards", "sign"), [("yes", 1), ("no", -1)])
def test_a_component_pushes_towards_the_class_named(towards, sign):
    study = mkl.relevance_study(planted.classes(), mkl.Settings("target", mkl.on_each(mkl.Linear()), epsilon=0.05))
    assert (sign * np.diff(effect_of(study, 0, towards).surface) > 0).all()


@pytest.mark.simulation
def test_planted_columns_are_stable_and_twins_take_turns():
    frame = planted.classes(300)
    frame["twin"] = frame["a"] + 0.01 * frame["e"].to_numpy()[::-1]
    study = mkl.relevance_study(frame, mkl.Settings("target", mkl.on_each(mkl.Linear()), epsilon=0.2))
    table = stability_study(frame, replace(study.settings, half_samples=20)).table(study).set_index("kernel")
    twins = table.loc[["Linear: a", "Linear: twin"]]
    assert table.loc["Linear: b", "chosen"] == twins["it or a stand-in"].min() == 1
    assert twins["chosen"].min() < 0.8
    assert table.loc["Linear: c", "chosen"] < 0.2


def test_look_alikes_are_grouped_by_centred_alignment():
    frame, widths = planted.classes(80), (0.2, 20.0, 25.0)
    likeness = likeness_study(frame, mkl.Settings("target", mkl.on_all(*map(mkl.Gaussian, widths))))
    squared = oracles.distances(oracles.standardised(frame.iloc[:, :5].to_numpy()), 2)
    units = [K / np.linalg.norm(K) for K in (oracles.prepared(np.exp(-squared / width)) for width in widths)]
    assert likeness.look_alikes == [[1, 2]]
    assert np.linalg.norm(likeness.places[0] - likeness.places[1]) == pytest.approx(
        np.linalg.norm(units[0] - units[1]), abs=1e-3
    )


@pytest.mark.simulation
def test_most_weight_in_the_thirty_kernel_experiment_lands_on_true_groups():
    frame, settings = (
        experiments.thirty_kernel_table(300),
        mkl.Settings("y", experiments.THIRTY_KERNELS, standardize=False, epsilon=0.05),
    )
    study = mkl.relevance_study(frame, settings)
    true, grouped = experiments.recovered_weight(study, likeness_study(frame, settings))
    assert len(experiments.true_kernels(study)) == 3
    assert 0.2 < true <= grouped
    assert grouped > 0.5
