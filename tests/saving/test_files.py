import os
import signal
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from mkl_core.saving.files import write_atomically


def test_a_private_file_behind_a_link_stays_so(tmp_path):
    private, link = tmp_path / ("m" * 245), tmp_path / "link"
    private.touch(0o600)
    link.symlink_to(private)
    write_atomically(link, b"new")
    assert link.is_symlink()
    assert (private.read_bytes(), stat.S_IMODE(private.stat().st_mode)) == (b"new", 0o600)


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor(1) as reader:
        received = reader.submit(pipe.read_bytes)
        write_atomically(pipe, b"new")
        assert received.result() == b"new"
    assert pipe.is_fifo()


def killed_while_saving(path):
    if not (child := os.fork()):
        try:
            os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
            write_atomically(path, b"training rows")
        finally:
            os._exit(0)
    assert os.WIFSIGNALED(os.waitpid(child, 0)[1])
    return {file.name: file.read_bytes() for file in path.parent.iterdir()}


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_during_a_save_leaves_nothing(tmp_path):
    try:
        os.close(os.open(tmp_path, os.O_TMPFILE | os.O_WRONLY))
    except (AttributeError, OSError):
        pytest.skip("no unnamed files here")
    path = tmp_path / "m.kscope"
    assert killed_while_saving(path) == {}
    write_atomically(path, b"old")
    assert killed_while_saving(path) == {"m.kscope": b"old"}


@pytest.mark.filterwarnings("ignore:.*fork")
def test_without_unnamed_files_a_kill_leaves_its_draft_in_plain_sight(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    write_atomically(path := tmp_path / "m.kscope", b"old")
    left = killed_while_saving(path)
    assert left.pop("m.kscope") == b"old"
    assert [name.startswith("m.kscope.") for name in left] == [True]
