"""Adjusting, and verdicts for whole sources, on synthetic truths."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import orth

import mkl_core as mkl
from benchmarks.sources import copied, lacking, sites, studied, wide
from mkl_core.presentation import findings
from mkl_core.studies.calibration.trial import trial_of
from mkl_core.studies.relevance.evidence.kernel_score import kernel_p
from mkl_core.studies.relevance.panel_search import panel_order
from mkl_core.studies.relevance.source_trials import source_trials


@pytest.mark.parametrize("kind", ["quantity", "rare"])
@pytest.mark.simulation
def test_a_sites_echo_is_named_and_goes_once_adjusted(kind):
    table = sites(0, kind, width=12)
    plain, adjusted = studied(table), studied(table, "site")
    assert plain.sources.at["echo", "verdict"] == "related"
    assert plain.confounder.column == "site"
    assert all(name.startswith("echo") for name in plain.confounder.explained)
    assert "differ by “site”" in findings.evidence.lead(plain)
    assert adjusted.sources["verdict"].to_dict() == {"true": "needed", "echo": "no evidence"}
    assert adjusted.finding.startswith("Adjusted for “site”. Of the 2 sources, “true” is needed to predict “y”.")
    assert ("true0",) in adjusted.needed_sets
    assert "site" not in adjusted.table.index
    assert not adjusted.confounder
    assert not adjusted.untested


def test_a_number_that_is_left_out_can_be_adjusted_for():
    frame, _ = sites(1, "classes", width=6, by="age")
    study = mkl.evidence_study(frame, mkl.Settings("y", exclude=["age"], adjust_for=["age"]))
    assert study.needed_sets[0] == ("true0",)
    assert study.table["p_related"].drop("true0").min() > 0.001
    assert study.table.at["true0", "direction"] == "higher values → “yes” more likely"
    assert study.sources.empty


def test_true_causes_are_not_put_down_to_a_category():
    generator = np.random.default_rng(0)
    causes = generator.normal(size=(300, 1)) + 0.7 * generator.normal(size=(300, 8))
    arm = generator.integers(2, size=300)
    y = causes.mean(axis=1) + arm + generator.normal(size=300)
    marks = {"arm": arm, "band": causes[:, 0] > 0, "follows": y + 0.5 * generator.normal(size=300) > 0.5}
    study = mkl.evidence_study(pd.DataFrame(causes).add_prefix("c").assign(**marks, y=y), mkl.Settings("y"))
    assert (study.table["verdict"] != "no evidence").all()
    assert study.confounder is None


@pytest.mark.simulation
def test_having_a_source_is_kept_apart_from_what_it_measures():
    frame, sources = lacking(0, "quantity")
    frame[["scarce0", "scarce1"]] = frame[["clinic1", "clinic2"]].head(4)
    sources |= {"scarce": ["scarce0", "scarce1"], "labels": ["y"]}
    study = mkl.evidence_study(frame, mkl.Settings("y", mkl.on_sources(mkl.Linear(), sources=sources)))
    verdicts = {"clinic": "needed", "true": "needed", "ordered": "no evidence", "scarce": "too few rows"}
    assert study.sources["verdict"].to_dict() == verdicts
    assert study.sources.at["true", "rows"] == frame["true0"].count()
    assert study.table.loc[sources["ordered"], "p_related"].min() > 0.001
    assert "Merely having “ordered” goes with “y”." in " ".join(findings.evidence.notes(study))
    having = mkl.evidence_study(frame[["true0", "y"]].dropna(), mkl.Settings("y"))
    assert study.strengths["true0"] == pytest.approx(having.strengths["true0"])


def test_a_copy_is_only_related_and_noise_is_inconclusive():
    frame, sources = copied(0, "quantity", width=4)
    assert studied((frame, sources)).sources["verdict"].to_dict() == {"true": "needed", "copy": "related"}
    assert set(studied((frame, sources | {"again": sources["true"]})).sources["verdict"]) == {"related"}
    assert studied((frame.assign(y=frame["y"].to_numpy()[::-1]), sources)).finding.startswith("Inconclusive")


@pytest.mark.simulation
def test_a_source_with_more_columns_than_rows_gets_a_verdict():
    frame, sources = wide(0, 200, (300, 100, 3))
    frame[sources["rna"]] += 0.1 * (frame[["y"]] == "yes").to_numpy()
    study = studied((frame, sources))
    assert not study.conditional
    assert study.sources["verdict"].to_dict() == {"rna": "needed", "clinic": "needed", "protein": "no evidence"}


@pytest.mark.parametrize("size", [1, 3])
def test_the_kernel_test_holds_its_level_on_wide_noise_with_unequal_variances(size):
    generator, p = np.random.default_rng(0), []
    units = np.arange(90) // size
    site = units % 6
    nuisance = orth(np.eye(6)[site])
    for _ in range(150):
        features = (generator.normal(size=(90, 400))[units] + generator.normal(size=(6, 400))[site]) * (
            1 + site[:, None]
        )
        y = 3 * site + (1 + site) * generator.normal(size=90)[units]
        p.append(kernel_p(features @ features.T, y[:, None], nuisance, units))
    assert 0.04 < np.mean(np.array(p) < 0.1) < 0.16


@pytest.mark.simulation
def test_the_referrals_are_calibrations_own_on_the_rows_that_have_the_source():
    frame, sources = copied(0, "classes", 120, 3)
    frame.loc[:39, sources["copy"]] = np.nan
    settings = mkl.Settings("y", sources=sources, method="knn", repeats=2, confidence_level=0.9)
    table, peer = source_trials(frame, settings).table, trial_of(frame, replace(settings, exclude=sources["copy"]))
    assert table.at["true", "alone"] == peer.referred.mean()
    assert table.at["copy", "without"] == peer.referred[peer.result.rows >= 40].mean()
    assert table.at["true", "all"] == trial_of(frame, settings).referred.mean()


@pytest.mark.simulation
def test_a_panel_takes_the_site_as_given():
    frame, _ = sites(0, "quantity", 150, 6)
    study = mkl.panel_study(frame, mkl.Settings("y", adjust_for=["site"], repeats=2))
    assert study.order.names[:2] == ("site", "true0")
    assert all(order.names[0] == "site" for order in study.split_orders)
    assert study.finding.startswith("Adjusted for “site”.")
    assert "Every panel takes “site” as given." in findings.panel.cautions(study)
    aside = panel_order(frame, mkl.Settings("y", adjust_for=["site"], exclude=["site"]))
    assert aside.names[: aside.n_telling] == ("true0",)


def test_a_sources_price_is_paid_once():
    frame, sources = copied(0, "quantity", width=3)
    frame[sources["copy"]] = frame[sources["true"]].to_numpy() + 0.01 * frame[sources["copy"]]
    order = panel_order(frame, mkl.Settings("y", sources=sources, prices={"true": 50, "copy": 10, "copy1": 2}))
    assert set(order.names[:3]) == set(sources["copy"])
    assert [order.prices.total(names) for names in (["copy0", "copy2"], order.names[:3], order.names)] == [10, 12, 62]


@pytest.mark.simulation
def test_the_command_names_the_option_and_gives_the_referrals(kernelscope):
    frame, sources = sites(0, "classes", width=12)
    frame.to_csv("t.csv", index=False)
    with open("s.json", "w", encoding="utf-8") as file:
        file.write(mkl.Settings("y", sources=sources, method="knn", repeats=1).to_json())
    _, printed, told = kernelscope("evidence t.csv --settings s.json")
    assert "add --adjust-for site" in told
    assert "Referred: it alone" in printed
    found = json.loads(kernelscope("evidence t.csv --settings s.json --adjust-for site --json")[1])
    assert [(own["source"], own["verdict"]) for own in found["sources"]] == [
        ("true", "needed"),
        ("echo", "no evidence"),
    ]
    assert 0 < found["sources"][0]["all"] < found["sources"][0]["without"]


def test_a_source_that_holds_the_site_is_not_written_off_and_presence_needs_firm_evidence():
    frame, sources = sites(0, "quantity", width=6)
    study = studied((frame, sources | {"echo": [*sources["echo"], "site"]}), "site")
    assert "“echo” leaves out its “site”" in findings.sources.taken_as_given(study)[0]
    for p, named in ((0.04, False), (0.004, True)):
        notes = findings.sources.notes(replace(study, sources=study.sources.assign(p_present=[p, np.nan])))
        assert any("Merely having" in note for note in notes) == named
