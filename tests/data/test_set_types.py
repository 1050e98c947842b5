"""Types and ids set by the user, and dates as days."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

import mkl_core as mkl
from mkl_core.data.assembly import make_dataset
from mkl_core.data.dates import with_days
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.deployment.prediction import fit_predictor

ROWS = 80
RANDOM = np.random.default_rng(0)
DAYS = 18_000 + RANDOM.permutation(1_000)[:ROWS]
DATES = [date(1970, 1, 1) + timedelta(int(days)) for days in DAYS]


def table(**columns):
    return pd.DataFrame({"x": np.sin(np.arange(ROWS)), **columns, "y": np.where(DAYS > 18_500, "late", "early")})


def written(pattern):
    return [day.strftime(pattern) for day in DATES]


@pytest.mark.parametrize(
    "visit",
    [
        *map(written, ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%b %d, %Y", "%d-%b-%y", "%Y/%m/%d 00:00"]),
        list(map(int, written("%Y%m%d"))),
        DATES,
        pd.to_datetime(DATES).tz_localize("UTC"),
        pd.to_datetime(DATES).to_period("D"),
    ],
)
@pytest.mark.parametrize("choice", [{"include": ["visit date"]}, {"types": {"visit date": "date"}}])
def test_a_date_that_is_used_becomes_days_in_training_and_in_new_rows(visit, choice):
    frame = table(**{"visit date": visit})
    assert "visit date" not in make_dataset(frame, target="y").X
    dataset = make_dataset(frame, target="y", **choice)
    assert dataset.X["visit date"].tolist() == DAYS.tolist()
    once = with_days(frame, dataset.dates.items())
    assert with_days(once, dataset.dates.items())["visit date"].tolist() == DAYS.tolist()


def test_durations_become_days():
    dataset = make_dataset(table(stay=pd.to_timedelta(DAYS, unit="D")), target="y", include=["stay"])
    assert dataset.X["stay"].tolist() == DAYS.tolist()


def test_day_and_month_that_could_swap_are_warned_of_and_can_be_set():
    frame = table(visit=["02/03/2021", "04/05/2021"] * (ROWS // 2))
    guessed, told = (make_dataset(frame, target="y", types={"visit": kind}) for kind in ("date", "date-mdy"))
    assert guessed.X["visit"][0] == (date(2021, 3, 2) - date(1970, 1, 1)).days
    assert told.X["visit"][0] == (date(2021, 2, 3) - date(1970, 1, 1)).days
    assert ("date-mdy" in guessed.warnings[0], told.warnings) == (True, ())


def test_day_numbers_stay_and_new_dates_join_them():
    dataset = make_dataset(table(visit=DAYS + 25_569), target="y", types={"visit": "date"})
    assert dataset.X["visit"].tolist() == (DAYS + 25_569).tolist()
    assert with_days(pd.DataFrame({"visit": ["2023-03-15"]}), dataset.dates.items())["visit"][0] == 45_000


def test_a_saved_model_reads_new_dates_in_the_training_order(tmp_path):
    settings = mkl.Settings("y", types={"visit": "date"}, method="knn")
    mkl.save(fit_predictor(table(visit=written("%m/%d/%Y")), settings), tmp_path / "model")
    model = mkl.load(tmp_path / "model")
    new = pd.DataFrame({"x": 0.0, "visit": ["01/12/2020", "2020-01-12", "12/01/2021"]})
    in_days = new.assign(visit=[18_273, 18_273, 18_962])
    np.testing.assert_array_equal(model.matched(new), in_days)
    assert model.predict(new).tolist() == ["early", "early", "late"]
    with pytest.raises(mkl.InputError, match="row 1 has “25/01/2020”, which is no date with the month first"):
        model.predict(new.assign(visit="25/01/2020"))


def test_a_text_kernel_still_reads_dates_as_written():
    frame = table(visit=written("%Y-%m-%d"))
    matrix = mkl.Precomputed(pd.DataFrame(np.eye(ROWS), frame["visit"], frame["visit"]))
    dataset = dataset_of(frame, mkl.Settings("y", mkl.on_each(matrix, columns=["visit"])))
    assert dataset.X["visit"].tolist() == frame["visit"].tolist()


def test_every_guess_can_be_overruled():
    frame = table(patient_id=DAYS, tube=DAYS * 0.5, ward=DAYS % 3, note=DAYS % 4, code=[f"0{day}" for day in DAYS])
    types = {"patient_id": "number", "tube": "id", "ward": "category", "note": "text", "code": "number"}
    dataset = make_dataset(frame, target="y", types=types)
    assert {name: dataset.roles[name].kind for name in types} == types
    assert (list(dataset.X), dataset.id_column) == (["x", "patient_id", "ward", "code"], "tube")
    assert (dataset.X["code"].tolist(), set(dataset.X["ward"])) == (DAYS.tolist(), {"0", "1", "2"})
    assert "ward" not in make_dataset(frame, target="y", types=types, exclude=["ward"]).X


def test_the_chosen_id_names_the_rows_and_is_no_measurement():
    dataset = make_dataset(table(patient_id=DAYS, tube=DAYS + 1), target="y", id_column="tube")
    assert (dataset.id_column, dataset.ids[0], list(dataset.X)) == ("tube", str(DAYS[0] + 1), ["x"])


@pytest.mark.parametrize(("kind", "cells"), [("number", list(map(str, DAYS))), ("date", written("%Y-%m-%d"))])
def test_cells_that_do_not_fit_the_type_are_named_by_row(kind, cells):
    dataset = make_dataset(table(v=[*cells[:4], "soon", *cells[5:]]), target="y", types={"v": kind})
    assert dataset.missing == {"v": 1}
    assert f"no {kind} in 1 row, such as “soon” in row 5" in dataset.warnings[0]


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"types": {"ward": "number"}}, "“ward” cannot be read as numbers"),
        ({"types": {"ward": "date"}}, "“ward” cannot be read as dates"),
        ({"types": {"ward": "colour"}}, "colour"),
        ({"types": {"wart": "id"}}, "no column “wart”"),
        ({"id_column": "y"}, "“y” is the column to predict"),
    ],
)
def test_impossible_choices_are_refused(choice, message):
    with pytest.raises(mkl.InputError, match=message):
        make_dataset(table(ward=["a", "b"] * (ROWS // 2)), target="y", **choice)
