"""Each verdict and sentence of the evidence study, on a planted truth and on noise."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mkl_core as mkl
from mkl_core.presentation import findings
from mkl_core.presentation.plots.evidence import evidence_bars
from mkl_core.studies.relevance.evidence.pvalues import weighted_chi2_tail
from tests import planted


def weighed(frame, **settings):
    return mkl.evidence_study(frame, mkl.Settings("target", **settings))


def named(study, verdict="needed"):
    return set(study.table.index[study.table["verdict"] == verdict])


@pytest.mark.parametrize("frame", [planted.classes(300), planted.classes(300, labels=list("pqr")), planted.quantity()])
def test_an_additive_truth_is_needed_and_no_pair_is_claimed(frame):
    study = weighed(frame, false_discovery_rate=0.02)
    assert named(study) == {"a", "b"}
    assert study.pairs.empty
    assert study.table["share"].sum() == pytest.approx(1)
    assert "together" not in study.finding


def test_an_echo_is_related_and_a_copy_is_a_stand_in():
    frame, generator = planted.measurements(500)
    frame["echo"], frame["copy"] = frame["a"] + frame["c"], np.exp(frame["a"] + 0.1 * frame["d"])
    frame = frame.drop(columns=["c", "d"]).assign(target=frame["a"] + generator.normal(size=500))
    study = weighed(frame)
    assert (named(study), named(study, "related")) == ({"a", "copy"}, {"echo"})
    assert study.table.loc["a", "group"] == study.table.loc["copy", "group"]
    assert [set(names) for names in study.needed_sets] == [{"a", "copy"}]
    assert "(or " in study.finding
    assert "1 other goes with “target”" in study.finding
    assert len(evidence_bars(study).traces[0]["x"]) == 1


@pytest.mark.parametrize("classifying", [True, False])
@pytest.mark.parametrize("kernels", [None, mkl.on_pairs(mkl.Linear())])
def test_a_pair_that_matters_only_together_is_named_whatever_the_kernels(classifying, kernels):
    frame = planted.xor()
    study = weighed(frame if classifying else frame.assign(target=frame["b"] * frame["d"]), kernels=kernels)
    assert study.needed_pairs[0] == ("b", "d")
    assert {"b", "d"} <= named(study)
    assert "b with d" in study.finding


def test_directions_are_put_in_words():
    frame, generator = planted.measurements(800)
    frame["ward"] = generator.choice(["north", "south", "east"], 800)
    frame["scan"] = frame["e"].mask(generator.random(800) < 0.3)
    score = frame["a"] - frame["b"] + frame["c"] ** 2 + 2 * (frame["ward"] == "east") + 2 * frame["scan"].isna()
    frame = frame.drop(columns="e").assign(target=np.where(score + generator.logistic(size=800) > 2, "ill", "well"))
    directions = weighed(frame, positive="ill").table["direction"]
    assert directions[["a", "b", "c", "ward", "scan"]].tolist() == [
        "higher values → “ill” more likely",
        "higher values → “ill” less likely",
        "high and low values → “ill” more likely",
        "“east” → “ill” more likely",
        "a blank → “ill” more likely",
    ]


def test_a_needed_measurement_whose_sign_the_others_reverse_says_so():
    frame, generator = planted.measurements(800)
    frame["b"] = frame["a"] + frame["b"]
    directions = weighed(frame.assign(target=3 * frame["a"] - frame["b"] + generator.normal(size=800))).table[
        "direction"
    ]
    assert directions["b"] == "higher values → lower “target”, once the others are allowed for"


def test_a_rare_event_and_a_wild_cell_do_not_hide_the_driver():
    frame, generator = planted.measurements(800)
    score = 2 * frame["a"] + generator.logistic(size=800)
    frame["target"] = np.where(score > score.quantile(0.96), "event", "none")
    frame.loc[0, "a"] *= 1e6
    study = weighed(frame)
    assert study.table.index[0] == "a"
    assert "a" in named(study)
    assert "only a strong link can show" in " ".join(findings.evidence.notes(study))


def test_a_wide_table_says_related_and_no_more():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 150))).add_prefix("x")
    study = weighed(frame.assign(target=np.where(frame["x7"] > 0, "yes", "no")))
    assert study.table["p_needed"].isna().all()
    assert study.finding.startswith("Related to “target”: x7")
    assert "too many measurements" in study.finding


def noise(kind, seed):
    frame, generator = planted.measurements(200, 10, seed)
    frame["b"], frame["c"] = frame["a"] + frame["b"], np.exp(2 * frame["c"])
    frame["d"], frame["e"] = frame["d"].mask(frame["d"] > 1), generator.choice(list("uvwxyz"), 200)
    if kind == "groups":
        subject = np.arange(200) // 5
        frame[["a", "f", "g"]] = generator.normal(size=(40, 3))[subject] + 0.2 * frame[["a", "f", "g"]]
        return frame.assign(
            subject=subject, target=generator.normal(size=40)[subject] + 0.3 * generator.normal(size=200)
        )
    targets = {"rare": np.arange(200) < 10, "three": np.arange(200) % 3, "skewed": generator.lognormal(size=200)}
    return frame.assign(target=targets[kind])


@pytest.mark.simulation
@pytest.mark.parametrize("kind", ["rare", "three", "skewed", "groups"])
def test_on_noise_a_verdict_is_as_rare_as_promised(kind):
    studies = [weighed(noise(kind, seed), group="subject" if kind == "groups" else None) for seed in range(50)]
    for verdict in ("needed", "related"):
        assert sum(bool(named(study, verdict)) for study in studies) <= stats.binom.ppf(0.99, 50, 0.1)
    p = np.concatenate([study.table["p_related"] for study in studies])
    assert 0.1 < np.mean(p < 0.2) < 0.27
    empty = next(study for study in studies if not named(study) and not named(study, "related"))
    assert empty.finding.startswith("Inconclusive")
    assert "10 with no evidence" in evidence_bars(empty).title


@pytest.mark.simulation
def test_false_discoveries_are_held_among_linked_columns():
    false, found = [], []
    for seed in range(25):
        generator = np.random.default_rng(seed)
        linked = 0.7 ** np.abs(np.subtract.outer(range(15), range(15)))
        frame = pd.DataFrame(generator.multivariate_normal(np.zeros(15), linked, 400)).add_prefix("x")
        score = frame["x2"] - frame["x7"] + 0.7 * frame["x12"] ** 2 + generator.logistic(size=400)
        needed = named(weighed(frame.assign(target=score > 0.7)))
        false.append(len(needed - {"x2", "x7", "x12"}) / max(len(needed), 1))
        found.append(len(needed & {"x2", "x7", "x12"}) / 3)
    assert np.mean(false) < 0.1 + 2 * stats.sem(false)
    assert np.mean(found) > 0.8


@pytest.mark.parametrize("value", [1.0, 6.0, 15.0, 60.0])
def test_the_tail_of_a_weighted_chi_square_agrees_with_a_closed_form(value):
    exact = 2 * np.exp(-value / 2) - np.exp(-value)  # the sum of two exponentials
    assert weighted_chi2_tail(value, np.array([1, 1, 0.5, 0.5])) == pytest.approx(exact, rel=0.1)


@pytest.mark.simulation
def test_the_headline_the_bars_and_the_table_share_one_order(wdbc):
    study = mkl.evidence_study(wdbc, mkl.Settings("diagnosis"))
    chart, shown = evidence_bars(study), findings.evidence.readable_table(study)
    lengths, first = list(chart.traces[0]["x"]), shown["Measurement"][0]
    assert lengths == sorted(lengths, reverse=True)
    assert chart.layout["yaxis"]["ticktext"][0].startswith(first)
    assert f"“diagnosis”: {first}" in study.finding
    assert sorted(shown["Measurement"]) == sorted(study.table.index)


def test_one_of_a_pair_names_its_partner_even_if_it_also_acts_alone():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 4)), columns=["a", "b", "c", "target"])
    frame["target"] += frame["a"] * (1 + frame["b"])
    shown = findings.evidence.readable_table(weighed(frame)).set_index("Measurement")
    assert shown.loc["a", "Direction"].startswith("depends on b; alone, higher values")
    assert "Stand-in group" not in shown
