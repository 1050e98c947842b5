import os
import stat
from concurrent.futures import ThreadPoolExecutor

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
