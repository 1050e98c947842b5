"""A second file is read as the training file was."""

import io

import numpy as np
import pandas as pd
import pytest

import mkl_core as mkl
from mkl_core.saving.model_file import model_bytes, model_from
from mkl_core.studies.deployment.cases import typed_case, typical_case
from mkl_core.studies.deployment.later_files import read_cases
from mkl_core.studies.deployment.prediction import OUTSIDE, fit_predictor, predict_cases


def loans(rows=60):
    rng = np.random.default_rng(0)
    income = rng.integers(20_000, 99_000, rows)
    columns = {"income": income, "rate": rng.integers(11, 60, rows) / 10, "ward": rng.choice(["north", "south"], rows)}
    return pd.DataFrame(columns | {"granted": np.where(income > 60_000, "yes", "no")})


def text(frame, encoding="utf-8", **options):
    return frame.to_csv(index=False, **options).encode(encoding)


def workbook(**sheets):
    with pd.ExcelWriter(file := io.BytesIO(), engine="openpyxl") as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False)
    return file.getvalue()


def trained(content, target="granted", categorical=(), **reading):
    """A model that has been through its file."""
    table = mkl.read_table(content, **reading)
    settings = mkl.Settings(target, method="knn", categorical=categorical, reading=mkl.ReadOptions(**reading))
    return model_from(model_bytes(fit_predictor(table.frame, settings, table.record)), "m")


def cells(model, content, *options, **told):
    return read_cases(model, content, *options, **told).frame.astype(object).fillna("gap").to_numpy().tolist()


def answers(model, content, id_column=None):
    return predict_cases(model, read_cases(model, content, id_column=id_column).frame, id_column).at(0.9)


@pytest.fixture(scope="module")
def plain():
    return trained(text(loans()))


@pytest.fixture(scope="module")
def german():
    frame = loans()
    return trained(text(frame.assign(income=[f"{v:,}".replace(",", ".") for v in frame.income]), sep=";", decimal=","))


def test_guessed_marks_settle_what_a_later_file_cannot(german):
    new = b"income;rate;ward\n85.000;5;north\n78.500;4;south\n"
    table = read_cases(german, new)
    assert table.frame["income"].tolist() == [85_000, 78_500]
    assert "“income” is 85000 in case 1" in table.warnings[0]
    assert {guess.option: guess.reason for guess in table.guesses}["decimal"] == "As in the training file."
    assert answers(german, new).table["set"].tolist() == ["yes", "yes"]
    assert cells(german, new, mkl.ReadOptions(decimal="."))[0][0] == 85


def test_a_file_that_plainly_has_other_marks_keeps_them_and_says_so(german):
    table = read_cases(german, b"income,rate,ward\n85000.5,5.25,north\n")
    assert table.frame.iloc[0].tolist() == [85_000.5, 5.25, "north"]
    assert "Unlike the training file" in table.warnings[0]


def test_whole_numbers_in_training_settle_no_mark():
    model = trained(text(loans().drop(columns="rate"), sep=";"))
    assert "could mean" in read_cases(model, b"income;ward\n85.000;north\n").warnings[0]


def test_a_typed_case_takes_the_training_files_marks(german):
    assert typed_case(german, {"income": "5.254,85", "rate": "3.5", "ward": "North"}).iloc[0].tolist() == [
        5254.85,
        3.5,
        "north",
    ]
    typical = typical_case(german)
    assert "," in typical["rate"]
    assert typed_case(german, typical)["rate"][0] == pytest.approx(loans()["rate"].median(), rel=0.05)


def test_labels_take_their_training_spelling():
    model = trained(workbook(data=loans().assign(ward=np.resize([True, False], 60))))
    new = b"income,rate,ward,granted\n30000,2,TRUE,NO\n30000,2,false,yes\n30000,2,NA,\n30000,2,maybe,no\n"
    assert [row[2:] for row in cells(model, new)] == [["True", "no"], ["False", "yes"], ["gap", "gap"], ["maybe", "no"]]
    assert answers(model, new).table["flags"].str.contains("new category").tolist() == [False, False, False, True]


def test_codes_gaps_and_real_values_are_those_of_training():
    frame = loans().assign(ward=np.resize(["1.10", "1.1", "NA", "007", "x", "y"], 60))
    model = trained(text(frame), missing=["-99"], not_missing=["NA"])
    new = b"income,rate,ward\n-99,-,1.10\n1,-,1.1\n2,-,7\n3,-,NA\n"
    assert cells(model, new) == [["gap", "gap", "1.10"], [1, "gap", "1.1"], [2, "gap", "007"], [3, "gap", "NA"]]


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8"])
def test_a_code_page_is_inherited_but_not_forced_on_unicode(encoding):
    frame = loans().replace({"north": "север", "south": "юг"})
    model = trained(text(frame, "cp1251"), encoding="cp1251")
    assert read_cases(model, text(frame[:5], encoding)).frame["ward"].tolist() == frame["ward"][:5].tolist()


def test_the_training_sheet_is_preferred_and_not_required():
    model = trained(workbook(Now=loans()))
    assert len(cells(model, workbook(Archive=loans(), Now=loans(3)))) == 3
    assert len(cells(model, workbook(Other=loans(4)))) == 4


def test_a_title_above_the_training_table_costs_no_later_row():
    model = trained(b"Loans\n\n" + text(loans()), skip_rows=2)
    assert cells(model, text(loans(5))) == loans(5).to_numpy().tolist()


def test_columns_without_names_are_never_shifted():
    frame = loans()[["granted", "income", "rate", "ward"]]
    model, new = trained(text(frame, header=False), "column 1"), frame[:5]
    assert cells(model, text(new, header=False)) == new.to_numpy().tolist()
    bare = text(new.drop(columns="granted"), header=False)
    with pytest.raises(mkl.InputError, match=r"3 columns without names.*had 4.*--no-outcome"):
        read_cases(model, bare)
    assert read_cases(model, bare, no_outcome=True).frame["column 2"].tolist() == new["income"].tolist()


def test_a_file_without_names_needs_the_users_word_if_training_had_them(plain):
    bare = text(loans(5).drop(columns="granted"), header=False)
    with pytest.raises(mkl.InputError, match="lack 3 columns"):
        answers(plain, bare)
    assert list(read_cases(plain, bare, mkl.ReadOptions(header=False)).frame) == ["income", "rate", "ward"]


def test_a_column_with_a_blank_name_is_not_found_by_a_shifted_place():
    model = trained(text(loans().rename(columns={"rate": ""})))
    with pytest.raises(mkl.InputError, match="“column 2” had no name"):
        read_cases(model, b"ward,,income\nnorth,2.5,30000\n")


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("sparse", [",,north", ",,", "pending,,", "30000,,"])
@pytest.mark.parametrize("place", [0, 4])
def test_a_nearly_blank_row_keeps_its_place(header, sparse, place):
    model = trained(text(loans(), header=header), "granted" if header else "column 4")
    new = loans(12).drop(columns="granted")
    lines = text(new, header=header).decode().splitlines()
    lines.insert(header + place, sparse)
    found = cells(model, "\n".join(lines).encode())
    assert found[:place] + found[place + 1 :] == new.to_numpy().tolist()


def test_ids_can_be_chosen_and_every_case_has_a_name_of_its_own(plain):
    new = b"ref,income,rate,ward\n007,30000,2,north\n,90000,2,north\n1.10,30000,3,south\n1.10,90000,3,south\n"
    assert answers(plain, new, "ref").case_names(9) == ["007", "in row 2", "1.10 (row 3)", "1.10 (row 4)"]
    assert answers(plain, new, "row").table["row"].tolist() == [1, 2, 3, 4]
    with pytest.raises(mkl.InputError, match="Did you mean “ref”"):
        answers(plain, new, "reff")


def test_the_inputs_follow_the_answers_without_replacing_one(plain):
    frame = loans(5).assign(id=list("abcde"), answer="mine").set_axis(range(10, 15))
    predictions = predict_cases(plain, frame).at()
    whole, width = predictions.with_inputs(frame), predictions.table.shape[1]
    assert whole.iloc[:, :width].equals(predictions.table)
    assert list(whole)[width:] == ["income", "rate", "ward", "granted", "answer (input)"]
    assert whole["granted"].tolist() == frame["granted"].tolist()


def test_a_value_far_outside_its_range_is_named(plain):
    income = loans()["income"]
    new = loans(5).assign(income=[85, 85_000_000, income.max() + 5_000, income.min() - 5_000, None])
    flags = predict_cases(plain, new).flags
    assert flags[0].startswith(f"“income” is 85, {OUTSIDE} of {income.min()} to {income.max()}")
    assert [OUTSIDE in flag for flag in flags] == [True, True, False, False, False]


@pytest.mark.simulation
def test_the_range_is_that_of_every_training_row_and_ordinary_values_lie_inside():
    rng = np.random.default_rng(0)
    X, new = (pd.DataFrame({"a": rng.normal(size=n), "b": rng.exponential(size=n)}) for n in (6_000, 500))
    model = mkl.ConformalKNNClassifier().fit(X, X["a"] > 0)
    np.testing.assert_array_equal(model.reference_.ranges, X.agg(["min", "max"]).T)
    assert not any(OUTSIDE in flag for flag in predict_cases(model, new).flags)


def test_a_date_outside_its_range_is_flagged_as_a_date():
    frame = loans().assign(visit=pd.date_range("2024-01-01", periods=60).astype(str))
    model = fit_predictor(frame, mkl.Settings("granted", method="knn", types={"visit": "date"}))
    (flag,) = answers(model, b"income,rate,ward,visit\n30000,2,north,2042-01-31\n").table["flags"]
    assert flag.startswith(f"“visit” is 2042-01-31, {OUTSIDE} of 2024-01-01 to 2024-02-29")


def test_names_may_differ_in_case_and_a_row_of_units_is_no_case(plain):
    table = read_cases(plain, b"INCOME,Rate,ward,a,b\nEUR,pct,,,\n" + text(loans(9).assign(b=1), header=False))
    assert table.frame["income"].tolist() == loans(9)["income"].tolist()
    assert "“INCOME” for “income”" in table.notes[-1]
    assert "Left out row 2" in table.warnings[0]


def test_a_case_with_no_value_at_all_counts_as_unusual(plain):
    assert answers(plain, b"income,rate,ward\n,,\n50000,,north\n").n_unusual == 1


def test_a_transposed_training_file_lets_a_later_one_lie_either_way():
    def turned(frame):
        return frame.rename(index="s{}".format).rename_axis("sample").T.to_csv().encode()

    model, new = trained(turned(loans()), transpose=True), loans(6)
    for content in (turned(new), text(new)):
        assert read_cases(model, content).frame[list(new)].to_numpy().tolist() == new.to_numpy().tolist()


def test_an_index_that_a_later_libsvm_file_never_names_is_zero():
    rows = [f"{row % 2} 1:{row % 7} 2:{row % 5} 3:{row % 3}.5\n" for row in range(30)]
    frame = read_cases(trained("".join(rows).encode(), "label"), b"1 1:4\n0 2:3\n").frame
    assert frame[["feature 1", "feature 2", "feature 3"]].to_numpy().tolist() == [[4, 0, 0], [0, 3, 0]]
