"""What is recognised is acted on, is said, and can be undone. Real measurements are left alone."""

import shlex
import zipfile

import numpy as np
import pandas as pd
import pytest

import mkl_core as mkl
from mkl_core.data.assembly import make_dataset
from mkl_core.data.roles import suggest_target
from mkl_core.studies.deployment.later_files import read_cases

ROWS = 120
RANDOM = np.random.default_rng(0)
ROW = np.arange(ROWS)
PATIENT = RANDOM.permutation(ROW // 3)
SICK = np.where(PATIENT % 3 == 0, "yes", "no")
DOSE = RANDOM.normal(20, 4, ROWS).round(1)
WAIT = RANDOM.integers(1, 400, ROWS)
HOLES = np.sort(RANDOM.permutation(3 * ROWS)[:ROWS]) + 1
NAMES = np.array([f"{first}ina {last}berg" for first in "ABCDEFGH" for last in "KLMNO"])


def table(target="y", outcome=SICK, **columns):
    measured = np.random.default_rng(1).normal(size=(ROWS, 3)).round(3)
    return pd.DataFrame(measured, columns=["a", "b", "c"]).assign(**columns, **{target: outcome})


def dataset(columns, target="y", outcome=SICK, **choices):
    return make_dataset(table(target, outcome, **columns), target=target, **choices)


def same_groups(codes, truth):
    return np.array_equal(pd.factorize(codes)[0], pd.factorize(truth)[0])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("patient_id", PATIENT + 1),
        ("patient_id", PATIENT % 12),
        ("MRN", 48_100_000 + 7_919 * PATIENT),
        ("subject", PATIENT + 1),
        ("Subject", 300 + PATIENT % 9),
        ("Case File No.", PATIENT + 1),
        ("who", pd.Series(PATIENT).map("K-{:03}".format)),
        ("name", NAMES[PATIENT]),
        ("id", np.r_[0, 1, ROW[:-2]]),
    ],
)
def test_an_id_that_repeats_is_the_group(name, values):
    found, undone = dataset({name: values}), dataset({name: values}, find_groups=False)
    assert (found.group_column, list(found.X)) == (name, ["a", "b", "c"])
    assert same_groups(found.groups, values)
    assert "--no-find-groups" in found.notes[0]
    assert (undone.groups, undone.group_column, list(undone.X)) == (None, None, ["a", "b", "c"])
    assert same_groups(dataset({name: values}, exclude=[name]).groups, values)


def test_of_several_ids_the_persons_is_the_group():
    ids = {"visit_id": ROW, "site_id": PATIENT % 21, "name": NAMES[PATIENT // 2], "patient_id": PATIENT}
    assert dataset(ids).group_column == "patient_id"
    assert dataset(ids, group="site_id").group_column == "site_id"
    assert dataset({"patient_id": ROW, "name": NAMES[PATIENT]}).groups is None


@pytest.mark.parametrize("blank", [np.nan, 0, -999])
def test_rows_without_an_id_are_no_group(blank):
    found = dataset({"patient_id": np.where(ROW < 30, blank, PATIENT + 1)})
    assert same_groups(found.groups, np.where(ROW < 30, -1 - ROW, PATIENT))


def test_copies_are_grouped_and_join_the_groups_that_they_cross():
    once = table(patient_id=PATIENT)
    twice = pd.concat([once, once.assign(patient_id=PATIENT + 100)])
    plain = make_dataset(twice.assign(patient_id=np.arange(2 * ROWS)), target="y")
    assert plain.group_column is None
    assert same_groups(plain.groups, np.tile(ROW, 2))
    for named in (None, "patient_id"):
        assert same_groups(make_dataset(twice, target="y", group=named).groups, np.tile(PATIENT, 2))
    wards = make_dataset(twice.assign(ward=RANDOM.integers(4, size=2 * ROWS)), target="y", group="ward")
    assert wards.groups.max() == 3
    assert "Remove the copies" in wards.warnings[0]


@pytest.mark.parametrize(
    ("name", "values", "target"),
    [
        ("pid", HOLES * 37, "y"),
        ("Case File No.", ROW + 1, "y"),
        ("lfd", RANDOM.permutation(ROW) + 1, "y"),
        ("entry", HOLES, "y"),
        ("filter_$", ROW % 2, "y"),
        ("surname", NAMES[ROW % 7], "y"),
        ("seen", np.where(ROW < 9, [f"came back after {row} days" for row in ROW], "none"), "y"),
        ("time", WAIT, "status"),
        ("duration", WAIT, "DEATH_EVENT"),
        ("OS_months", WAIT, "y"),
        ("follow_up_days", WAIT, "y"),
    ],
)
def test_what_is_no_measurement_is_set_aside_until_it_is_asked_for(name, values, target):
    found = dataset({name: values}, target)
    assert list(found.X) == ["a", "b", "c"]
    assert [own.remedies for own in found.pitfalls] == [(("time", name),)] * (found.roles[name].kind == "follow-up")
    assert shlex.split(found.notes[0].partition("To undo:")[2]) == ["--include", name]
    undone = dataset({name: values}, target, include=[name])
    assert name in undone.X
    assert (undone.decisions[0].undone, undone.warnings) == (True, ())


def test_a_status_does_not_predict_its_time():
    found = dataset({"status": SICK}, "time", WAIT)
    assert "status" not in found.X
    assert "cut short" in found.warnings[0]


def test_measurements_survive_beside_an_id():
    own = {
        "dose": ROW + 1,
        "age": 20 + PATIENT,
        "year": 1900 + ROW,
        "step": 5 * ROW,
        "income": 100_000 + 3 * PATIENT,
        "sex": np.where(PATIENT % 2, "f", "m"),
        "site_id": PATIENT % 4,
        "site": pd.Series(PATIENT % 15).map("S{}".format),
        "PT": 10 + WAIT % 15,
        "family": WAIT % 12,
        "subject": np.array(["maths", "art", "law"])[ROW % 3],
        "answer": np.array(["Neither agree nor disagree", "I agree very much", "No"])[PATIENT % 3],
        "score": np.minimum(40 + WAIT // 5, 99),
        "duration": WAIT,
        "icd10": pd.Series(WAIT % 30).map("C{}".format),
        "price": np.array([9, 19, 29, 99])[WAIT % 4],
    }
    found = dataset({"patient_id": PATIENT} | own)
    assert list(found.X) == ["a", "b", "c", *own]
    assert found.missing == {}


def test_the_filter_of_spss_is_never_the_target():
    assert suggest_target(table("ill", ROW % 2).assign(**{"filter_$": ROW % 3 // 2})) == "ill"


@pytest.mark.parametrize(
    ("values", "codes"), [(DOSE, [-99]), (WAIT % 70, [999]), (WAIT % 10, [98, 99]), (DOSE - 20, [-999, 9999])]
)
def test_evident_codes_are_gaps_in_their_own_column(values, codes):
    columns = {
        "v": np.r_[np.repeat(codes, 6), values[6 * len(codes) :]],
        "balance": np.r_[codes[0], 80 * WAIT[1:] - 9e3],
    }
    found = dataset(columns)
    assert (found.missing, found.gap_codes, found.warnings) == ({"v": 6 * len(codes)}, {"v": tuple(codes)}, ())
    assert found.notes[0].endswith("--type v=number")
    undone = dataset(columns, types={"v": "number"})
    assert (undone.missing, undone.gap_codes, undone.pitfalls) == ({}, {}, ())


@pytest.mark.parametrize(("values", "kind"), [(DOSE, "number"), (ROW % 2, "category")])
def test_a_code_in_the_target_is_no_label(values, kind):
    outcome = np.where(ROW < 5, -999, values)
    found = dataset({}, outcome=outcome)
    assert (len(found.y), found.unlabelled["y"].isna().sum()) == (ROWS - 5, 5)
    assert found.decisions[0].undo == kind
    assert len(dataset({}, outcome=outcome, types={"y": kind}).y) == ROWS


@pytest.mark.simulation
def test_a_model_file_and_its_notes_hold_no_name_id_or_note(kernelscope, tmp_path):
    private = {"who": NAMES[PATIENT], "mrn": 48_100_000 + 7_919 * PATIENT, "x7": NAMES[PATIENT] + " is at home today"}
    table(**private, ward=np.where(PATIENT % 2, "Eastwing", "Westwing")).to_csv(tmp_path / "m.csv", index=False)
    said = "".join(kernelscope("fit m.csv --target y -o m.mkl")[1:])
    with zipfile.ZipFile(tmp_path / "m.mkl") as file:
        held = b"".join(map(file.read, file.namelist()))

    def holds(text):
        return any(text.encode(encoding) in held for encoding in ("utf-8", "utf-32-le"))

    assert holds("Eastwing")
    for secret in ("berg", "at home", "4810"):
        assert secret not in said
    assert not any(map(holds, ["berg", "at home", *map(str, private["mrn"])]))
    assert not any(np.array(number, kind).tobytes() in held for number in private["mrn"] for kind in "qd")


@pytest.mark.simulation
def test_a_model_reads_later_rows_codes_as_gaps(kernelscope, tmp_path):
    frame = table(outcome=DOSE, dose=np.where(ROW < 9, -999, DOSE + ROW % 2))
    frame.loc[ROW > 115, "y"] = -999
    frame.to_csv(tmp_path / "m.csv", index=False)
    kernelscope("fit m.csv --target y -o m.mkl")
    model, blank = mkl.load(tmp_path / "m.mkl"), frame.replace(-999, np.nan)
    expected = model.predict(blank)
    assert np.array_equal(model.predict(frame), expected)
    assert np.array_equal(model.predict(frame[model.columns_].to_numpy()), expected)
    later = read_cases(model, tmp_path / "m.csv")
    pd.testing.assert_frame_equal(later.frame, blank)
    assert "Read -999 as a gap in 9 cells of “dose”, as in training." in later.notes


@pytest.mark.parametrize("form", [lambda n: n + 1, lambda n: 1_000 + 37 * n, lambda n: np.char.lower(NAMES)[n]])
@pytest.mark.parametrize("noise", [0.2, 0.6])
def test_an_id_under_any_name_is_told_by_its_rows_and_a_measurement_is_not(form, noise):
    generator = np.random.default_rng(2)
    own = generator.normal(size=(ROWS, 3))
    visits = own[PATIENT] + noise * generator.normal(size=(ROWS, 3))
    frame = pd.DataFrame(visits, columns=list("abc")).assign(cow=form(PATIENT), y=SICK)
    found = make_dataset(frame, target="y")
    assert (found.group_column, list(found.X)) == ("cow", ["a", "b", "c"])
    assert same_groups(found.groups, PATIENT)
    assert make_dataset(frame, target="y", find_groups=False).groups is None
    # Here the other columns follow it closely, but smoothly.
    follows = frame.assign(cow=PATIENT + 1, **dict(zip("abc", (PATIENT / 4 + noise * own.T), strict=True)))
    for unrelated in (follows, frame.assign(**dict(zip("abc", own.T, strict=True)))):
        assert "cow" in make_dataset(unrelated, target="y").X


def test_peoples_names_are_told_by_their_form_and_places_are_not():
    assert list(dataset({"Nom": NAMES[PATIENT]}).X) == ["a", "b", "c"]
    assert "city" in dataset({"city": NAMES[PATIENT]}).X


def test_a_code_with_tenths_is_a_gap():
    found = dataset({"wind": np.where(ROW < 9, -999.9, DOSE)})
    assert (found.missing, found.gap_codes) == ({"wind": 9}, {"wind": (-999.9,)})
    assert "Read -999.9 as a gap" in found.notes[0]
