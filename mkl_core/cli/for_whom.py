"""What ``calibrate`` adds for subgroups, for --order and for the highest risks."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from mkl_core.cli.terminal import records
from mkl_core.presentation.findings import capture
from mkl_core.presentation.findings import subgroups as words
from mkl_core.studies.calibration.capture import capture_study
from mkl_core.studies.calibration.for_whom import subgroup_study
from mkl_core.studies.calibration.temporal_validation import time_study
from mkl_core.studies.dataset import dataset_of, has_subgroups
from mkl_core.studies.settings import Settings


@dataclass(frozen=True)
class Addition:
    finding: str
    notes: list[str]
    readable: pd.DataFrame
    table: pd.DataFrame
    figures: dict[str, Any] = field(default_factory=dict)

    def as_json(self) -> dict[str, Any]:
        return {"finding": self.finding, **self.figures, "table": records(self.table)}


def additions(frame: pd.DataFrame, settings: Settings) -> dict[str, Addition]:
    """Each under its key in the JSON."""
    found = {}
    if has_subgroups(dataset := dataset_of(frame, settings), settings):
        errors = (study := subgroup_study(frame, settings)).errors
        notes = [*words.notes(study), words.how_judged(errors)]
        if words.needs_each_class(study):
            notes.append("--per-class keeps the promise within each class.")
        elif len(errors.short) and not study.apart:
            notes += ["--per-subgroup keeps the promise within each subgroup.", *words.too_small(study)]
        found["subgroups"] = Addition(errors.finding, notes, words.readable_table(errors), errors.table)
    if settings.order:
        timed = time_study(frame, settings)
        found["later_rows"] = Addition(timed.finding, words.time_notes(timed), words.time_table(timed), timed.table)
    if dataset.classes:
        found["highest_risks"] = _highest_risks(frame, settings)
    return found


def _highest_risks(frame: pd.DataFrame, settings: Settings) -> Addition:
    study = capture_study(frame, settings)
    (in_use,) = records(study.table[study.table["looked_at"] == study.capacity].head(1))
    figures = {"event": study.event, **in_use, "beats_chance": capture.beats_chance(study)}
    return Addition(study.finding, capture.how_counted(study), capture.readable_table(study), study.table, figures)
