"""No study reads a setting that it has not declared, so no cached result can be stale."""

import sys
from dataclasses import replace
from importlib import import_module
from pkgutil import walk_packages

import pytest

import mkl_core as mkl
from mkl_core.studies.calibration.held_out import method_study
from mkl_core.studies.choice import SPARSE
from mkl_core.studies.dependencies import NEEDS, remembering
from mkl_core.studies.methods import METHODS
from mkl_core.studies.settings import CHOICES, names_in
from tests import planted

for module in walk_packages(mkl.studies.__path__, "mkl_core.studies."):
    import_module(module.name)

FRAME = planted.classes(48)
SETTINGS = mkl.Settings("target", mkl.on_pairs(mkl.Linear()), epsilon=0.1, method="knn", repeats=1, half_samples=2)
ARGUMENTS = {"comparison_study": [(3,)], "refit_study": [0.1], "epsilon_sweep": [0.1], "lambda_sweep": [1.0]}
COSTS = {"miss": 20, "false_alarm": 4, "referral": 1}
REQUIRED = {
    **{name: {"by": "c", "method": "blend"} for name in ("subgroup_study", "subgroup_price")},
    **{name: {"order": "d"} for name in ("later_rows_study", "time_study")},
    **{
        name: {"costs": COSTS}
        for name in ("priced_cases", "promise_worth", "single_level_worth", "recommendation_study", "decision_study")
    },
}
# Read on the way, and then replaced or not used: the sparse estimator is built whole even where it is never fitted.
OVERRIDDEN = {
    "comparison_study": {"method"},
    # Like the kernel weights, the sweeps take no notice of a panel or of subgroups.
    "epsilon_sweep": {"epsilon", "panel", "per_subgroup"},
    "lambda_sweep": {"lam", "panel", "per_subgroup"},
    "cost_study": {"epsilon", "seed"},
    "likeness_study": {"epsilon", *names_in(SPARSE)},
    **{name: {"epsilon"} for name in ("path_study", "validation_study", "stability_study")},
}


class Watched(mkl.Settings):
    """Records which settings are read by name, rather than copied or compared as a whole."""

    read = None

    def __getattribute__(self, name):
        caller = sys._getframe(1).f_code
        whole = caller.co_name in ("replace", "__post_init__", "__hash__", "__eq__", "claimed_columns", "dataset_of")
        whole = whole or caller.co_name == "named_sources"
        if name in CHOICES and Watched.read is not None and not whole:
            Watched.read.add(name)
        return super().__getattribute__(name)


def settings_read(work, settings, monkeypatch):
    watched = Watched(**vars(settings))
    monkeypatch.setattr(Watched, "read", set())
    work(watched)
    return Watched.read


@pytest.mark.simulation
@pytest.mark.parametrize("study", NEEDS, ids=lambda study: study.__name__)
def test_a_study_reads_only_what_it_declares(study, monkeypatch):
    arguments = ARGUMENTS.get(study.__name__, [])
    settings = replace(SETTINGS, **REQUIRED.get(study.__name__, {}))
    read = settings_read(lambda watched: study.__wrapped__(FRAME, watched, *arguments), settings, monkeypatch)
    assert "target" in read
    assert read - OVERRIDDEN.get(study.__name__, set()) <= NEEDS[study].possible


@pytest.mark.parametrize(("task", "key"), [(task, key) for task, methods in METHODS.items() for key in methods])
def test_a_method_reads_only_what_it_declares(task, key, monkeypatch):
    method = METHODS[task][key]
    assert settings_read(method.build, SETTINGS, monkeypatch) <= {*method.settings, "seed"}


def test_a_result_is_reused_until_something_that_it_needs_changes():
    held = {}

    def store(name, key, work, keep):
        return held[name, key] if (name, key) in held else held.setdefault((name, key), work())

    with remembering(FRAME, store):
        first = method_study(FRAME, SETTINGS)
        assert method_study(FRAME, replace(SETTINGS, epsilon=0.3, lam=9, confidence_level=0.8, kernels=None)) is first
        assert method_study(FRAME, replace(SETTINGS, k=5)) is not first
        assert method_study(FRAME.assign(a=0.0), SETTINGS) is not first
        path = mkl.relevance_study(FRAME, SETTINGS).path
        assert mkl.relevance_study(FRAME, replace(SETTINGS, epsilon=0.05)).path is path
