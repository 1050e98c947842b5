"""The three things that cost money, as settings."""

from dataclasses import dataclass
from typing import Any

from mkl_core.errors import InputError
from mkl_core.phrases import choices_for, quote, quoted
from mkl_core.studies.kinds import ByName, FrozenDict

EVENTS = ("miss", "false_alarm", "referral")


@dataclass(frozen=True)
class ByEvent(ByName):
    """A number for each of `EVENTS`, or none at all."""

    def check(self, name: str, value: Any) -> FrozenDict:
        given = super().check(name, value)
        if unknown := [event for event in given if event not in EVENTS]:
            raise InputError(f"{name} has an entry {quote(unknown[0])}. {choices_for(unknown[0], EVENTS)}")
        if given and (absent := [event for event in EVENTS if event not in given]):
            raise InputError(f"{name} lacks {quoted(absent)}. Give all of {quoted(EVENTS)}.")
        return given
