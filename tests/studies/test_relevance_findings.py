"""What the headline, the curves and the checks say of a planted truth, and of noise."""

import re

import numpy as np
import pandas as pd
import pytest

import mkl_core as mkl
from mkl_core.phrases import percent
from mkl_core.presentation import findings
from mkl_core.presentation.plots.curves import curve_chart
from mkl_core.presentation.plots.dictionary import aggregation_map
from mkl_core.presentation.plots.weights import stability_bars, weight_path
from mkl_core.studies.relevance.curves import curve_of, refit_study
from mkl_core.studies.relevance.likeness import likeness_study
from mkl_core.studies.relevance.path import path_study
from mkl_core.studies.relevance.stability import stability_study
from mkl_core.studies.relevance.tightening import tightening_study
from tests import planted

PAIRS = mkl.Settings("target", mkl.on_pairs(mkl.Linear()), half_samples=12)


def table(truth, seed=0, rows=200, columns=6):
    frame, generator = planted.measurements(rows, columns, seed)
    return frame.assign(target=truth(frame) + generator.normal(size=rows))


def at_a_fifth(frame, settings=PAIRS):
    study = path_study(frame, settings)
    return study.at(0.2 * study.grid[0])


@pytest.mark.parametrize("seed", range(3))
def test_a_partner_that_adds_nothing_is_said_to(seed):
    alone = at_a_fifth(table(lambda x: x["a"], seed))
    partner = alone.specs[alone.leader].columns[1]
    assert f"looks at a with {partner}, though {partner} adds nothing clear." in alone.finding
    assert alone.totals("feature")["a"] > 0.7
    assert "looks at a with e. It has" in at_a_fifth(table(lambda x: x["a"] + 0.5 * x["e"], seed)).finding


@pytest.mark.parametrize("penalty", ["lasso", "double"])
def test_the_headline_is_the_top_bar(wdbc, penalty):
    pairs = mkl.on_pairs(mkl.Linear(), columns=wdbc.columns[:10])
    path = path_study(wdbc, mkl.Settings("diagnosis", pairs, penalty=penalty))
    for study in map(path.at, path.grid[5::11]):
        assert all(name in study.finding for name in study.specs[study.leader].columns)
        assert f"{percent(study.weights.max())} of the kernel weight" in study.finding
        assert study.finding.count("%") == 1


def test_a_pair_that_matters_only_together_is_named():
    study = mkl.relevance_study(planted.xor(150), mkl.Settings("target", mkl.on_pairs(mkl.Gaussian()), epsilon=0.1))
    assert study.finding.startswith("The heaviest kernel looks at b with d.")


@pytest.mark.simulation
def test_the_leader_of_noise_is_inconclusive():
    said = [at_a_fifth(table(lambda x: 0, seed)).finding for seed in range(20)]
    assert sum(finding.startswith("Inconclusive") for finding in said) >= 17


def test_the_driver_of_a_rare_class_is_told_from_its_partner():
    frame = table(lambda x: 2 * x["c"], rows=800)
    frame["target"] = np.where(frame["target"] > frame["target"].quantile(0.96), "event", "none")
    assert re.search(r"looks at (c with (\w)|(\w) with c), though (\2|\3) adds nothing", at_a_fifth(frame).finding)


def test_stand_ins_go_by_rank_and_are_named():
    frame = table(lambda x: x["a"] + x["b"] / 4, rows=400)
    frame["skewed"] = np.exp(2 * frame["c"])
    frame["twin"] = frame["a"] + 0.05 * frame["f"].to_numpy()[::-1]
    study = at_a_fifth(frame, mkl.Settings("target", mkl.on_each(mkl.Linear()), penalty="elastic"))
    assert set(study.stand_ins.values()) == {("a", "twin"), ("c", "skewed")}
    assert re.search(r"at (a \(much like twin|twin \(much like a)\)", study.finding)


def test_many_stand_ins_are_counted_and_kernels_on_everything_are_told_by_shape():
    generator = np.random.default_rng(0)
    noise, level = pd.DataFrame(generator.normal(size=(200, 30))).add_prefix("x"), generator.normal(size=200)
    spectrum = (0.1 * noise).add(level, axis=0).assign(target=level)
    assert "(much like 29 others)" in at_a_fifth(spectrum, mkl.Settings("target", mkl.on_each(mkl.Linear()))).finding
    said = tightening_study(planted.xor(80), mkl.Settings("target")).finding
    assert re.search("draws a (tight |gentle )?curve through all 5 measurements together, so it singles none out", said)


@pytest.mark.simulation
@pytest.mark.parametrize(("slope", "title"), [(1, "labels give: “a”"), (0, "more firmly than with shuffled labels")])
def test_stability_is_judged_against_shuffled_labels(slope, title):
    frame = table(lambda x: slope * x["a"])
    chart = stability_bars(at_a_fifth(frame), stability_study(frame, PAIRS))
    assert chart.title.endswith(title)
    assert (chart.table["with shuffled labels"].sum() > chart.table["chosen"].sum() * 0.7) == (slope == 0)


def curve(frame, name, kernels, epsilon=0.02):
    settings = mkl.Settings("target", kernels, epsilon=epsilon)
    return curve_of(mkl.relevance_study(frame, settings), name, refits=refit_study(frame, settings, epsilon))


@pytest.mark.simulation
def test_a_curve_adds_up_its_kernels_in_real_units():
    frame = table(lambda x: 3 * x["a"] + 2 * np.sin(2 * x["a"]), rows=400, columns=2)
    found = curve(frame.assign(a=100 + 10 * frame["a"]), "a", mkl.on_each(mkl.Linear(), mkl.Gaussian()), 0.005)
    z = (found.grid - 100) / 10
    truth = 3 * z + 2 * np.sin(2 * z)
    np.testing.assert_allclose(
        found.values[abs(z) < 2], (truth - np.average(truth, weights=found.counts))[abs(z) < 2], atol=0.5
    )
    assert 390 <= found.counts.sum() <= 400


def test_the_band_is_two_standard_errors_and_noise_is_inconclusive():
    frame = table(lambda x: -x["a"], rows=400, columns=2)
    real, noise = (curve(frame, name, mkl.on_each(mkl.Linear()), 0.001) for name in "ab")
    assert real.margin[-1] / real.grid[-1] == pytest.approx(2 / 400**0.5, rel=0.4)
    assert curve_chart(real).title == "As “a” rises, fitted “target” falls"
    assert curve_chart(noise).title.startswith("Inconclusive")


def test_a_category_gets_a_mark_for_each_level():
    found = curve(planted.messy(150).drop(columns="a"), "site", mkl.on_each(mkl.Linear()))
    assert found.grid.tolist() == ["east", "north", "south"]
    assert (found.grid[found.values.argmax()] == "north") == (found.towards == "yes")
    assert curve_chart(found).figure.data[0].error_y.array.min() > 0


def test_the_map_counts_the_groups_of_its_table_and_the_paths_lines_differ():
    frame = table(lambda x: x["a"] + x["b"] + x["c"])
    frame["twin"] = frame["a"] + 0.01 * frame["f"]
    settings = mkl.Settings("target", mkl.on_each(mkl.Linear()))
    study, likeness = at_a_fifth(frame, settings), likeness_study(frame, settings)
    assert len(findings.kernels.group_table(likeness, study.weights)) == 1
    assert aggregation_map(likeness, study.weights).title.endswith("1 group of look-alikes and 2 kernels in no group")
    colours = [trace["line"]["color"] for trace in weight_path(study).traces]
    assert len(set(colours)) == len(colours) > 3
