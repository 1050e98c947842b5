"""The subgroups that each have their own promise."""

from typing import Any

from mkl_core.conformal.mondrian import MondrianCategories
from mkl_core.data.dates import DATE_FORMS
from mkl_core.data.subgroups import Subgroups
from mkl_core.saving import codecs as c
from mkl_core.saving.records import Key, record
from mkl_core.saving.state.tables import TEXTS, by_name


def _check_subgroups(subgroups: Subgroups, place: c.Place) -> None:
    place.at("edges").require(list(subgroups.edges) == sorted(set(subgroups.edges)), "is not in order")
    place.at("levels").require(bool(subgroups.edges) != bool(subgroups.levels), "does not fit the edges")
    dated = subgroups.date_form is None or all(abs(edge) < 1e6 for edge in subgroups.edges)
    place.at("edges").require(dated, "holds a number that is no date")


_SUBGROUPS = record(
    Subgroups,
    Key("column", c.TEXT),
    Key("edges", c.list_of(c.NUMBER, into=tuple), default=()),
    Key("levels", c.list_of(c.TEXT, into=tuple, distinct=True), default=()),
    Key("others", c.FLAG),
    Key("blanks", c.FLAG),
    Key("date_form", c.or_null(c.one_of(*DATE_FORMS)), default=None),
    Key("sources", by_name(TEXTS), default=()),
    check=_check_subgroups,
)
_MONDRIAN = record(
    MondrianCategories,
    Key("subgroups", _SUBGROUPS, settles=lambda subgroups: {"subgroups": len(subgroups.names)}),
    Key("codes", c.integers("members", below="subgroups")),
    Key("sizes", c.array("whole numbers", lambda dtype: dtype.kind == "i", ("subgroups", "kinds"))),
)
MONDRIAN_KEY = Key("within", c.or_null(_MONDRIAN), "within_", default=None)


def check_mondrian(model: Any, place: c.Place) -> None:
    if model.within_:
        count = model._n_scores
        place.at("within").require(len(model.within_.codes) == count, "does not fit the ranked rows")
        kinds = len(model.classes_) if getattr(model, "per_class", False) else 1
        sizes = model.within_.sizes
        add_up = sizes.sum() == count if model._rank_weights is None else sizes.sum() <= count
        place.at("within").require(sizes.shape[1] == kinds and sizes.min() >= 0 and add_up, "has wrong sizes")
