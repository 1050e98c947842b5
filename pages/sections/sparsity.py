"""Relevance: the weights as ε moves."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from mkl_core import InputError, relevance_study
from mkl_core.extending import LOSSES, PENALTIES, Control, Loss, Penalty
from mkl_core.presentation import findings
from mkl_core.presentation.plots import pairs, weights
from mkl_core.presentation.plots.curves import curve_chart
from mkl_core.presentation.plots.playing import played_path
from mkl_core.studies.estimators import terms_of
from mkl_core.studies.relevance.curves import curve_of, drawable, refit_study
from mkl_core.studies.relevance.effects import effect_of
from mkl_core.studies.relevance.experiments import true_kernels
from mkl_core.studies.relevance.likeness import cost_study
from mkl_core.studies.relevance.path import RelevanceStudy, path_study
from pages.common import cache, choices, controls, folds, kernel_choice, show, stopping
from pages.common.workspace import Workspace
from pages.sections import defence, tradeoff

TITLE = "Sparsity (ε)"
_ONE_KERNEL = "One kernel"


def tab(ws: Workspace, answer: Any) -> None:
    controls_left, controls_right = st.columns(2, gap="medium", vertical_alignment="center")
    slider, play = controls_left.columns([3, 1], vertical_alignment="center")
    promise, reset, expert = controls_right.columns([6, 7, 7], vertical_alignment="center")
    with expert, st.popover("Loss and penalty", icon=":material/tune:", width="stretch"):
        _expert_settings(ws)
    with promise:
        controls.dial(ws)
    with play:
        playing = choices.kept(st.toggle, "Play the path", "play_path")
    with st.container():
        study = _study(ws)
    with answer:
        show.lead(study.finding)
    with slider:
        _slider(study)
    chosen = ws.settings.epsilon == "cv" and study.validation is not None
    tip = "Five-fold cross-validation picks the sparsest model that predicts as well as any, within noise."
    label = "ε chosen by the data" if chosen else "Let the data choose ε"
    reset.button(label, on_click=_let_the_data_choose, disabled=chosen, help=tip, width="stretch")

    starred = true_kernels(study) if choices.source() == "thirty" else []
    left, right = st.columns(2, gap="medium")
    with left:
        if playing:
            show.chart(played_path(study, starred), "played-path")
        else:
            bars = weights.relevance_bars(study, starred)
            show.chart(
                replace(bars, reading=f"{bars.reading} Click a bar to see it."), "weights", partial(_focus, study)
            )
        controls.look_at_pairs(ws)
    with right:
        tradeoff.curve(ws, study, playing)
    with st.container():
        controls.experiment()
    views = {_ONE_KERNEL: _kernels, "Each measurement": _measurements, "As ε moves": _path} | defence.VIEWS
    folds.look_closer("defence_tab", views, ws, study, starred)
    show.notes(findings.relevance.notes(study))
    show.aside(findings.relevance.fit_in_use(study))


def _kernels(_: Workspace, study: RelevanceStudy, __: Sequence[int]) -> None:
    if (grid := pairs.pair_map(study)) is None:
        _component(study)
        return
    left, right = st.columns(2, gap="medium")
    with left:
        reading = f"{grid.reading} Click a cell to see that pair."
        show.chart(replace(grid, reading=reading), "pair-map", partial(_focus, study))
    with right:
        _component(study)


def _measurements(ws: Workspace, study: RelevanceStudy, _: Sequence[int]) -> None:
    named = kernel_choice.sources(ws.columns)
    if not (ways := study.ways_to_add_up(named)):
        _curve(ws, study)
        return
    left, right = st.columns(2, gap="medium")
    with left:
        _curve(ws, study)
    with right:
        look: dict = {"format_func": "By {}".format, "required": True, "label_visibility": "collapsed"}
        by = choices.kept(st.segmented_control, "Add the kernel weights up", "totals", ways, **look)
        show.chart(weights.totals_bars(study.totals(by, named)), "totals")


def _path(_: Workspace, study: RelevanceStudy, starred: Sequence[int]) -> None:
    show.chart(weights.weight_path(study), "path")
    show.chart(weights.four_strengths(study, starred), "four-strengths")
    if kernel_choice.preset() == "slide_pairs" and study.settings.panels:
        show.notes([" ".join(findings.relevance.against_the_slides(study))])


def _curve(ws: Workspace, study: RelevanceStudy) -> None:
    if not (names := drawable(study)):
        show.aside("No number or category contributes at this ε, so there is no curve to draw.")
        return
    chosen = choices.get("curve") if choices.get("curve") in names else names[0]
    look: dict = {"format_func": "Effect of {}".format, "label_visibility": "collapsed", "showing": chosen}
    name = choices.kept(st.selectbox, "Effect of", "curve", names, **look)
    place, arguments = st.container(), (study.epsilon, *study.extra)
    quick = ws.run(cost_study).quick
    refits = ws.run(refit_study, *arguments) if quick else ws.on_request("Add a band", refit_study, *arguments)
    towards = choices.get("towards") if choices.get("towards") in study.dataset.classes else None
    with place:
        show.chart(curve_chart(curve_of(study, name, towards, refits)), "curve")


def _study(ws: Workspace) -> RelevanceStudy:
    try:
        return ws.run(relevance_study)
    except stopping.Stopped as error:
        path = ws.run(path_study)  # it stops here too, unless it had finished
        cache.explain(error)
        study = path.at(path.grid[len(path.grid) // 2])
        show.aside(f"Below is this path halfway along, at ε = {study.epsilon:.3g}. Move the slider to choose another.")
        return study


def _let_the_data_choose() -> None:
    choices.put("epsilon", "cv")
    stopping.resume()


def _slider(study: RelevanceStudy) -> None:
    def named(epsilon: float) -> str:
        return f"{epsilon:.4g} ({epsilon / study.grid[0]:.0%} of the maximum)" if epsilon else "no sparsity"

    choices.kept(
        st.select_slider,
        "Sparsity (ε, the lasso's λ)",
        "epsilon",
        study.path.epsilons[::-1].tolist(),
        showing=study.epsilon,
        on_pick=partial(choices.put, "epsilon"),
        format_func=named,
    )


def _expert_settings(ws: Workspace) -> None:
    loss, penalty = terms_of(ws.settings)
    losses = {name: entry for name, entry in LOSSES.items() if ws.classifying or entry.for_quantities}
    if len(losses) > 1:
        _pick("Loss", "loss", loss, losses)
    _pick("Penalty", "penalty", penalty, PENALTIES)
    solvers = {"auto": "Fastest", "cvxpy": "cvxpy, the slow reference"}
    choices.kept(st.radio, "Solver", "solver", list(solvers), format_func=solvers.get, horizontal=True)
    st.caption("ε is not comparable between losses or penalties, so a change here lets the data choose it again.")


def _pick(label: str, name: str, term: Loss | Penalty, offered: Mapping[str, Any]) -> None:
    """The names, and under them a box for each parameter of the one in use."""
    choices.kept(
        st.radio,
        label,
        name,
        list(offered),
        showing=term.name,
        on_pick=partial(_choose, name),
        format_func=lambda key: offered[key].label,
        captions=[entry.summary for entry in offered.values()],
    )
    for control in term.controls:
        _parameter_box(name, term, control)
    if refusal := st.session_state.pop(f"refused:{name}", None):
        show.problem(refusal)


def _parameter_box(name: str, term: Loss | Penalty, control: Control) -> None:
    now, whole = getattr(term, control.parameter), term.takes_whole_numbers(control.parameter)
    choices.kept(
        st.number_input,
        control.symbol,
        f"{name}.{term.name}.{control.parameter}",
        showing=now if whole or now is None else float(now),
        on_pick=lambda value: _choose(name, {"name": term.name, **term.described(), control.parameter: value}),
        step=1 if whole else 0.05,
        format="%d" if whole else "%g",
        **({"value": None} if now is None else {}),
    )


def _choose(name: str, value: Any) -> None:
    """The class has the last word on its parameters. If it refuses, the choice stays as it was."""
    try:
        choices.put(name, value)
    except InputError as error:
        st.session_state[f"refused:{name}"] = str(error)


def _focus(study: RelevanceStudy, kernel: int) -> None:
    choices.put("focus", study.specs[kernel].name)
    folds.bring_into_view("defence_tab", _ONE_KERNEL)


def _clicked(study: RelevanceStudy) -> int | None:
    focus = choices.get("focus")
    return next((j for j, spec in enumerate(study.specs) if spec.name == focus), None)


def _component(study: RelevanceStudy) -> None:
    """The kernel that was clicked, or else the leading one."""
    clicked, classes = _clicked(study), study.dataset.classes
    kernel = (study.leader or 0) if clicked is None else clicked
    towards = choices.get("towards") if choices.get("towards") in classes else None
    with st.container():
        effect = effect_of(study, kernel, towards)
        show.chart(pairs.effect_chart(effect), "component")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if len(classes) > 2:
                choices.kept(st.selectbox, "Push towards", "towards", classes, showing=effect.towards, width=220)
            if clicked is not None:
                st.button("Follow the leader again", on_click=choices.put, args=("focus", None), type="tertiary")
            elif study.leader is not None:
                st.caption("This is the leading kernel. Click a bar to see another.")
