"""What was read, and what will be done with it."""

from collections.abc import Mapping, Sequence

import pandas as pd

from mkl_core.data.dataset import Dataset
from mkl_core.data.sources import among, lackable, lacking_sources
from mkl_core.limits import MIN_GAPS_FOR_LEVEL
from mkl_core.phrases import counted, listing, quote, quoted
from mkl_core.reading.joining import Joined
from mkl_core.reading.table import Table
from mkl_core.studies.wording import finding_of

NO_MEASUREMENTS = "This table has only a model's scores. To see which measurements matter, give those beside them."
HORIZON = "Every page asks about the event by this time. A later one has more events, and fewer rows to tell of them."


def shape(table: Table) -> str:
    return f"{counted(len(table.frame), 'row')} and {counted(table.frame.shape[1], 'column')}"


@finding_of.register
def as_read(table: Table) -> str:
    guesses = ", ".join(f"{guess.option.replace('_', ' ')}: {guess.shown}" for guess in table.guesses)
    return f"Read {shape(table)}{f' ({guesses})' if guesses else ''}."


@finding_of.register
def _(joined: Joined) -> str:
    size = f"{counted(len(joined.frame), 'row')} and {counted(joined.frame.shape[1], 'column')}"
    return f"Joined {quoted(joined.sources)} by {quote(joined.id_column)} into {size}."


@finding_of.register
def question(dataset: Dataset) -> str:
    kind = f"one of {len(dataset.classes)} classes" if dataset.task == "classification" else "a quantity"
    if dataset.scores:
        beside = f", beside ours from {counted(dataset.X.shape[1], 'measurement')}" * (not dataset.only_scores)
        return f"We test your model's prediction of “{dataset.target}”, {kind}{beside}."
    if asked := dataset.follow_up:
        return f"We predict {asked.event_by}, from {counted(dataset.X.shape[1], 'measurement')}."
    return f"We predict “{dataset.target}”, {kind}, from {counted(dataset.X.shape[1], 'measurement')}."


def gaps(dataset: Dataset, sources: Mapping[str, Sequence[str]] | None) -> list[str]:
    """The blanks of a source that a row lacks as a whole are no gaps."""
    sources = lackable(among(dataset.X.columns, sources or {}))
    lacking = {str(name): int(count) for name, count in lacking_sources(dataset.X, sources).sum().items() if count}
    absent = {column: lacking[name] for name in sorted(lacking, key=lacking.__getitem__) for column in sources[name]}
    each = listing(f"{quote(name)} in {counted(count, 'row')}" for name, count in lacking.items())
    said = [f"Lacking as a whole: {each}. A source's kernel is prepared on the rows that have it."] * bool(lacking)
    fates: dict[str, dict[str, int]] = {}
    for name, blanks in dataset.missing.items():
        if not (count := blanks - absent.get(name, 0)):
            continue
        own = dataset.roles[name].kind == "category" and count >= MIN_GAPS_FOR_LEVEL
        fate = "count as a separate category" if own else "be filled from training rows only"
        fates.setdefault(fate, {})[name] = count
    return said + [
        f"{counted(sum(held.values()), 'gap')} in {quoted(held)} will {fate}." for fate, held in fates.items()
    ]


def set_aside(dataset: Dataset) -> dict[str, str]:
    """Each column that is not used, with the reason, unless the dataset's notes tell of it."""
    noted = (made.columns[0] for made in dataset.decisions if made.undo == "include" and made.note in dataset.notes)
    grouped = any(made.undo == "ungroup" and not made.undone for made in dataset.decisions)
    reserved = [dataset.weight_column, *(dataset.follow_up.time if dataset.follow_up else ())]
    used = {*dataset.X, dataset.target, *noted, *[dataset.group_column] * grouped}
    return {
        name: role.reason
        for name, role in dataset.roles.items()
        if name not in {*used, *reserved} and role.kind != "score"
    }


def of_join(joined: Joined, dataset: Dataset) -> list[str]:
    """What anyone should know of a join before they read a finding."""
    left = len(dataset.unlabelled)
    unused = f" {counted(left, 'row')} with no {quote(dataset.target)} {'is' if left == 1 else 'are'} not studied."
    lone = [f"{len(ids):,} in {quote(source)}" for source, ids in joined.unmatched.items() if ids]
    return [joined.notes[0] + unused * bool(left), *[f"Ids that match no other file: {listing(lone)}."] * bool(lone)]


def odd_ids(joined: Joined) -> pd.DataFrame:
    """Every id that is in one source only, or that a source repeats."""
    kinds = {"In no other source": joined.unmatched, "Repeated": joined.repeated}
    records = [(name, source, kind) for kind, ids in kinds.items() for source, own in ids.items() for name in own]
    return pd.DataFrame(records, columns=["Id", "Source", "What is odd"])
