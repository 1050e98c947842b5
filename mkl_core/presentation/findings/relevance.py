"""What the kernel weights say."""

from collections.abc import Sequence

import numpy as np

from mkl_core.kernels.alignment import STAND_IN_CORRELATION
from mkl_core.kernels.blocks import KernelSpec
from mkl_core.kernels.families import Gaussian, Kernel
from mkl_core.phrases import counted, listing, percent, quote, quoted
from mkl_core.presentation.findings.few_groups import too_few
from mkl_core.presentation.findings.subgroups import presence
from mkl_core.studies.presence import telling_presence
from mkl_core.studies.relevance.curves import Curve
from mkl_core.studies.relevance.experiments import recovered_weight
from mkl_core.studies.relevance.few_groups import few_groups
from mkl_core.studies.relevance.headline import lead_of
from mkl_core.studies.relevance.likeness import Likeness
from mkl_core.studies.relevance.path import RelevanceStudy
from mkl_core.studies.relevance.stability import Stability
from mkl_core.studies.relevance.tightening import TighteningStudy
from mkl_core.studies.wording import finding_of

TIE_NOTE = (
    "At this ε, other pairings of the same measurements fit exactly as well, so the weight is shared evenly among "
    "them. Trust the measurements that recur more than any one pair."
)
_SLIDE_PAIRS = (("radius", "concave points"), ("perimeter", "smoothness"))


@finding_of.register
def _(study: RelevanceStudy) -> str:
    return adjusted(_heaviest(study), study.settings.adjust_for)


def adjusted(finding: str, adjust_for: Sequence[str]) -> str:
    return f"Adjusted for {quoted(adjust_for)}. {finding}" if adjust_for else finding


def _heaviest(study: RelevanceStudy) -> str:
    kept, total = int((study.weights > 0).sum()), len(study.specs)
    few = few_groups(study.dataset.groups)
    if study.leader is None:
        if study.validation and study.point == study.nearest(study.validation.epsilons[study.validation.chosen]):
            if few:
                return f"No kernel is kept. {too_few(study.dataset, few, 'test one')}"
            return "No kernel predicts held-out rows clearly better than a constant, so none is kept."
        return "At this sparsity every kernel is dropped."
    lead, spec = lead_of(study, study.leader), study.specs[study.leader]
    heaviest = f"The heaviest kernel {_looks_at(spec, study.specs, lead.sides)}"
    weight = (
        f"It has {_share(study.weights.max())} of the kernel weight, with {kept:,} of {counted(total, 'kernel')} kept."
    )
    shares = study.path.shares.iloc[study.point]
    if spec.source and (mover := study.specs[int(shares.to_numpy().argmax())]).subject != spec.subject:
        weight += f" The largest share of the prediction, {_share(shares.max())}, goes to {mover.subject}."
    if few and (lead.passenger or not lead.beyond_noise):
        return f"{heaviest}. {too_few(study.dataset, few, 'test that')}"
    if not lead.beyond_noise:
        return f"Inconclusive: t{heaviest[1:]}, which is not clearly better than noise. {weight}"
    return f"{heaviest}{f', though {lead.passenger} adds nothing clear' if lead.passenger else ''}. {weight}"


def _looks_at(spec: KernelSpec, specs: Sequence[KernelSpec], sides: Sequence[Sequence[str]] = ()) -> str:
    """A kernel in plain words. Where all look at the same columns, they differ only in shape."""
    if spec.source:
        return f"looks at {spec.subject}"
    if len(spec.columns) <= 2:
        return f"looks at {' with '.join(map(_with_stand_ins, sides or [[name] for name in spec.columns]))}"
    together = f"{len(spec.columns):,} measurements together"
    if any(other.columns != spec.columns for other in specs):
        return f"looks at {together}"
    return f"draws {_shape(spec.kernel)} through all {together}, so it singles none out"


def _shape(kernel: Kernel) -> str:
    if kernel.linear:
        return "a straight line"
    if isinstance(kernel, Gaussian) and kernel.sigma2 is None and kernel.stretch != 1:
        return "a tight curve" if kernel.stretch < 1 else "a gentle curve"
    return "a curve"


def _share(share: float) -> str:
    return percent(min(round(share, 9), 1))


def _with_stand_ins(names: Sequence[str]) -> str:
    name, *others = names
    if not others:
        return name
    return f"{name} (much like {listing(others) if len(others) <= 2 else f'{len(others):,} others'})"


def fit_in_use(study: RelevanceStudy) -> str:
    loss, penalty = study.task.loss, study.task.penalty
    return (
        "The fit trades a loss, for its misses, against a penalty on the kernels, whose strength is ε. "
        f"Loss: {loss.label}. {loss.summary} Penalty: {penalty.label}. {penalty.summary}"
    )


def margin_in_use(cost: float) -> str:
    return (
        f"Loss: Hinge, as in a support vector machine. A row on the wrong side of the margin costs C = {cost:g} times "
        "its shortfall. There is no ε here: the weights must add up to 100%, which tends to leave few kernels."
    )


def stability_finding(study: RelevanceStudy, stability: Stability) -> str:
    if not (stable := stability.stable(study)):
        if few_groups(study.dataset.groups):
            return "Too few groups to tell what is stable"
        return "Inconclusive: nothing is chosen clearly more firmly than with shuffled labels"
    counting = ", counting stand-ins" if any(name in study.stand_ins for name in stable) else ""
    return f"Stable beyond what shuffled labels give{counting}: {quoted(stable)}"


def curve_finding(curve: Curve) -> str:
    name, values, grid = quote(curve.name), curve.values, curve.grid
    outcome = f"the push towards {quote(curve.towards)}" if curve.towards else f"fitted {quote(curve.target)}"
    if not np.ptp(values):
        return f"At this ε, {name} does not move {outcome}"
    if curve.within_noise:
        return f"Inconclusive: the effect of {name} is no larger than its uncertainty"
    if grid.dtype == object:
        return f"By {name}, {outcome} is highest for {quote(grid[values.argmax()])}"
    steps = np.diff(values)
    if abs(steps.sum()) >= 0.9 * np.abs(steps).sum():
        return f"As {name} rises, {outcome} {'rises' if steps.sum() > 0 else 'falls'}"
    low, high = (f"{float(f'{grid[place]:.3g}'):,.12g}" for place in (values.argmin(), values.argmax()))
    return f"Over {name}, {outcome} is lowest near {low} and highest near {high}"


def notes(study: RelevanceStudy) -> list[str]:
    path, said = study.path, [*study.notes, *_lacking(study)]
    if path.gaps.max() > study.task.tol * path.objectives[0] + 1e-14:
        said.append(f"Some fits stopped up to {path.gaps.max():.1e} short of the optimum, so their weights are rough.")
    return said + [TIE_NOTE] * bool(path.tied[study.point])


def _lacking(study: RelevanceStudy) -> list[str]:
    schema, rows = study.task.schema, study.task.rows
    if not (having := schema.having(rows)):
        return []
    counts = listing(f"{have.sum():,} for {quote(str(name))}" for name, have in having.items())
    judged = f"A source's weight and share are judged on the rows that have it: of {len(rows):,}, {counts}."
    return [judged, *presence(telling_presence(study.dataset, schema.sources))]


def precision(study: RelevanceStudy) -> str:
    gap = study.path.gaps[study.point]
    return f"The fit shown is within {gap:.1e} of the best possible objective (its duality gap)."


def stand_ins(study: RelevanceStudy) -> str:
    families = list(dict.fromkeys(study.stand_ins.values()))
    listed = "; ".join(listing(family, "or") for family in families[:8]) or "none"
    more = f"; and {counted(len(families) - 8, 'more group')}" if len(families) > 8 else ""
    return f"Stand-ins, whose ranks all correlate at {STAND_IN_CORRELATION} or more: {listed}{more}."


def recovery(study: RelevanceStudy, likeness: Likeness) -> str:
    true, grouped = recovered_weight(study, likeness)
    return f"{percent(true)} of the weight is on the true kernels, and {percent(grouped)} on their look-alike groups."


def against_the_slides(study: RelevanceStudy) -> list[str]:
    """For each pair that Koltchinskii's slides name, what this path does with it."""
    weights, sentences = study.path.weights[study.path.epsilons > 0], ["Koltchinskii's slides name two pairs."]
    for pair in _SLIDE_PAIRS:
        named = [
            s.name for s in study.specs if len(s.columns) == 2 and all(any(w in c for c in s.columns) for w in pair)
        ]
        heaviest, title = weights[named].max(axis=1).fillna(0), " + ".join(pair)
        leads = heaviest.index[(heaviest > 0) & (heaviest >= weights.max(axis=1))]
        if len(leads):
            sentences.append(
                f"This agrees on {title}, but only for ε from {leads.min():.2g} to {leads.max():.2g}, where it leads."
            )
        elif heaviest.any():
            sentences.append(f"It differs on {title}: it never leads, and weighs at most {percent(heaviest.max())}.")
        else:
            sentences.append(f"It differs on {title}: it is never kept.")
    leaders = [study.at(study.path.epsilons[point]).leader for point in study.panel_points[1:]]
    subjects = dict.fromkeys(study.specs[leader].subject for leader in leaders if leader is not None)
    return [*sentences, f"At the slides' own values of ε, the lead goes to {listing(subjects) or 'no pair'}."]


@finding_of.register
def _(study: TighteningStudy) -> str:
    if not study.weights.any():
        return "Every kernel is constant on these rows, so none gets any weight."
    leader = study.specs[int(study.weights.to_numpy().argmax())]
    return adjusted(
        f"For the widest margin between the classes, the heaviest kernel {_looks_at(leader, study.specs)}. "
        f"It has {_share(study.weights.max())} of the kernel weight.",
        study.adjusted_for,
    )


def tightening_notes(study: TighteningStudy) -> list[str]:
    said, total = list(study.notes), len(study.specs)
    if single := study.n_single:
        share = "every kernel here is one" if single == total else f"{single:,} of these {total:,} are such"
        said.append(f"λ has no effect on a single-column kernel, and {share}. Pairs and sources do respond to it.")
    if study.open_gap:
        said.append(f"The bounds are still {study.open_gap:.2%} apart, so these weights are rough. Lower C.")
    return said
