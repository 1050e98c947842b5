"""Studies keep found groups together, and say when there are too few to test."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mkl_core as mkl
from mkl_core.presentation.findings.evidence import readable_table
from mkl_core.presentation.plots.evidence import evidence_tree
from mkl_core.studies.relevance.evidence.additive_fit import AdditiveFit
from mkl_core.studies.relevance.evidence.bases import basis_of
from mkl_core.studies.relevance.evidence.measurements import Measurements
from mkl_core.studies.relevance.evidence.related import related_p
from mkl_core.studies.relevance.evidence.response import Multinomial
from mkl_core.studies.relevance.evidence.selection import with_groups
from mkl_core.studies.relevance.stability import stability_study
from tests import planted


def strong(groups, rows=200):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 4)), columns=list("abcd"))
    return frame.assign(hospital=rng.integers(groups, size=rows), y=frame["a"] + 0.5 * rng.normal(size=rows) > 0)


def test_evidence_with_too_few_groups_says_so_everywhere():
    study = mkl.evidence_study(strong(3), mkl.Settings("y", group="hospital"))
    assert study.finding.startswith("Too few groups to test any measurement: “hospital” makes 3 groups")
    for text in (study.finding, evidence_tree(study).title, readable_table(study).to_csv()):
        assert "too few groups" in text.lower()
        assert "no evidence" not in text
        assert "more rows" not in text


def test_the_groups_said_to_be_needed_are_enough_for_a_strong_link():
    settings = mkl.Settings("y", group="hospital")
    needed = mkl.evidence_study(strong(3), settings).few_groups.needed
    study = mkl.evidence_study(strong(needed + 1), settings)
    assert (study.few_groups, study.groups("needed")) == (None, [["a"]])


@pytest.mark.simulation
@pytest.mark.parametrize("study", [mkl.panel_study, mkl.relevance_study])
def test_other_headlines_blame_the_groups(study):
    frame, settings = strong(3), mkl.Settings("y", group="hospital", repeats=2)
    for outcome in (frame["y"], np.arange(len(frame)) % 2):
        assert "Too few groups" in study(frame.assign(y=outcome), settings).finding


@pytest.mark.simulation
def test_studies_treat_a_found_id_as_a_named_group():
    frame = planted.visits(30, 3, seed=0)
    found = mkl.Settings("y", mkl.on_each(mkl.Linear()), half_samples=2)
    named, apart = replace(found, group="patient_id"), replace(found, find_groups=False)
    for result in (
        lambda settings: mkl.evidence_study(frame, settings).tests["p_related"],
        lambda settings: mkl.panel_study(frame, replace(settings, method="knn", repeats=1)).table["explained"],
        lambda settings: stability_study(frame, settings).chosen,
    ):
        assert np.array_equal(result(found), result(named))
        assert not np.array_equal(result(found), result(apart))


def test_copies_count_once_in_the_evidence():
    frame = planted.visits(60, 1).drop(columns="patient_id")
    once, thrice = (mkl.evidence_study(pd.concat([frame] * times), mkl.Settings("y")) for times in (1, 3))
    pd.testing.assert_frame_equal(thrice.tests, once.tests)


@pytest.mark.simulation
def test_p_values_hold_over_repeat_visits_with_a_rare_outcome():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(100), rng.integers(1, 7, 100))
    noise = rng.normal(size=(100, 1_000))[patient] + 0.3 * rng.normal(size=(len(patient), 1_000))
    outcome = Multinomial((patient < 15).astype(float)[:, None], patient)
    p = related_p([basis_of(pd.Series(column)) for column in noise.T], outcome, 0)
    assert 0.02 < np.mean(p < 0.1) < 0.13
    assert np.mean(p < 0.01) < 0.02


def test_noise_that_a_patients_visits_share_stays_out_of_the_fit():
    chosen = []
    for seed in range(10):
        frame = planted.visits(60, 5, seed)
        X, patient = frame.filter(like="m"), pd.factorize(frame["patient_id"])[0]
        measurements = Measurements(X, [basis_of(column) for _, column in X.items()], np.arange(X.shape[1]))
        outcome = Multinomial(frame[["y"]].eq("yes").to_numpy(dtype=float), patient)
        chosen.append(len(with_groups(AdditiveFit.constant(outcome), measurements).features) - 1)
    assert np.mean(chosen) < 1
