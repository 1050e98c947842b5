"""Repeats, folds and half-samples go through joblib, so `joblib.parallel_config` decides where they run."""

import os
import secrets
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import psutil
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from joblib.parallel import get_active_backend

from mkl_core.errors import InputError
from mkl_core.progress import checkpoint, reporting, track
from mkl_core.registry import additions, adopt

T = TypeVar("T")
JOBS_VARIABLE = "KERNELSCOPE_JOBS"
SCHEDULER_VARIABLE = "KERNELSCOPE_SCHEDULER"
_LOOK_SECONDS = 0.2


@dataclass(frozen=True)
class _FileFlag:
    """A flag that local workers can see, with the methods of Dask's Event."""

    path: Path

    def set(self) -> None:
        self.path.touch()

    def is_set(self) -> bool:
        return self.path.exists()

    def clear(self) -> None:
        self.path.unlink(missing_ok=True)


def run_each(function: Callable[..., T], calls: Sequence[tuple[Any, ...]], label: str) -> list[T]:
    """``function(*arguments)`` for each call, in order. Every call carries its own seed, so workers change nothing.

    Visitors share the workers, and joblib kills them all on an error. So a stop asks them to give up instead, and an
    error comes back as a value.
    """
    if len(calls) < 2 or effective_n_jobs(None) == 1:
        return [function(*arguments) for arguments in track(calls, label)]
    size, stop, results = effective_n_jobs(None) * max(1, len(calls) // 50), _stop_flag(), []
    with ExitStack() as stack:
        stack.callback(stop.clear)
        pool, waiter = stack.enter_context(Parallel()), stack.enter_context(ThreadPoolExecutor(1))
        stack.callback(stop.set)
        for batch in track([calls[start : start + size] for start in range(0, len(calls), size)], label):
            under_way = waiter.submit(pool, [delayed(_alone)(function, call, additions(), stop) for call in batch])
            while wait([under_way], _LOOK_SECONDS).not_done:
                checkpoint()
            for result in under_way.result():
                if isinstance(result, Exception):
                    raise result
                results.append(result)
    return results


def _stop_flag() -> Any:
    name = f"kernelscope-stop-{secrets.token_hex(8)}"
    if client := getattr(get_active_backend()[0], "client", None):
        from distributed import Event

        return Event(name, client)
    return _FileFlag(Path(tempfile.gettempdir()) / name)


def _alone(
    function: Callable[..., T], arguments: tuple[Any, ...], added: list[dict[str, Any]], stop: Any
) -> T | Exception:
    due = 0.0

    def look(done: float, label: str) -> None:
        nonlocal due
        if time.monotonic() > due:
            if stop.is_set():
                raise InterruptedError
            due = time.monotonic() + _LOOK_SECONDS

    adopt(added)
    try:
        with parallel_config(backend="sequential"), reporting(look):
            checkpoint()
            return function(*arguments)
    except Exception as error:
        error.add_note(f"In a worker: {traceback.format_exc()}")
        return error


def _end_with(parent: int) -> None:
    """A worker would otherwise outlive a command that was terminated."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def workers(jobs: int = 1, scheduler: str | None = None) -> Iterator[None]:
    """Run the studies inside the block on ``jobs`` local processes, or on the Dask cluster at ``scheduler``."""
    with ExitStack() as stack:
        if scheduler:
            try:
                from distributed import Client
            except ImportError:
                raise InputError("A scheduler needs Dask. Install Kernelscope with its “dask” extra.") from None
            try:
                client = stack.enter_context(Client(scheduler, timeout=5, set_as_default=False))
            except (OSError, ValueError) as error:
                raise InputError(f"No Dask scheduler answered at “{scheduler}”. Check that it is running.") from error
            stack.enter_context(parallel_config(backend="dask", client=client, n_jobs=-1))
        elif jobs == 0:
            raise InputError("The number of jobs is 0. Use 1 or more, or -1 for every core.")
        else:
            stack.enter_context(parallel_config("loky", n_jobs=jobs, initializer=_end_with, initargs=(os.getpid(),)))
        yield
