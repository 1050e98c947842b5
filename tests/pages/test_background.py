"""The bars never wait for the curve, and nothing that the visitor does makes its work start again."""

from threading import Event

from mkl_core.progress import checkpoint
from mkl_core.studies.calibration import sweep
from tests import planted
from tests.pages.test_folds import charts
from tests.pages.test_pages import SPARSITY, curves_arrive, opened, said


def test_the_curve_is_worked_out_once_whatever_moves(monkeypatch):
    gate, calls, real = Event(), [], sweep.held_out

    def slow(*arguments):
        calls.append(arguments)
        while not gate.wait(0.01):
            checkpoint()
        return real(*arguments)

    monkeypatch.setattr(sweep, "held_out", slow)
    app = opened(planted.classes(80), preset="pairs", tab=SPARSITY, method="knn", confidence_level=0.8)
    for epsilon in (0.05, 0.1):
        assert charts(app, "relevance", epsilon=epsilon) == {"weights"}
        assert f"kept at ε = {epsilon}" in said(app)
    assert "You stopped" in said(app.button("stop-meanwhile").click().run())
    app.button("go-on-epsilon_sweep").click().run()
    gate.set()
    curves_arrive(app)
    assert charts(app, "relevance", epsilon=0.2, confidence_level=0.9) == {"weights", "tradeoff"}
    assert "At 90% for each class" in said(app)
    assert len(calls) == 1


def test_a_slow_curve_waits_to_be_asked_for():
    app = opened(planted.classes(40), epsilon=0.05, tab=SPARSITY, method="knn", repeats=11)
    assert charts(app, "relevance") == {"weights"}
    assert app.button("ask-epsilon_sweep").label == "Test every ε on held-out rows"
    assert "job:epsilon_sweep" not in app.session_state["results"]
