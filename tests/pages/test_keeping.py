"""Uploads and choices outlive a bad file, a corrected copy, another reading and a reload."""

import hashlib

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

import mkl_core as mkl
from pages.common import browser, kept_visits
from pages.common.kernel_choice import BY_HAND
from pages.common.loading import Upload
from tests import planted
from tests.conftest import ROOT
from tests.pages.test_pages import opened, said

TABLE = planted.classes(45).assign(target=list("pqr") * 15)
CHOSEN = {"positive": "q", "against_rest": True, "exclude": ("a", "b"), "k": 7, "class_names": {"q": "ill"}}


def shell_alone():
    from types import SimpleNamespace

    from pages.common import loading, shell, show, workspace
    from pages.sections import uploads

    def page():
        uploads.way_back()
        uploads.refusal()
        ws = workspace.of(loading.loaded())
        show.lead(f"{ws.data.file_name}: {ws.dataset.target} is {'/'.join(ws.dataset.classes)}")

    shell.run(SimpleNamespace(title="", url_path="data", run=page))


def visit(query=()):
    app = AppTest.from_function(shell_alone, default_timeout=120)
    app.query_params.update(query)
    return app.run()


def send(app, name, frame):
    content = frame if isinstance(frame, bytes) else frame.to_csv(index=False).encode()
    app.session_state["arrived:table"] = Upload(name, content, hashlib.sha256(content).hexdigest())
    return said(app.run())


def made(app):
    return app.session_state["choices"]["upload"]


def press(app, label):
    return said(next(button for button in app.button if label in button.label).click().run())


@pytest.fixture(autouse=True)
def one_browser(monkeypatch):
    monkeypatch.setattr(browser, "mark", lambda: "mine")


@pytest.fixture
def app():
    send(own := visit(), "first.csv", TABLE)
    made(own).update(CHOSEN)
    return own.run()


@pytest.mark.parametrize("bad", [b"", b"Dear all,\nthe table\nwill follow\non Monday.", TABLE.assign(target="same")])
def test_a_file_that_cannot_be_analysed_changes_nothing(app, bad):
    before = dict(made(app))
    text = send(app, "bad.csv", bad)
    assert "was not opened" in text
    assert "first.csv: target is not q/q" in text
    assert made(app) == before


def test_a_refused_file_opens_with_another_target_or_on_request(app):
    send(app, "flat.csv", TABLE.assign(target="same", arm=list("xxy") * 15))
    assert "flat.csv: arm is x/y" in said(app.selectbox("widget:refused_target").select("arm").run())
    assert "was not opened" in send(app, "empty.csv", b"")
    assert app.selectbox("widget:refused_encoding")
    send(app, "flat again.csv", TABLE.assign(arm="same"))
    assert "only one class" in press(app, "Open it anyway")
    assert "flat.csv: arm is x/y" in press(app, "Bring back")


def test_a_corrected_copy_keeps_what_applies_and_the_previous_comes_back_whole(app):
    text = send(app, "second.csv", TABLE.drop(columns="b").replace("q", "s"))
    assert "second.csv: target is p/r/s" in text
    assert "leaving out “b”" in text
    assert "has no class “q”" in text
    assert "your wording for “q”" in text
    assert (made(app)["exclude"], made(app)["k"]) == (("a",), 7)
    assert "first.csv: target is not q/q" in press(app, "Bring back")
    assert CHOSEN.items() <= made(app).items()


def test_every_choice_that_names_a_lost_column_is_dropped_and_named(app):
    made(app).update(exclude=(), group="a", id_column="b", types={"c": "number"}, prices={"c": 2, "d": 3}, panel=("c",))
    text = send(app, "second.csv", TABLE.drop(columns=list("abc")))
    assert "second.csv: target is not q/q" in text
    assert all(f in text for f in ("together by “a”", "rows by “b”", "type of “c”", "price of “c”", "panel with “c”"))
    assert made(app)["prices"] == {"d": 3}


def test_another_table_starts_afresh(app):
    assert "starts afresh, predicting “other target”" in send(app, "other.csv", TABLE.add_prefix("other "))
    assert CHOSEN.keys().isdisjoint(made(app))


BETWEEN = {
    "no header": TABLE.to_csv(index=False, header=False).encode(),
    "no target": TABLE.drop(columns="target").assign(arm=list("xxy") * 15),
    "no column": TABLE.drop(columns="b"),
    "stray": TABLE.add_prefix("other "),
    "empty": b"",
    "much alike": TABLE.rename(columns={"a": "f"}).assign(g=np.arange(45) / 2),
}


@pytest.mark.parametrize("kinds", [*([kind] for kind in BETWEEN), list(BETWEEN), list(BETWEEN)[::-1]], ids="+".join)
def test_the_right_file_gets_its_choices_back_whatever_came_between(app, kinds):
    for kind in kinds:
        if "no column “target”, which you were predicting" in send(app, f"{kind}.csv", BETWEEN[kind]):
            assert f"{kind}.csv: arm is x/y" in said(app.selectbox("widget:refused_target").select("arm").run())
    app = visit(app.query_params)
    assert "right.csv: target is not q/q" in send(app, "right.csv", TABLE[::-1])
    assert CHOSEN.items() <= made(app).items()


def test_what_is_chosen_for_a_lacking_copy_joins_what_was_chosen_before(app):
    send(app, "second.csv", TABLE.drop(columns="b"))
    made(app).update(exclude=("a", "c"), k=9)
    send(app, "third.csv", TABLE[::-1])
    assert (set(made(app)["exclude"]), made(app)["k"]) == ({"a", "b", "c"}, 9)


def test_stray_files_do_not_push_out_the_one_that_was_worked_on(app):
    for prefix in "uv":
        send(app, f"{prefix}.csv", TABLE.add_prefix(prefix))
    assert "first.csv: target is not q/q" in press(app, "Bring back")


def test_two_files_without_names_are_copies_only_if_they_hold_the_same():
    def bare(frame):
        return frame.to_csv(index=False, header=False).encode()

    send(app := visit(), "one.csv", bare(TABLE))
    assert "keeps the choices" in send(app, "two.csv", bare(TABLE[3:]))
    assert "starts afresh" in send(app, "wide.csv", bare(TABLE.assign(more=1.5)))
    assert "starts afresh" in send(app, "large.csv", bare(TABLE.assign(**(1_000 + TABLE[list("abcde")]))))


def test_a_copy_inherits_a_decimal_mark_only_if_it_is_written_alike():
    frame = (3 + TABLE[list("abc")] / 9).assign(target=TABLE["target"])
    commas = frame.to_csv(index=False, decimal=",", float_format="%.3f")
    send(app := visit(), "commas.csv", commas.encode())
    made(app)["reading"] = mkl.ReadOptions(decimal=",")
    send(app.run(), "same.csv", (commas + commas.splitlines()[1]).encode())
    assert made(app)["reading"].decimal == ","
    assert "not read in the same way" in send(
        app, "points.csv", frame.to_csv(index=False, float_format="%.3f").encode()
    )
    assert made(app)["reading"].decimal is None


def test_another_reading_drops_only_what_is_stale_and_only_while_it_lasts(app):
    def read(**options):
        made(app)["reading"] = mkl.ReadOptions(**options)
        return said(app.run())

    assert "target is not q/q" in read(missing=["r"])
    text = read(missing=["q"])
    assert "has no class “q”" in text
    assert "target is p/r" in text
    assert "leaving out “a” and “b”" in read(header=False)
    assert "target is not q/q" in read()
    assert CHOSEN.items() <= made(app).items()


def test_a_link_gives_a_copy_and_never_a_later_upload(app):
    link = dict(app.query_params)
    other = visit(link)
    assert made(other) == made(app)
    made(other)["k"] = 9
    send(other, "theirs.csv", TABLE.iloc[3:])
    assert made(again := visit(link))["k"] == made(app)["k"] == 7
    assert "theirs.csv" not in said(again)
    send(app, "later.csv", TABLE.iloc[6:])
    assert "no longer kept" in said(visit(link))
    assert "upload" not in visit({"sample": "upload"}).session_state


@pytest.mark.parametrize("mark", ["theirs", None])
def test_another_browser_gets_a_sentence_and_the_sample(app, monkeypatch, mark):
    monkeypatch.setattr(browser, "mark", lambda: mark)
    other = visit(app.query_params)
    assert "made in another browser" in said(other)
    assert "upload" not in other.session_state


def test_browsers_without_cookies_share_nothing(monkeypatch):
    monkeypatch.setattr(browser, "mark", lambda: None)
    assert "first.csv" in send(own := visit(), "first.csv", TABLE)
    assert "visit" not in own.query_params
    assert "upload" not in visit(own.query_params).session_state


def test_a_reload_on_a_sample_keeps_the_upload(app):
    app.session_state["source"] = "wine"
    reloaded = visit(app.run().query_params)
    assert "wine.csv" in said(reloaded)
    assert made(reloaded) == made(app)


def test_the_store_forgets_by_age_and_by_size_and_counts_a_shared_file_once():
    now, files = [0.0], [Upload("", bytes([n]) * 10**6, "") for n in range(3)]
    store = kept_visits.VisitStore(2_500_000, lambda: now[0])
    for key, file in zip("abcad", [files[0], files[1], files[1], files[0], files[2]], strict=True):
        assert key != "d" or all(map(store.copy_of, "abc"))
        store.put(key, {"choices": {"cases": file}})
    assert [key for key in "abcd" if store.copy_of(key)] == ["a", "d"]
    now[0] = kept_visits.HOURS * 3600 - 1
    store.put("d", store.copy_of("d"))
    now[0] += 2
    assert [key for key in "ad" if store.copy_of(key)] == ["d"]


def test_a_typed_case_stays_with_its_own_table():
    app = visit()
    send(app, "first.csv", TABLE)
    made(app)["typed"] = {"a": "333"}
    assert "typed on Predict starts afresh" in send(app, "second.csv", TABLE[::-1])
    assert not made(app).get("typed")
    press(app, "Bring back")
    assert made(app)["typed"] == {"a": "333"}


def test_a_few_lines_of_prose_are_refused_as_too_short_a_table():
    told = send(visit(), "letter.txt", b"Dear all,\nhere it is, at last.\nMore on Monday, I hope.")
    assert "Check that it is the right file" in told
    assert "another target" not in told


def on(app, page, **chosen):
    made(app).update(chosen)
    return said(app.switch_page(str(ROOT / "pages" / f"{page}.py")).run())


@pytest.mark.browser
def test_leaving_a_column_out_suspends_its_use_and_never_widens_the_kernels():
    notes = [f"seen on ward {row % 3} again" for row in range(45)]
    app = opened(TABLE.assign(note=notes), text_sources=("note",), preset="each", subset=BY_HAND, columns=("a",))
    before = on(app, "kernels")
    assert on(app, "kernels", exclude=("note",)) != before
    assert "is in use any more: “a”" in on(app, "kernels", exclude=("a",))
    assert on(app, "kernels", exclude=()).split("ks-done")[0] == before.split("ks-done")[0]


@pytest.mark.browser
def test_a_category_from_a_settings_file_is_changed_where_types_are_set():
    app = opened(TABLE.assign(ward=list(range(5)) * 9), categorical=("ward",), data_tab="Columns")
    assert "“ward” as category" in on(app, "data")
    assert "“ward” as number" in said(app.selectbox("widget:column_type").select("number").run())
    assert "Set by you" not in press(app, "Go back to the guessed types")
