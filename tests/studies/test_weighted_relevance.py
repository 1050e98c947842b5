"""Relevance describes the population that weighted rows stand for."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mkl_core as mkl
from benchmarks.weighted_evidence import weighted_table
from mkl_core.presentation.findings.evidence import notes
from mkl_core.presentation.plots import binned
from mkl_core.studies.relevance.curves import curve_of
from mkl_core.studies.relevance.effects import effect_of
from mkl_core.studies.relevance.naming import adds
from mkl_core.studies.relevance.panel_search import panel_order
from mkl_core.studies.relevance.tightening import tightening_study

LINEAR = mkl.on_each(mkl.Linear(), columns=["a", "z"])


def unweighted(frame, settings):
    return frame.drop(columns="weight"), replace(settings, weights=None)


@pytest.mark.parametrize("design", ["Sampled quantity", "Sampled, adjusting"])
@pytest.mark.simulation
def test_a_link_that_only_the_sampling_made_is_no_evidence(design):
    frame, settings = weighted_table(design, 0, 0.6)
    study, fooled = mkl.evidence_study(frame, settings), mkl.evidence_study(*unweighted(frame, settings))
    for table, name in (("tests", "z"), ("sources", "selecting")):
        assert (getattr(fooled, table).loc[name, ["p_related", "p_needed"]] < 1e-3).all()
        assert (getattr(study, table).loc[name, ["p_related", "p_needed"]] > 0.01).all()
    assert {("a",), ("b",)} <= set(study.needed_sets)
    assert study.sources.loc["planted", "verdict"] == "needed"
    assert (study.shapes["a"].rising, study.shapes["b"].rising) == (True, False)


def test_nor_is_one_that_leaving_early_made():
    frame, settings = weighted_table("60% censored, by a column", 0, 0.6, n_rows=2_000)
    tests = mkl.evidence_study(frame, settings).tests
    assert tests.loc["z", "p_related"] > 0.01
    assert (tests.loc[["a", "b"], "verdict"] == "needed").all()


def test_few_rows_worth_of_a_quantity_is_put_down_to_the_weights():
    study = mkl.evidence_study(*weighted_table("Sampled quantity", 0, 0.6, n_rows=40))
    assert "There are few rows, once their weights are allowed for, so" in " ".join(notes(study))


def test_a_prevalence_leaves_the_evidence_as_it_is():
    frame, settings = unweighted(*weighted_table("Sampled classes", 0, 0.6, n_rows=200))
    rare = replace(settings, positive="yes", prevalence=0.01)
    pd.testing.assert_frame_equal(mkl.evidence_study(frame, rare).tests, mkl.evidence_study(frame, settings).tests)


def test_a_direction_is_the_populations():
    """It rises in the few rows that stand for most cases, and falls in the many others."""
    generator, heavy = np.random.default_rng(0), np.arange(400) < 100
    frame = pd.DataFrame({"a": generator.normal(size=400), "z": generator.normal(size=400)})
    frame["y"] = np.where(heavy, 1, -1) * frame["a"] + 0.3 * generator.normal(size=400)
    frame["weight"], settings = np.where(heavy, 30.0, 1), mkl.Settings("y", LINEAR, weights="weight", epsilon=0.05)
    assert mkl.evidence_study(frame, settings).shapes["a"].rising
    curve = curve_of(mkl.relevance_study(frame, settings), "a")
    assert np.polyfit(curve.grid, curve.values, 1)[0] == pytest.approx(27 / 33, abs=0.15)


@pytest.mark.simulation
def test_kernel_weights_and_the_panel_pass_over_such_a_link():
    frame, settings = weighted_table("Sampled quantity", 0, 0.6)
    frame["y"] = frame["y"] > 0
    settings = replace(settings, kernels=LINEAR, sources={}, epsilon=0.1)
    for own, fooled in (((frame, settings), False), (unweighted(frame, settings), True)):
        study, order = mkl.relevance_study(*own), panel_order(*own)
        assert (study.weights["Linear: z"] > 0.2) == fooled
        assert (tightening_study(*own).weights["Linear: z"] > 0.3) == fooled
        assert adds(study.task, None, "z") == fooled
        assert ("z" in order.names[: order.n_telling]) == fooled


def test_the_binned_effect_shows_the_populations_shares():
    frame = pd.DataFrame({"a": np.repeat([0.0, 1.0], 40), "y": np.repeat(["yes", "no"] * 2, [10, 30, 30, 10])})
    frame = frame.assign(z=np.linspace(0, 1, 80) ** 2 % 0.1, w=np.where(frame["y"] == "no", 3, 1))
    study = mkl.relevance_study(frame, mkl.Settings("y", weights="w", kernels=LINEAR, epsilon=0.01))
    (chart,) = binned.effect(effect_of(study, 0, "yes"), study.dataset)
    assert chart.table["mean"].tolist() == pytest.approx([0.1, 0.5])
