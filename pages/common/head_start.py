"""A browser takes two seconds to start the app. Meanwhile, the server begins on what the address asks for."""

import time
from collections.abc import Mapping
from contextlib import suppress
from threading import Lock, Thread

from mkl_core import InputError, evidence_study, relevance_study
from mkl_core.progress import reporting
from mkl_core.studies.calibration.baselines import strongest_rival
from mkl_core.studies.calibration.held_out import calibration_study, method_study
from mkl_core.studies.deployment.prediction import fit_and_test
from pages.common import bookmark, choices, shared_results, workspace
from pages.common.samples import SAMPLES

_MOST_SECONDS = 5  # no Stop button reaches this work
_busy = Lock()


def begin(page: str, query: Mapping[str, str]) -> None:
    if query.get("sample", choices.OPENING) in SAMPLES and _busy.acquire(blocking=False):
        Thread(target=_work_ahead, args=(page, query), daemon=True).start()


def _work_ahead(page: str, query: Mapping[str, str]) -> None:
    deadline = time.monotonic() + _MOST_SECONDS

    def in_time(*_: object) -> None:
        if time.monotonic() > deadline:
            raise TimeoutError

    shared_results.working.set(True)
    try:
        made = choices.trying(bookmark.from_query(query), query.get("sample", choices.OPENING))
        with made, reporting(in_time), suppress(InputError, TimeoutError):
            _first_studies(page, workspace.current())
    finally:
        _busy.release()


def _first_studies(page: str, ws: workspace.Workspace) -> None:
    if page in ("", "relevance"):
        ws.run(relevance_study if SAMPLES[choices.source()].opens_on_kernels else evidence_study)
    elif page == "present":
        ws.run(method_study)
        ws.run(strongest_rival)
    elif page == "calibration":
        ws.run(calibration_study)
    elif page in ("predict", "check"):
        ws.run(fit_and_test, ws.data.table.record)
