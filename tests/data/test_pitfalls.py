"""Warnings of what is easy to miss: raised where it is planted, and not elsewhere."""

import numpy as np
import pandas as pd
import pytest

import mkl_core as mkl
from mkl_core.data.assembly import make_dataset
from mkl_core.data.roles import suggest_target

ROWS = 120
RANDOM = np.random.default_rng(0)
SICK = np.arange(ROWS) % 3 == 0
DOSE = RANDOM.normal(20, 4, ROWS).round(1)
AGE = RANDOM.integers(20, 70, ROWS)
WAIT = RANDOM.integers(1, 400, ROWS)
OWN_NUMBERS = 10_000 + RANDOM.permutation(90_000)[:ROWS]


def dataset(name, values, target="outcome", outcome=SICK, **choices):
    frame = pd.DataFrame({name: values, "other": np.sin(np.arange(ROWS)), target: outcome})
    return make_dataset(frame, target=target, **choices)


def remedies(*arguments, **choices):
    return [pitfall.remedies[0] for pitfall in dataset(*arguments, **choices).pitfalls]


def coded(values, *codes):
    return np.concatenate([np.repeat(codes, 6), values[6 * len(codes) :]])


@pytest.mark.parametrize(
    ("values", "codes"),
    [(DOSE, [-1]), (AGE % 5 + 1, [9]), (AGE, [99]), (np.where(AGE > 65, WAIT * 100, 0), [99_999])],
)
def test_doubtful_codes_for_gaps(values, codes):
    assert remedies("v", coded(values, *codes)) == [("missing", str(code)) for code in codes]
    assert dataset("v", coded(values, *codes)).missing == {}


def test_a_code_that_is_a_real_value_elsewhere_is_said_to_be():
    frame = pd.DataFrame({"age": coded(AGE, 99), "pulse": np.arange(ROWS) + 40, "y": SICK})
    assert "also blank it in “pulse”" in make_dataset(frame, target="y").pitfalls[0].warning


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("score", np.minimum(AGE + 40, 99)),
        ("change", AGE % 12 - 1),
        ("vote", AGE % 3 - 1),
        ("digit", AGE % 10),
        ("reaction time", WAIT),
        ("time", WAIT),
        ("income", 40_000 + WAIT * 7),
        ("price", OWN_NUMBERS),
        ("v", np.where(RANDOM.random(ROWS) < 1 / 3, np.nan, DOSE)),
    ],
)
def test_look_alikes_raise_nothing(name, values):
    assert remedies(name, values) == []


def test_noise_raises_nothing():
    random = np.random.default_rng(1)
    draws = [random.normal(0, 40, (ROWS, 100)).round(), random.poisson(3, (ROWS, 100)), random.random((ROWS, 100))]
    frame = pd.DataFrame(np.hstack(draws)).mask(random.random((ROWS, 300)) < 0.1)
    assert make_dataset(frame.assign(y=np.arange(ROWS) < 10), target="y").pitfalls == ()


def test_doubtful_follow_up_time():
    assert remedies("tenure", WAIT, "churn") == [("time", "tenure")]
    assert remedies("duration", WAIT, "status") == [("time", "duration")]
    assert remedies("time", np.where(SICK, WAIT // 3, WAIT)) == [("time", "time")]
    assert remedies("marital status", SICK, "time", WAIT) == [("exclude", "marital status")]
    assert remedies("tenure", WAIT, "churn", exclude=["tenure"]) == []


def test_a_spreadsheets_day_numbers():
    days = 44_927 + np.arange(ROWS) * 7 % 365
    assert "would be 2023-01-01 to 2023-12-" in dataset("seen", days).warnings[0]
    assert remedies("dob", days - 20_000) == [("exclude", "dob")]
    assert remedies("seen", days, types={"seen": "date"}) == []


@pytest.mark.parametrize(
    ("name", "values"),
    [*((name, OWN_NUMBERS) for name in ("MRN", "Account", "Kundennummer")), ("v", 500_000 + RANDOM.permutation(ROWS))],
)
def test_ids_by_name_and_values(name, values):
    assert dataset(name, values).id_column == name


def test_a_doubtful_id_is_only_warned_of():
    assert remedies("v", OWN_NUMBERS) == [("id", "v")]
    assert remedies("v", OWN_NUMBERS, types={"v": "number"}) == []
    assert dataset("Account", AGE).roles["Account"].kind == "number"


def test_gaps_that_give_the_outcome_away():
    scan = np.where(SICK, np.nan, DOSE)
    assert "“scan” is blank exactly when “outcome” is “True”" in dataset("scan", scan).warnings[0]
    scan[1] = np.nan
    assert "is blank when “outcome” is “True”, apart from 1 row" in dataset("scan", scan).warnings[0]
    stage = np.arange(ROWS) % 3
    only_first = dataset("scan", np.where(stage == 0, DOSE, np.nan), outcome=stage)
    assert "is filled in exactly when “outcome” is “0”" in only_first.warnings[0]


@pytest.mark.simulation
def test_the_public_tables_raise_only_their_one_follow_up_time(public_data):
    frames = {path.stem: mkl.read_table(path).frame for path in public_data.glob("tables/*.csv")}
    found = {name: make_dataset(frame, target=suggest_target(frame)).pitfalls for name, frame in frames.items()}
    assert [(name, each.remedies) for name in found for each in found[name]] == [
        ("wpbc", (("time", "time"), ("exclude", "time")))
    ]
