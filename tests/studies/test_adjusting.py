from dataclasses import replace

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest

import mkl_core as mkl
from mkl_core.studies.relevance.curves import curve_of
from mkl_core.studies.relevance.tightening import tightening_study

SOURCES = {"batchy": [f"b{i}" for i in range(30)], "true": ["t0", "t1"]}


def sites(seed, effect=1.0, count=200):
    """Synthetic: the site moves the outcome and every "batchy" column. Only t0 adds to it."""
    generator = np.random.default_rng(seed)
    site = generator.integers(4, size=count)
    batchy = generator.normal(size=(4, 30))[site] + generator.normal(size=(count, 30))
    frame = pd.DataFrame(
        np.hstack([batchy, generator.normal(size=(count, 2))]), columns=[*SOURCES["batchy"], "t0", "t1"]
    )
    y = 2.0 * site + effect * frame["t0"] + generator.normal(size=count)
    return frame.assign(site=np.array(list("wxyz"))[site], y=y)


def test_the_adjusted_fit_is_the_lasso_with_the_sites_unpenalised():
    frame, names = sites(0), ["b0", "b1", "t0"]
    settings = mkl.Settings("y", mkl.on_each(mkl.Linear(), columns=names), epsilon=0.01, adjust_for=["site"])
    scaled = (frame[[*names, "y"]] - frame[[*names, "y"]].mean()) / frame[[*names, "y"]].std(ddof=0)
    slopes, levels = cp.Variable(3), cp.Variable(4)
    misses = (
        scaled["y"].to_numpy()
        - scaled[names].to_numpy() @ slopes
        - pd.get_dummies(frame["site"]).to_numpy(float) @ levels
    )
    cp.Problem(cp.Minimize(cp.sum_squares(misses) / 400 + 0.01 * cp.norm1(slopes))).solve()
    study = mkl.relevance_study(frame, settings)
    np.testing.assert_allclose(study.weights, np.abs(slopes.value) / np.abs(slopes.value).sum(), atol=1e-3)
    curve = curve_of(study, "t0")
    assert np.polyfit(curve.grid, curve.values, 1)[0] == pytest.approx(1, abs=0.2)


@pytest.mark.simulation
def test_a_source_that_only_reflects_the_site_loses_its_weight():
    settings, frame = mkl.Settings("y", mkl.on_sources(mkl.Gaussian(), sources=SOURCES)), sites(1)
    assert mkl.relevance_study(frame, settings).weights.idxmax() == "Gaussian: batchy"
    adjusted = mkl.relevance_study(frame, settings := replace(settings, adjust_for=["site"]))
    assert adjusted.weights["Gaussian: true"] > 0.9
    assert adjusted.finding.startswith("Adjusted for “site”. The heaviest kernel looks at true.")
    assert not mkl.relevance_study(sites(2, effect=0), settings).weights.any()


def test_margin_mkl_is_adjusted_too():
    frame = sites(3, effect=2).assign(y=lambda own: own["y"] > 3)
    settings = mkl.Settings("y", mkl.on_each(mkl.Linear(), columns=["site", "t0"]))
    assert tightening_study(frame, settings).weights["Linear: site"] > 0.3
    assert tightening_study(frame, replace(settings, adjust_for=["site"])).weights["Linear: site"] == 0


@pytest.mark.parametrize(("name", "cause"), [("y", "is the column to predict"), ("sight", "sight"), ("tag", "terms")])
def test_what_cannot_be_adjusted_for_is_named(name, cause):
    frame = sites(0, count=40).assign(tag=[f"k{i % 30}" for i in range(40)])
    with pytest.raises(mkl.InputError, match=cause):
        mkl.relevance_study(frame, mkl.Settings("y", adjust_for=[name]))
