"""One table, written in every format, gives one frame. Any of its rows, alone or in a batch, gets one answer."""

import json
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from pandas.testing import assert_frame_equal

import mkl_core as mkl
from mkl_core.saving.model_file import model_bytes, model_from
from mkl_core.studies.deployment.cases import typed_case
from mkl_core.studies.deployment.later_files import read_cases
from mkl_core.studies.deployment.prediction import fit_predictor, predict_cases

OUTCOMES = {0: "well", 1: "ill"}


def clinic(seed, rows=50):
    """What the cells mean. `egfr` stops at 90, and `stay` is in minutes."""
    generator = np.random.default_rng(seed)
    egfr, ef = generator.integers(20, 110, rows).clip(max=90), generator.integers(10, 80, rows)
    return pd.DataFrame(
        {
            "egfr": egfr,
            "weight": generator.integers(450, 1200, rows) / 10,
            "ef": ef,
            "stay": generator.integers(30, 4_000, rows),
            "dose": generator.integers(1, 6, rows) / 10,
            "seen": pd.Timestamp("2021-01-01") + pd.to_timedelta(generator.integers(0, 900, rows), "D"),
            "y": (egfr + ef + generator.normal(0, 15, rows) < 110).astype(int),
        }
    )


def as_text(meant, mark="."):
    return meant.assign(
        egfr=meant["egfr"].astype(str).replace("90", ">90"),
        weight=[f"{weight} kg".replace(".", mark) for weight in meant["weight"]],
        ef=meant["ef"].astype(str) + "%",
        stay=[f"{minutes // 60}:{minutes % 60:02}" for minutes in meant["stay"]],
        seen=meant["seen"].astype(str),
        y=meant["y"].map(OUTCOMES),
    )


def workbook(meant, path):
    book = openpyxl.Workbook()
    cells = as_text(meant).assign(
        weight=meant["weight"], ef=meant["ef"] / 100, stay=meant["stay"] / 1440, seen=meant["seen"]
    )
    for row in [list(cells), *cells.astype(object).to_numpy().tolist()]:
        book.active.append(row)
    for column, code in zip("BCD", ('0.0" kg"', "0%", "[h]:mm"), strict=True):
        for cell in book.active[column][1:]:
            cell.number_format = code
    book.save(path)


def arrow(meant):
    stay, dose = pd.to_timedelta(meant["stay"], "min"), meant["dose"].astype("float32")
    return as_text(meant).assign(stay=stay, dose=dose, seen=meant["seen"]).astype({"y": "category"})


def days_since(meant, start):
    return (meant["seen"] - pd.Timestamp(start)).dt.days


def spss(meant, path):
    seen = (days_since(meant, "1960-01-01") + 137_775) * 86_400
    cells = as_text(meant).assign(ef=meant["ef"], stay=60 * meant["stay"], seen=seen, y=meant["y"])
    formats = {"ef": "PCT4", "stay": "TIME8", "seen": "EDATE10"}
    pyreadstat.write_sav(cells, path, variable_format=formats, variable_value_labels={"y": OUTCOMES})


def stata(meant, path):
    cells = as_text(meant).assign(seen=days_since(meant, "1960-01-01"), y=meant["y"])
    pyreadstat.write_dta(cells, path, variable_format={"seen": "%tdNN/DD/YY"}, variable_value_labels={"y": OUTCOMES})


def sas(meant, path):
    cells = as_text(meant).assign(ef=meant["ef"] / 100, stay=60 * meant["stay"], seen=days_since(meant, "1960-01-01"))
    pyreadstat.write_xport(cells, path, variable_format={"ef": "PERCENT6.", "stay": "TIME8.", "seen": "DDMMYYP10."})


def arff(meant, path):
    kinds = dict.fromkeys(meant, "string") | {"dose": "real", "seen": 'date "MM.dd.yyyy"', "y": "{well,ill}"}
    head = "@relation r\n" + "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    cells = as_text(meant).assign(seen=meant["seen"].dt.strftime("%m.%d.%Y"))
    path.write_text(f"{head}@data\n" + cells.to_csv(header=False, index=False, quoting=1))


WRITERS = {
    "csv": lambda meant, path: as_text(meant).to_csv(path, index=False),
    "german": lambda meant, path: as_text(meant, ",").to_csv(
        path, index=False, sep=";", decimal=",", encoding="utf-16"
    ),
    "jsonl": lambda meant, path: path.write_text("\n".join(map(json.dumps, as_text(meant).to_dict("records")))),
    "parquet": lambda meant, path: arrow(meant).to_parquet(path, index=False),
    "feather": lambda meant, path: arrow(meant).reset_index(drop=True).to_feather(path),
    **{writer.__name__: writer for writer in (workbook, spss, stata, sas, arff)},
}


@pytest.fixture
def saved(tmp_path):
    def save(kind, meant):
        WRITERS[kind](meant, tmp_path / "table")
        return (tmp_path / "table").read_bytes()

    return save


def trained(content, **settings):
    table = mkl.read_table(content)
    model = fit_predictor(table.frame, mkl.Settings("y", method="logistic", **settings), table.record)
    return model_from(model_bytes(model), "m")


def answers(model, content):
    return predict_cases(model, read_cases(model, content).frame).risks.figures


@pytest.mark.parametrize("kind", WRITERS)
def test_every_format_gives_the_frame_that_was_meant(kind, saved):
    for seed in range(3):
        meant = clinic(seed)
        expected = meant.assign(stay=meant["stay"] / 1440, seen=meant["seen"].astype(str), y=meant["y"].map(OUTCOMES))
        table = mkl.read_table(saved(kind, meant))
        assert_frame_equal(table.frame, expected, check_exact=True)
        assert table.warnings == ()


@pytest.mark.simulation
@pytest.mark.parametrize(("seed", "kind"), list(enumerate(WRITERS)))
def test_a_training_row_gets_one_answer_alone_or_in_a_batch_and_in_any_format(seed, kind, saved):
    meant = clinic(seed)
    model = trained(saved(kind, meant), include=["seen"])
    assert model.columns_ == list(meant)[:-1]
    whole, generator = answers(model, saved(kind, meant)), np.random.default_rng(seed)
    picks = [meant["egfr"].argmax()], [meant["stay"].argmin()], generator.permutation(50)[:4]
    for turn, other in enumerate(WRITERS, seed):  # every pair of formats meets, and every format meets each pick
        rows = picks[turn % len(picks)]
        found = answers(model, saved(other, meant.iloc[rows]))
        np.testing.assert_allclose(found, whole[rows], rtol=1e-9, err_msg=other)


def csv(frame):
    return frame.to_csv(index=False).encode()


@pytest.fixture(scope="module")
def model():
    return trained(csv(as_text(clinic(0))))


def test_a_bound_answers_as_its_value_and_another_unit_is_refused(model):
    case = as_text(clinic(0))[:1]
    np.testing.assert_array_equal(*(answers(model, csv(case.assign(egfr=cell))) for cell in ("<15", "15")))
    typed = typed_case(model, case.iloc[0].astype(str).to_dict() | {"egfr": "<15", "weight": "80"})
    assert typed[["egfr", "weight"]].iloc[0].tolist() == [15, 80]
    with pytest.raises(mkl.InputError, match="“weight” is in “lb”, and was in “kg”"):
        read_cases(model, csv(case.assign(weight="170 lb")))


def test_a_per_cent_takes_the_scale_that_training_had(model):
    meant = clinic(0)
    fractions, signed = as_text(meant).assign(ef=meant["ef"] / 100), as_text(meant)
    plain = trained(csv(fractions))
    forgetful = plain.with_origin(replace(plain.origin_, file=None))
    for own, later, wanted in (
        (model, fractions, meant["ef"]),
        (plain, signed, fractions["ef"]),
        (forgetful, signed, fractions["ef"]),
    ):
        for rows in (slice(1), slice(None)):
            table = read_cases(own, csv(later[rows]))
            assert table.frame["ef"].tolist() == wanted[rows].tolist()
            assert "per cent sign in training" in table.warnings[0]
    assert read_cases(model, csv(signed.assign(ef=meant["ef"]))).frame["ef"].tolist() == meant["ef"].tolist()


def test_a_duration_takes_the_unit_that_fits_bare_numbers_in_training(saved):
    meant = clinic(0)
    table = read_cases(trained(csv(as_text(meant).assign(stay=60 * meant["stay"]))), saved("spss", meant))
    np.testing.assert_allclose(table.frame["stay"], 60 * meant["stay"])
    assert "read as seconds" in table.warnings[0]


def test_a_word_that_was_a_gap_in_training_is_one_alone_too():
    frame = clinic(0).astype({"weight": str})
    frame.loc[::7, "weight"] = "not weighed"
    model = trained(csv(frame))
    np.testing.assert_allclose(answers(model, csv(frame[:1])), answers(model, csv(frame))[:1])


def test_codes_labels_and_truth_values_are_matched_either_way(tmp_path):
    def labelled(frame):
        labels = {"pain": {0: "none at all", 10: "worst"}, "ward": {1: "north", 2: "south"}}
        pyreadstat.write_sav(frame, tmp_path / "t", variable_value_labels=labels)
        return (tmp_path / "t").read_bytes()

    coded = clinic(0)[["ef", "y"]].assign(pain=np.arange(50) % 11, ward=1 + np.arange(50) % 2)
    truths = csv(coded.assign(y=coded["y"].astype(bool)))
    for model, wanted in (
        (trained(labelled(coded)), [0, 10, "north"]),
        (trained(truths, categorical=["ward"]), ["False", 10, "1"]),
    ):
        lone = coded[10:11].assign(y=0)
        for later in (labelled(lone), csv(lone), csv(lone.assign(y=False))):
            assert list(map(str, read_cases(model, later).frame.iloc[0, 1:])) in (
                [*map(str, wanted)],
                [str(wanted[0]), "10.0", wanted[2]],
            )


def test_single_precision_is_no_shift():
    frame = clinic(0, 300)[["dose", "ef", "y"]].assign(dose=lambda own: own["dose"] / 3)
    model = fit_predictor(frame, mkl.Settings("y", method="logistic", find_groups=False))
    assert mkl.check_model(model, frame.astype({"dose": "float32"}), find_groups=False).table["p_value"].min() > 0.5


def test_a_code_page_that_was_named_in_training_reads_the_next_file():
    content = clinic(0)[["ef", "y"]].rename(columns={"ef": "年齢"}).to_csv(index=False).encode("cp932")
    table = mkl.read_table(content, encoding="cp932")
    settings = mkl.Settings("y", method="logistic", reading=mkl.ReadOptions(encoding="cp932"))
    assert_frame_equal(read_cases(fit_predictor(table.frame, settings, table.record), content).frame, table.frame)
