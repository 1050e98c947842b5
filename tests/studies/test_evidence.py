"""Each verdict and sentence of the evidence study, on a planted truth and on noise."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mkl_core as mkl
from mkl_core.phrases import percent
from mkl_core.presentation import findings
from mkl_core.presentation.findings.clusters import ClusterNames
from mkl_core.presentation.plots.evidence import evidence_tree
from mkl_core.studies.relevance.evidence.pvalues import weighted_chi2_tail
from mkl_core.studies.relevance.evidence.tree import cluster_tree, passing, smallest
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
    assert "a or copy" in study.finding.replace("copy or a", "a or copy")
    assert "1 other goes with “target”" in study.finding
    assert study.importance.tolist() == [1]
    assert study.table.loc["echo", "share"] == 0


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
    studies = [weighed(noise(kind, seed), group="subject" if kind == "groups" else None) for seed in range(30)]
    for verdict in ("needed", "related"):
        assert sum(bool(named(study, verdict)) for study in studies) <= stats.binom.ppf(0.99, 30, 0.1)
    p = np.concatenate([study.table["p_related"] for study in studies])
    assert 0.1 < np.mean(p < 0.2) < 0.27
    empty = next(study for study in studies if not named(study) and not named(study, "related"))
    assert empty.finding.startswith("Inconclusive")
    assert "10 with no evidence" in evidence_tree(empty).title


@pytest.mark.simulation
def test_false_discoveries_are_held_among_linked_columns():
    false, found = [], []
    for seed in range(15):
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
def test_wdbc_has_small_needed_clusters_and_every_view_gives_them_one_share(wdbc):
    study = mkl.evidence_study(wdbc, mkl.Settings("diagnosis"))
    assert sum(len(names) <= 10 for names in study.needed_sets) >= 2
    chart, shown = evidence_tree(study), findings.evidence.readable_table(study)
    shares = [percent(share) for share in study.importance]
    assert sorted(text.split()[0] for text in chart.traces[1]["text"] if "needed" in text) == sorted(shares)
    assert [text.split()[0] for text in shown["Share"] if text] == shares
    assert shown["Measurement"][0] in study.finding.partition(";")[0]
    assert sorted(shown["Measurement"]) == sorted(study.table.index)
    assert evidence_tree(study, most=3).title == chart.title


def test_columns_that_hide_each_other_are_needed_as_a_cluster():
    frame, generator = planted.measurements(250)
    sizes = {f"{side} width": frame["a"] + 0.42 * generator.normal(size=250) for side in "pqrstuvwxy"}
    study = weighed(frame.drop(columns="a").assign(**sizes, target=frame["a"] + 2 * generator.normal(size=250)))
    [names] = study.needed_sets
    assert len(names) > 3
    assert set(names) <= set(sizes)
    assert f"at least one of {len(names)} measures of width" in study.finding
    bold = [trace for trace in evidence_tree(study).traces if trace.get("line", {}).get("width") == 4]
    assert len(bold) == len(names) - 1


def test_a_cluster_is_named_by_words_that_tell_it_from_the_rest():
    measures = ("radius", "area", "concave_points", "hue", "x")
    columns = [f"{how}_{what}" for how in ("mean", "worst") for what in measures]
    naming = ClusterNames(columns)
    sized = [name for name in columns if "radius" in name or "concave" in name]
    assert naming.phrase(sized) == "at least one of 4 measures of radius or concave points"
    assert naming.phrase([*sized, "worst_x"]) == "at least one of mean_radius, mean_concave_points and 3 like them"
    assert ClusterNames([f"gene{k}" for k in range(5)]).label(["gene0", "gene1", "gene2"]) == ("gene0", " or 2 more")


def test_without_clusters_the_rule_is_benjamini_hochberg():
    p = np.random.default_rng(0).random(40) ** 4
    tree = cluster_tree(np.eye(40), np.arange(40))
    assert passing(tree, p, 0.1).tolist() == (stats.false_discovery_control(p) <= 0.1).tolist()


def test_the_rate_holds_among_the_smallest_clusters():
    """One true leaf makes all its ancestors pass, and counting those would loosen the bar for the rest."""
    tree = cluster_tree(0.99 ** np.maximum.outer(range(16), range(16)), np.arange(16))
    true, generator, false = np.array([0 in cluster.groups for cluster in tree]), np.random.default_rng(0), []
    for _ in range(1_000):
        found = smallest(tree, passing(tree, np.where(true, 1e-9, generator.random(len(tree))), 0.1))
        false.append((found & ~true).sum() / found.sum())
    assert 0.03 < np.mean(false) < 0.1 + 2 * stats.sem(false)


def test_shares_follow_what_removal_costs():
    frame, generator = planted.measurements(2_000)
    frame["c"] = frame["a"] + 0.75 * frame["c"]  # which leaves 36% of a's variance its own
    study = weighed(frame.assign(target=frame["a"] + frame["b"] + 0.5 * generator.normal(size=2_000)))
    assert study.table["share"][["b", "a", "c"]].tolist() == pytest.approx([1 / 1.36, 0.36 / 1.36, 0], abs=0.04)


@pytest.mark.simulation
@pytest.mark.parametrize("classifying", [False, True])
@pytest.mark.parametrize("cause", ["step", "site"])
def test_an_echo_of_a_step_or_of_many_sites_is_seldom_needed(cause, classifying):
    needed = []
    for seed in range(10):
        generator = np.random.default_rng(seed)
        x, sites = generator.normal(size=600), generator.integers(150, size=600)
        effect = 3.0 * (x > 1) - 1.5 if cause == "step" else 1.5 * generator.normal(size=150)[sites]
        echo, y = effect + generator.normal(size=(2, 600))
        column = x if cause == "step" else [f"s{site}" for site in sites]
        frame = pd.DataFrame({"cause": column, "echo": echo, "target": y > 0 if classifying else y})
        needed += named(weighed(frame, find_groups=False, include=["cause"]))
    assert needed.count("echo") <= stats.binom.ppf(0.99, 10, 0.1)
    assert needed.count("cause") >= 8


def test_the_causes_of_a_skewed_outcome_are_needed_and_no_pair_is_claimed():
    frame, generator = planted.measurements(500)
    study = weighed(frame.assign(target=np.exp(2 * frame["a"] + frame["b"] + generator.normal(size=500))))
    assert (study.needed_sets, study.needed_pairs, study.borderline & {"a", "b"}) == ([("a",), ("b",)], [], set())


def test_a_direction_names_the_level_that_carries_the_effect_if_one_does():
    frame, generator = planted.measurements(600)
    line, site = generator.choice(list("ABCD"), 600), generator.integers(30, size=600)
    frame = frame.assign(line=line, site=[f"s{s}" for s in site], target=frame.pop("a") - 3 * (line == "D") + site / 8)
    directions = weighed(frame).table["direction"]
    assert directions["line"] == "“D” → lower “target”"
    assert directions["site"].startswith("many categories differ")


@pytest.mark.parametrize(("rows", "events"), [(600, 29), (64, 8)])
def test_a_risk_that_rises_only_at_the_end_is_a_trend(rows, events):
    frame, generator = planted.measurements(rows)
    score = 8 * frame["a"] + generator.logistic(size=rows)
    study = weighed(frame.assign(target=np.where(score.rank() > rows - events, "ill", "well")), positive="ill")
    assert study.table.loc["a", "direction"] == "higher values → “ill” more likely"


def test_a_borderline_finding_is_worded_as_one():
    frame = planted.measurements(400)[0]
    noise = frame.pop("e")
    noise -= frame["b"] * (noise @ frame["b"]) / (frame["b"] @ frame["b"])
    study = weighed(frame[["a", "b"]].assign(target=frame["a"] + 0.13 * frame["b"] + noise))
    assert 0.01 < study.table.loc["b", "p_needed"] < 0.1
    assert study.finding == "Needed to predict “target”: a. Perhaps also, on borderline evidence: b."
    assert findings.evidence.readable_table(study)["Verdict"].tolist() == ["needed", "needed, borderline"]


def test_one_of_a_pair_names_its_partner_even_if_it_also_acts_alone():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 4)), columns=["a", "b", "c", "target"])
    frame["target"] += frame["a"] * (1 + frame["b"])
    shown = findings.evidence.readable_table(weighed(frame)).set_index("Measurement")
    assert shown.loc["a", "Direction"].startswith("depends on b; alone, higher values")
    assert "Cluster" not in shown
