"""What version 2 held in another form means what it did, also once it is saved again."""

import json

import pytest

import mkl_core as mkl
from mkl_core.saving.model_file import model_bytes, model_from
from mkl_core.studies.deployment.later_files import read_cases
from tests.saving import models


@pytest.fixture(params=["as written", "saved again"])
def opened(request):
    def load(name):
        model = mkl.load(models.FIXTURES / "version-2-origins" / f"{name}.kscope")
        return model if request.param == "as written" else model_from(model_bytes(model), "m")

    return load


@pytest.mark.parametrize("name", ["marks", "marks_no_file"])
def test_a_mark_that_the_user_set_holds_for_later_files(opened, name):
    model = opened(name)
    assert model.origin_.file.set_marks == ("decimal",)
    assert read_cases(model, b"dose;ward;age\n1,250;01;30\n").frame.iloc[0].tolist() == [1.25, "01", 30]


def test_numbered_columns_give_their_order_without_a_record_of_the_file(opened):
    model = opened("numbered_no_file")
    with pytest.raises(mkl.InputError, match=r"2 columns without names.*had 3.*--no-outcome"):
        read_cases(model, b"1.5,01\n")
    assert read_cases(model, b"1.5,01\n", no_outcome=True).frame["column 2"].tolist() == [1.5]


def test_further_columns_are_refused_only_if_all_are_known(opened):
    wider = b"no,1.5,01,30,7\n"
    assert read_cases(opened("numbered_no_file"), wider).frame["column 2"].tolist() == [1.5]
    with pytest.raises(mkl.InputError, match="5 columns without names"):
        read_cases(opened("numbered"), wider)


def test_recalibration_codes_gaps_as_the_model_does():
    model = mkl.load(models.FIXTURES / "version-2-gaps" / "knn_commonest.kscope")
    new = mkl.recalibrate(model, models.PLAIN.assign(target=models.Y), target="target")
    assert new.reference_.limits == model.reference_.limits


def test_a_key_is_written_even_while_it_has_its_default(opened):
    state = json.loads(models.unpacked(model_bytes(opened("marks")))["model.json"])
    assert (state["n_groups"], state["origin"]["dates"]) == (None, [])
