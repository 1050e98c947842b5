import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from hypothesis import given
from hypothesis import strategies as st

import mkl_core as mkl
from mkl_core.models.splits import fold_numbers, random_part
from mkl_core.parallel import workers
from tests import planted


@given(st.lists(st.integers(0, 9), min_size=4).filter(lambda groups: len(set(groups)) > 1), st.integers(0, 99))
def test_a_group_stays_on_one_side(groups, seed):
    groups, codes = np.array(groups), np.arange(len(groups)) % 2
    for sides in (
        fold_numbers(len(groups), 5, seed, codes, groups),
        random_part(len(groups), 0.25, seed, codes, groups),
    ):
        assert pd.Series(sides).groupby(groups).nunique().max() == 1
        assert len(set(sides)) > 1


def test_a_rare_class_has_the_same_chance_of_the_stratified_quarter():
    codes = np.array([0] * 38 + [1] * 2)
    assert np.mean([random_part(40, 0.25, seed, codes)[-1] for seed in range(2_000)]) == pytest.approx(0.25, abs=0.03)


def studies():
    frame, settings = (
        planted.classes(),
        mkl.Settings("target", mkl.on_pairs(mkl.Linear()), methods=["knn", "margin"], repeats=3),
    )
    return mkl.relevance_study(frame, settings).validation.losses.tolist(), mkl.calibration_study(
        frame, settings
    ).table.to_dict()


@pytest.mark.simulation
def test_results_do_not_depend_on_the_workers():
    with workers(2):
        parallel = studies()
    assert parallel == studies()


@pytest.mark.simulation
def test_the_same_studies_run_on_a_dask_cluster():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, processes=False, protocol="tcp://", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        with workers(scheduler=cluster.scheduler_address):
            remote = studies()
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) >= 5
    assert remote == studies()
