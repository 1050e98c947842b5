import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import mkl_core as mkl
from mkl_core.cli.commands import app
from mkl_core.data.roles import suggest_target
from mkl_core.presentation.script import python_script
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.deployment.later_files import read_cases
from mkl_core.studies.deployment.prediction import fit_predictor


def cohort(count=60, seed=0):
    """Synthetic: three files' worth, in which the class shows in g1 and in level."""
    generator = np.random.default_rng(seed)
    ids, ill = [f"P{i:03}" for i in range(1, count + 1)], np.arange(count) % 2
    clinic = pd.DataFrame({"id": ids, "age": generator.integers(30, 90, count), "state": np.where(ill, "ill", "well")})
    genes = pd.DataFrame(generator.normal(size=(count, 4)).round(3), columns=["g1", "g2", "g3", "g4"])
    genes = genes.assign(g1=(genes["g1"] + 3 * ill).round(3), id=ids)
    blood = pd.DataFrame({"Sample ID": ids, "level": (5 + generator.normal(size=count) + 2 * ill).round(3)})
    return clinic, genes, blood.assign(age=generator.integers(1, 9, count))


def saved(folder, clinic, genes, blood):
    """As people have them: one turned, and one with semicolons, decimal commas and ids of its own style."""
    paths = [folder / name for name in ("clinic.csv", "genes.tsv", "blood.csv")]
    clinic.to_csv(paths[0], index=False)
    genes.set_index("id").T.rename_axis("gene").to_csv(paths[1], sep="\t")
    ids = blood["Sample ID"].str.replace("P0", "p ")
    blood.assign(**{"Sample ID": ids}).to_csv(paths[2], index=False, sep=";", decimal=",")
    return paths


@pytest.mark.parametrize("seed", range(8))
def test_a_join_is_pandas_outer_join_however_the_ids_are_written(seed):
    generator = np.random.default_rng(seed)
    numbers = [generator.permutation(40)[: generator.integers(20, 40)] for _ in range(3)]
    numbers[seed % 3] = np.append(numbers[seed % 3], numbers[seed % 3][:3])
    plain = [pd.DataFrame({"id": own, f"x{i}": generator.normal(size=len(own))}) for i, own in enumerate(numbers)]
    styles = ("S{:03}", " s{}", "S {:05}")
    tables = {f"t{i}": own.assign(id=own["id"].map(styles[i].format)) for i, own in enumerate(plain)}
    joined = mkl.join_tables(tables, on="id" if seed % 2 else None)
    expected = plain[0].merge(plain[1], "outer").merge(plain[2], "outer")
    found = joined.frame.assign(id=joined.frame["id"].str.extract(r"(\d+)")[0].astype(int))
    in_order = (frame.sort_values(list(expected), ignore_index=True) for frame in (found, expected))
    pd.testing.assert_frame_equal(*in_order)
    assert joined.present.to_numpy().tolist() == found.iloc[:, 1:].notna().to_numpy().tolist()
    assert [len(own) for own in joined.repeated.values()] == [3 * (i == seed % 3) for i in range(3)]
    only_first = set(numbers[0]) - {*numbers[1], *numbers[2]}
    assert set(joined.unmatched["t0"]) == set(map(styles[0].format, only_first))
    assert any(note.startswith("Matched") for note in joined.notes)


def test_ids_that_one_table_tells_apart_are_matched_exactly_and_blank_ones_never():
    one = pd.DataFrame({"id": ["a1", "A1", None, "b"], "x": [1, 2, 3, 4]})
    other = pd.DataFrame({"id": ["A1", None, "B"], "z": [20, 30, 40]})
    joined = mkl.join_tables({"one": one, "other": other}, "id")
    assert joined.frame[["x", "z"]].fillna(0).to_numpy().tolist() == [[1, 0], [2, 20], [3, 0], [4, 40], [0, 30]]
    assert "“other” has 1 row with no id, kept and matched with nothing." in joined.notes


def test_what_cannot_be_paired_is_refused_by_name():
    twice = pd.DataFrame({"id": ["a", "a", "b"], "x": [1.5, 2.5, 3.5]})
    with pytest.raises(mkl.InputError, match="“a” comes more than once in both “one” and “two”"):
        mkl.join_tables({"one": twice, "two": twice}, "id")
    clinic, _, blood = cohort()
    with pytest.raises(mkl.InputError, match="“blood” has no column that shares ids with “clinic”"):
        mkl.join_tables({"clinic": clinic, "blood": blood.assign(**{"Sample ID": range(60), "age": clinic["age"] + 9})})


def test_frames_may_have_their_ids_in_the_index_or_the_header():
    clinic, genes, _ = cohort()
    turned = genes.set_index("id").T
    joined = mkl.join_tables({"genes": turned, "clinic": clinic.set_index("id")}, "id")
    pd.testing.assert_frame_equal(joined.frame[genes.columns], genes)
    assert joined.sources == {"genes": ["g1", "g2", "g3", "g4"], "clinic": ["age", "state"]}
    settings = mkl.Settings("state", mkl.on_sources(mkl.Linear(), sources=joined.sources), epsilon=0.1)
    assert mkl.relevance_study(joined.frame, settings).weights.idxmax() == "Linear: genes"


def test_an_outcome_that_two_files_hold_is_no_measurement():
    clinic, genes, _ = cohort()
    joined = mkl.join_tables({"clinic": clinic, "genes": genes.assign(state=clinic["state"])[10:]})
    assert "state (genes)" in joined.frame
    assert "state (genes)" not in dataset_of(joined.frame, mkl.Settings("state")).X


@pytest.mark.simulation
def test_files_a_zip_and_a_workbooks_sheets_give_the_same_table(tmp_path):
    clinic, genes, blood = cohort()
    first, *more = paths = saved(tmp_path, clinic, genes, blood[:40])
    table = mkl.read_table(first, join=more)
    expected = clinic.merge(genes).join(blood[:40].iloc[:, 1:].rename(columns={"age": "age (blood)"}))
    pd.testing.assert_frame_equal(table.frame, expected)
    assert table.notes[0] == "Joined “clinic”, “genes” and “blood” by “id”, into 60 rows. “blood” lacks 20 of them."
    assert suggest_target(table.frame, table.sources) == "state"
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for path in paths:
            archive.write(path, f"study/{path.name}")
    pd.testing.assert_frame_equal(mkl.read_table(packed.getvalue()).frame, expected)
    with pd.ExcelWriter(book := tmp_path / "all.xlsx") as writer:
        for name, frame in {"clinic": clinic, "genes": genes, "blood": blood[:40]}.items():
            frame.to_excel(writer, sheet_name=name, index=False)
    pd.testing.assert_frame_equal(mkl.read_table(book, join_sheets=True).frame, expected)
    own = mkl.read_table(first, join=more, files={"blood": {"missing": ["1"]}})
    assert own.frame["age (blood)"].count() == (blood["age"][:40] != 1).sum()


def test_a_case_gets_its_training_values_from_files_in_any_order_or_from_one(tmp_path):
    clinic, genes, blood = cohort()
    first, *more = saved(tmp_path, clinic, genes, blood)
    table = mkl.read_table(first, join=more)
    mkl.save(fit_predictor(table.frame, mkl.Settings("state", method="knn"), table.record), tmp_path / "m.kscope")
    model, wanted = mkl.load(tmp_path / "m.kscope"), table.frame[["id", "age", "g1", "g4", "level", "age (blood)"]][:1]
    (later := tmp_path / "later").mkdir()
    paths = [path.rename(later / f"{i}.txt") for i, path in enumerate(saved(later, clinic[:1], genes[:1], blood[:1]))]
    found = read_cases(model, paths[1], join=[paths[2], paths[0]]).frame
    pd.testing.assert_frame_equal(found[wanted.columns], wanted, check_dtype=False)
    merged = read_cases(model, table.frame[:1].to_csv(index=False).encode()).frame
    pd.testing.assert_frame_equal(merged[wanted.columns], wanted, check_dtype=False)
    alone = read_cases(model, paths[2])
    assert alone.frame["age (blood)"][0] == blood["age"][0]
    assert alone.frame[["age", "g1"]].isna().all(axis=None)
    assert alone.warnings[0] == "No file holds “clinic” or “genes”, so the cases are answered from the rest."


@pytest.mark.simulation
def test_the_commands_the_settings_and_the_script_take_the_same_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path, *cohort())
    files = ["genes.tsv", "--join", "clinic.csv", "--join", "blood.csv"]

    def run(*words):
        return CliRunner().invoke(app, list(words), catch_exceptions=False).stdout

    found = json.loads(run("relevance", *files, "--target", "state", "--read", "blood:decimal=,", "--json"))
    assert list(found["weights"]) == ["Gaussian: genes", "Gaussian: clinic", "Gaussian: blood"]
    run("fit", *files, "--target", "state", "--no-test", "-o", "m.kscope")
    answers = pd.read_csv(io.StringIO(run("predict", "m.kscope", "blood.csv", "--join", "genes.tsv")))
    assert len(answers) == 60
    reading = mkl.ReadOptions(files={"blood": mkl.ReadOptions(decimal=",")})
    settings = mkl.Settings("state", sources={"blood": ["level"]}, methods=["knn"], repeats=1, reading=reading)
    assert mkl.Settings.from_json(settings.to_json()) == settings
    exec(python_script(settings, "genes.tsv", "clinic.csv", "blood.csv"), made := {})
    assert made["frame"].shape == (60, 9)
    (tmp_path / "s.json").write_text(settings.to_json())
    with pytest.raises(mkl.InputError, match="The settings name “blood”, which no file holds"):
        run("evidence", "clinic.csv", "--settings", "s.json")
