"""What the story calls things."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from mkl_core.data.dataset import Dataset
from mkl_core.phrases import figure, quote

_IRREGULAR = {"person": "people", "child": "children", "woman": "women", "man": "men", "mouse": "mice", "fish": "fish"}
_ENDINGS = ((r"sis$", "ses"), (r"(?<=[^aeiou])y$", "ies"), (r"(?<=[sxz])$|(?<=[cs]h)$", "es"), (r"$", "s"))
_PEOPLE = {
    *("person", "child", "woman", "man", "adult", "baby", "patient", "donor", "participant", "respondent", "student"),
    *("customer", "client", "applicant", "borrower", "employee", "member", "passenger", "resident", "user", "visitor"),
}
_SAYS_NOTHING = re.compile(r"target|label|class|y|column[ _]?\d+|\d+", re.IGNORECASE)
_IS_NO_NOUN = re.compile(r"(is|has|was|had) .+|\w+[^e]ed|died", re.IGNORECASE)
_YES_OR_NO = ({"yes", "no"}, {"y", "n"}, {"true", "false"}, {"0", "1"})
_NEEDS_ITS_TARGET = re.compile(r"[-+]?[\d.]+|yes|no|true|false|y|n", re.IGNORECASE)


@dataclass(frozen=True)
class Words:
    """The presenter's words. Whatever is left empty is worked out."""

    row: str = "case"
    class_names: Mapping[str, str] = field(default_factory=dict)
    target: str = ""
    plural: str = ""
    subject: str = ""
    as_people: bool | None = None
    flag: str = ""  # a target such as "failed" or "relapse", which names the classes but is no word for both

    def for_table(self, dataset: Dataset) -> "Words":
        named = "outcome" if _SAYS_NOTHING.fullmatch(dataset.target) else dataset.target.replace("_", " ")
        yes_or_no = named != "outcome" and {name.lower() for name in dataset.classes} in _YES_OR_NO
        if not self.target and dataset.classes and (dataset.follow_up or yes_or_no or _IS_NO_NOUN.fullmatch(named)):
            return replace(self, target="outcome", flag=named)
        return replace(self, target=self.target or named)

    @property
    def rows(self) -> str:
        start, space, last = self.row.rpartition(" ")
        if self.plural or last in _IRREGULAR:
            return self.plural or f"{start}{space}{_IRREGULAR[last]}"
        return next(re.sub(end, new, self.row, count=1) for end, new in _ENDINGS if re.search(end, self.row))

    @property
    def people(self) -> bool:
        return self.row.rpartition(" ")[2].lower() in _PEOPLE if self.as_people is None else self.as_people

    def name(self, outcome: str | float) -> str:
        """A bare 1 or yes means nothing to an audience, so it gets the target's name."""
        if not isinstance(outcome, str):
            return figure(outcome)
        bare = self.target and _NEEDS_ITS_TARGET.fullmatch(outcome)
        return self.class_names.get(outcome) or (f"{self.flag or self.target}: {outcome}" if bare else outcome)

    def quoted(self, outcome: str) -> str:
        return quote(self.name(outcome))

    def those(self, outcome: str) -> str:
        return f"{self.quoted(outcome)} {self.rows}"


def sentence_case(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the rest alone, as in "FNA biopsy"."""
    return text[:1].upper() + text[1:]
