"""Visitors' studies share a process."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import mkl_core as mkl
from mkl_core.progress import reporting
from tests import planted


def test_a_fit_that_stands_still_at_any_checkpoint_holds_up_no_other():
    X = planted.classes(30)
    y, answers = X.pop("target"), []

    def answer():
        return mkl.ConformalMKLClassifier().fit(X, y).predict_p(X[:1]).tolist()

    def wait_for_another(pool, *_):
        answers.append(pool.submit(answer).result(timeout=30))

    with ThreadPoolExecutor(1) as pool, reporting(partial(wait_for_another, pool)):
        own = answer()
    assert answers
    assert all(other == own for other in answers)
