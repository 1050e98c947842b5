"""Cells that could be taken for something else."""

import numpy as np
import pandas as pd
import pytest

from mkl_core.reading.files import read_table


def read(cells, other=None, **overrides):
    other = other or [row * 7 % 13 for row in range(len(cells))]
    return read_table(pd.DataFrame({"x": cells, "other": other}).to_csv(index=False).encode(), **overrides)


@pytest.mark.parametrize(
    ("usual", "other"),
    [("North", "NORTH"), ("Ward 1", "Ward \u00a01"), ("Zürich", "Zu\u0308rich"), ("M", "m"), ("male", "male.")],
)
def test_spellings_of_a_category_become_the_most_common_one(usual, other):
    cells = [other, usual, usual, "South"] * 2
    table = read(cells)
    assert table.frame["x"].tolist() == [usual, usual, usual, "South"] * 2
    assert f"“{other}” as “{usual}”" in table.notes[0]
    assert read(cells, text_columns=["x"]).frame["x"].tolist() == cells


@pytest.mark.parametrize("cells", [["AA", "Aa", "aa"] * 4, ["k3Xb", "K3xB", "p9Qe", "z1Lm"]])
def test_genotypes_and_ids_keep_their_case(cells):
    assert read(cells).frame["x"].tolist() == cells


def test_na_among_codes_is_a_code_unless_told_otherwise():
    regions = ["NA", "EU", "APAC"] * 4
    table = read(regions)
    assert table.frame["x"].tolist() == regions
    assert "kept as a code" in table.warnings[0]
    assert read(regions, missing=["NA"]).frame["x"].isna().sum() == 4


def test_na_as_both_a_code_and_a_gap():
    regions, doses = ["NA", "EU", "APAC"] * 4, ["NA"] * 4 + [row + 0.5 for row in range(8)]
    table = read(regions, doses)
    assert table.frame.isna().sum().tolist() == [4, 4]
    assert "List it as not missing" in table.warnings[0]
    kept = read(regions, doses, not_missing=["NA"])
    assert kept.frame.isna().sum().tolist() == [0, 4]
    assert "“other” holds numbers apart from “NA”" in kept.warnings[0]


@pytest.mark.parametrize("others", [["YES", "NO"], ["M", "F"], ["AG", "GG"], ["north", "south"], ["LOW", "HIGH"]])
def test_na_among_other_words_is_a_gap(others):
    table = read(["NA", *others] * 4)
    assert (table.frame["x"].isna().sum(), table.warnings) == (4, ())


def test_ticked_choices():
    pairs = ["1", "2,3", "1,3", "2"] * 5
    assert any("list of two choices" in warning for warning in read(pairs).warnings)
    assert read(pairs, text_columns=["x"]).frame["x"].tolist() == pairs
    assert not read(pairs, decimal=",").warnings
    table = read([*pairs, "1,2,3"], ["1.234"] * 21)
    assert table.frame["x"].tolist() == [*pairs, "1,2,3"]
    assert table.frame["other"][0] == 1.234


@pytest.mark.parametrize("cells", [["1,5", "2", "2,5", "3,5"], ["1,3", "2,1", "4,7", "3"]])
def test_fractions_are_not_choices(cells):
    table = read(cells * 5)
    assert (table.frame["x"].dtype, table.warnings) == (float, ())


@pytest.mark.parametrize(
    "cells",
    [
        [" $ -   ", " $2,456.05 ", " $ (12.50)", ""],
        ["$-", "$2,456.05", "($12.50)", ""],
        ["- €", "2.456,05 €", "-12,50 €", ""],
    ],
)
def test_the_accounting_format(cells):
    table = read(cells * 3)
    np.testing.assert_array_equal(table.frame["x"], [0, 2456.05, -12.5, np.nan] * 3)
    assert any(note.endswith("is 0.") for note in table.notes)
