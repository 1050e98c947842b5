"""A report is searched for planted names and values, as someone who was sent it could."""

import base64
import html
import json
import re

import numpy as np
import pandas as pd
import pytest

import mkl_core as mkl
from mkl_core.presentation import withheld
from mkl_core.presentation.report import html_report
from tests import planted

ROWS = 120
QUICK = {"repeats": 2, "epsilon": 0.02}


def contents(page):
    """The report's text, and every number in it, with Plotly's arrays decoded."""
    body, numbers = page[page.index("<body>") :], []

    def decoded(match):
        array = json.loads(match[0])
        numbers.extend(np.frombuffer(base64.b64decode(array["bdata"]), array["dtype"]).tolist())
        return ""

    text = html.unescape(re.sub(r'\{"dtype":[^{}]*\}', decoded, body))
    return text, np.array([*numbers, *map(float, re.findall(r"-?\d+\.\d+", text))])


def found(values, numbers):
    return int(np.isclose(np.ravel(values)[:, None], numbers, rtol=1e-9, atol=0).any(axis=1).sum())


def people(make):
    frame = make(ROWS).assign(name=[f"Zebedee{row}" for row in range(ROWS)], turn=np.arange(ROWS) + 0.123456789)
    frame["ward"] = np.where(frame["a"] > 0, "north", "south")
    frame.loc[7, "ward"], frame.loc[11, "c"] = "Quillfeather", 98765.4321
    return frame


@pytest.mark.simulation
@pytest.mark.parametrize(
    ("make", "kernels", "method"),
    [
        (planted.classes, mkl.on_pairs(mkl.Linear(), columns=["a", "b", "ward"]), "logistic"),
        (planted.quantity, mkl.on_each(mkl.Gaussian(), columns=["a", "b", "ward"]), "line"),
    ],
)
def test_a_report_holds_single_rows_only_if_asked(make, kernels, method):
    frame = people(make)
    options = {"by": "ward", "order": "turn", "id_column": "name", "method": method, "methods": [method]}
    settings = mkl.Settings("target", kernels, **options, **QUICK | {"repeats": 4})  # so that every row is tested
    read = ("“b” holds numbers apart from “ask Dr Okonkwo” in row 31, read as missing.",)
    values, planted_words = frame.select_dtypes("number"), ("Quillfeather", "98765.43", "row 12", "Okonkwo", "row 31")

    text, numbers = contents(html_report(frame, settings, "t.csv", warnings=read))
    assert [word for word in (*planted_words, "Zebedee") if word in text] == []
    assert found(values, numbers) == 0
    assert all(words in text for words in ("north", "Each dot is a bin", "far from its other", "holds no single row"))

    text, numbers = contents(html_report(frame, settings, "t.csv", warnings=read, with_rows=True))
    assert all(word in text for word in (*planted_words, withheld.HOLDS_ROWS))
    assert found(values, numbers) >= ROWS


def test_the_settings_lose_a_kernels_ids_and_matrix():
    names = ["Zebedee", "Quillfeather"]
    kinship = mkl.Precomputed(pd.DataFrame([[1, 0.4321], [0.4321, 1]], index=names, columns=names))
    settings = mkl.Settings("target", mkl.on_each(kinship, columns=["name"]) + mkl.on_each(mkl.Linear()), seed=77)
    text = withheld.settings_without_ids(settings)
    assert [word in settings.to_json() and word not in text for word in (*names, "4321")] == [True] * 3
    assert json.loads(text)["seed"] == 77


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("“x1” is -1.5e+09 in row 3, far from (0.1 to 4).", "“x1” is … in row …, far from (… to …)."),
        ("“1,234” could mean 1.234 or 1234.", "“…” could mean … or …."),
        ("“x1” holds “Ann “Nan” Lee” too.", "“x1” holds “…” too."),
        ("It holds “Ann” Lee” too.", "It holds “…” too."),
        ("“x1”: 20090 to 41000 would be 1955-01-01 to 2012-04-01.", "“x1”: … to … would be … to …."),
        ("Set aside 3 rows without “x1”.", "Set aside 3 rows without “x1”."),
    ],
)
def test_a_warning_loses_its_cells_and_keeps_its_point(text, left):
    assert withheld.without_cells(text, {"“x1”"}) == left


def test_one_persons_many_rows_do_not_make_a_category_common():
    column = pd.Series(["Ann"] * 9 + ["north"] * 5)
    assert withheld.common_levels(column, np.array([0] * 9 + [1, 2, 3, 4, 5])) == {"north"}
