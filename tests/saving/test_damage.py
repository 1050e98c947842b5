"""A file is checked as it loads, and cannot take more memory than the limit."""

import io
import json
import re
import tracemalloc
import zipfile

import numpy as np
import pytest

import mkl_core as mkl
from mkl_core.saving.model_file import model_from
from tests.saving import models

COVERED_BY_OTHERS = ("regressor", "joint_fused_blend", "subgroup_blend", "subgroup_intervals")
FILES = [path.stem for path, _ in models.stored("version-2") if path.stem not in COVERED_BY_OTHERS]
WITHOUT_OPTIONAL_KEYS = [name for name in FILES if not name.startswith("recalibrated")]


def opened(name, version=2):
    members = models.unpacked((models.FIXTURES / f"version-{version}" / f"{name}.kscope").read_bytes())
    return members | {"model.json": json.loads(members["model.json"])}


def refusal(members):
    """The sentence that refuses the file. If there is none, it must predict without a traceback."""
    try:
        model = model_from(models.packed(members), "m")
    except mkl.InputError as error:
        return str(error)
    models.outputs(model)
    if reference := getattr(model, "reference_", None):
        reference.far(reference.schema.read(models.NEW))
    return ""


def each_kind_of_part(members):
    """Parts that differ only in their place in a list, and not in their kind, are tried once."""
    found = {}
    for path, holder, key in models.parts(members["model.json"]):
        kind = holder.get("family", holder.get("kind")) if isinstance(holder, dict) else None
        found.setdefault((re.sub(r"\[\d+]", "", path), path.count("["), kind), (path, holder, key))
    return list(found.values())


@pytest.mark.simulation
@pytest.mark.parametrize("name", WITHOUT_OPTIONAL_KEYS)
def test_a_missing_key_is_named(name):
    members = opened(name)
    for path, holder, key in each_kind_of_part(members):
        if isinstance(key, str) and key not in ("origin", "ranges") and ".parameters." not in path:
            value = holder.pop(key)
            assert f"“{path}” is missing" in refusal(members)
            holder[key] = value


@pytest.mark.simulation
@pytest.mark.parametrize("name", FILES)
def test_a_value_of_the_wrong_type_or_size_is_named_or_harmless(name):
    members = opened(name)
    for path, holder, key in each_kind_of_part(members):
        value, holder[key] = holder[key], [{"what": []}]
        assert path.rsplit(".", 1)[0] in refusal(members), path
        shorter = [value[:-1]] if isinstance(value, list) and "schema" not in path else []
        for holder[key] in [10**6] if type(value) is int else shorter:
            assert "not a Kernelscope model" not in refusal(members), path
        holder[key] = value


@pytest.mark.simulation
@pytest.mark.parametrize("name", FILES)
def test_a_reshaped_array_is_named(name):
    members = opened(name)
    for path, holder, key in each_kind_of_part(members):
        if not models.is_array(value := holder[key]):
            continue
        array, holder[key] = np.load(io.BytesIO(members[f"arrays/{value['array']}.npy"])), {"array": 999}
        assert f"“{path}”" in refusal(members | {"arrays/999.npy": models.npy(array[None])})
        for axis in range(array.ndim):
            longer = np.pad(array, [(0, axis == other) for other in range(array.ndim)])
            free = (key, axis) in (("bounds", 0), ("sorted_columns", 1))
            free |= path.startswith("model.neighbours") and (key, axis) == ("anchors", 0)  # no distance uses them
            free |= path.endswith("nearby.ranks") and axis == 0  # only a local correction is tied to their number
            assert free or "its part “model." in refusal(members | {"arrays/999.npy": models.npy(longer)}), path
        if key in ("labels", "owner", "feature", "linear_positions", "seen"):
            assert f"“{path}” holds a number out" in refusal(members | {"arrays/999.npy": models.npy(array + 500)})
        holder[key] = value


@pytest.mark.simulation
@pytest.mark.parametrize("name", ["joint_blend", "cross", "knn", "intervals"])
def test_a_version_1_file_that_lacks_a_field_is_refused_or_does_not_need_it(name):
    members, refused = opened(name, 1), 0
    for state in {entry["class"]: entry["state"] for entry in members["model.json"]["objects"]}.values():
        for field in list(state):
            value = state.pop(field)
            sentence = refusal(members)
            assert not sentence or "its part" in sentence
            state[field], refused = value, refused + bool(sentence)
    assert refused > 20


def test_a_key_that_is_not_known_asks_for_an_upgrade():
    members = opened("margin")
    members["model.json"]["later"] = 1
    assert re.search(r"“model.later” is not known.*upgrade", refusal(members))


def test_the_limit_grows_with_the_file_as_far_as_the_memory_budget(monkeypatch):
    content = (models.FIXTURES / "version-2" / "knn.kscope").read_bytes()
    monkeypatch.setattr("mkl_core.saving.archive.MAX_BYTES", sum(map(len, models.unpacked(content).values())))
    assert model_from(content, "m").k == 3
    monkeypatch.setenv("KERNELSCOPE_MEMORY_GB", "0.0002")
    with pytest.raises(mkl.InputError, match="too much memory"):
        model_from(content, "m")


def header(shape):
    buffer = io.BytesIO()
    np.lib.format.write_array_header_1_0(buffer, {"descr": "<f8", "fortran_order": False, "shape": shape})
    return buffer.getvalue()


def with_header(version, shape):
    members = opened("cross", version)
    return members | {name: header(shape) for name in members if name.endswith(".npy")}


def state_in(members, name):
    return next(entry["state"] for entry in members["model.json"]["objects"] if entry["class"] == name)


def a_frame_of_one_number():
    members, labels = opened("sparse", 1), {"index": [list(range(15_000)), None]}
    state_in(members, "SparsePath")["weights"] = {"frame": [0.0, labels, labels]}
    return members


def empty_cells():
    members = opened("cross", 1)
    state_in(members, "Rows")["words"] = {"cells": [[], [0, 10**9]]}
    return members


def one_object_many_times():
    members = opened("cross", 1)
    objects = members["model.json"]["objects"]
    ids = {"tuple": [str(number) for number in range(2_000)]}
    members["arrays/99.npy"] = models.npy(np.zeros((2_000, 2_000)))
    block = {"kernel": {"object": len(objects)}, "scope": "all", "columns": None, "source": None}
    root = objects[-1]
    root["state"]["estimator"] = {"object": len(objects) + 2}
    objects[-1] = {"class": "Linear", "state": {}}
    objects += [
        {"class": "Precomputed", "state": {"ids": ids, "values": {"array": 99}}},
        {"class": "Block", "state": block},
        {"class": "Dictionary", "state": {"blocks": [{"object": len(objects) + 1}] * 30_000}},
        root,
    ]
    members["model.json"]["root"] = {"object": len(objects) - 1}
    return members


def many_machines():
    members = opened("joint_blend")
    members["model.json"]["blend"]["spec"]["ridges"] = [1.0] * 20_000
    return members


def many_rows():
    members = opened("joint_blend")
    members["model.json"]["reference"]["rows"] = {"numbers": {"array": 99}, "words": [[""] * 50_000]}
    return members | {"arrays/99.npy": models.npy(np.zeros((50_000, 2)))}


SWOLLEN = {
    "a frame of one number": (a_frame_of_one_number, "weights” is not an array"),
    "empty cells": (empty_cells, "wrong type or shape"),
    "one object many times": (one_object_many_times, "limit is 400 MB"),
    "many machines": (many_machines, "160,000 machines.*GB"),
    "many rows": (many_rows, "50,000 rows, and the limit"),
    "padding": (lambda: opened("cross") | {"model.json": b" " * 210_000_000}, "limit is 200 MB"),
}
for version in (1, 2):
    SWOLLEN |= {
        f"a huge header, {version}": (lambda v=version: with_header(v, (10**5, 10**5)), "too much memory"),
        f"a false header, {version}": (lambda v=version: with_header(v, (10**3, 10**4)), "its header describes"),
        f"empty rows, {version}": (lambda v=version: with_header(v, (10**12, 0)), "too much memory"),
        f"a list that swells, {version}": (
            lambda v=version: opened("cross", v) | {"model.json": b"[" + b"[]," * 5_000_000 + b"0]"},
            "too much memory",
        ),
    }


@pytest.mark.simulation
@pytest.mark.parametrize("case", SWOLLEN)
def test_a_small_file_cannot_take_much_memory(case):
    members, cause = SWOLLEN[case]
    content = models.packed(members(), zipfile.ZIP_DEFLATED)
    tracemalloc.start()
    try:
        with pytest.raises(mkl.InputError, match=cause):
            model_from(content, "m")
        assert tracemalloc.get_traced_memory()[1] < 200e6
    finally:
        tracemalloc.stop()
    assert len(content) < 1e6
