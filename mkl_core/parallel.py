"""Repeats, folds and half-samples go through joblib, so `joblib.parallel_config` decides where they run."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs, parallel_config

from mkl_core.errors import InputError
from mkl_core.progress import track
from mkl_core.registry import additions, adopt

T = TypeVar("T")
JOBS_VARIABLE = "KERNELSCOPE_JOBS"
SCHEDULER_VARIABLE = "KERNELSCOPE_SCHEDULER"


def run_each(function: Callable[..., T], calls: Sequence[tuple[Any, ...]], label: str) -> list[T]:
    """``function(*arguments)`` for each call, in order. Every call carries its own seed, so workers change nothing."""
    if len(calls) < 2 or effective_n_jobs(None) == 1:
        return [function(*arguments) for arguments in track(calls, label)]
    # Handing over one round at a time lets a stop take effect between rounds, on every backend.
    size = effective_n_jobs(None) * max(1, len(calls) // 50)
    with Parallel() as pool:
        rounds = track([calls[start : start + size] for start in range(0, len(calls), size)], label)
        return [
            result
            for batch in rounds
            for result in pool(delayed(_alone)(function, call, additions()) for call in batch)
        ]


def _alone(function: Callable[..., T], arguments: tuple[Any, ...], added: list[dict[str, Any]]) -> T:
    adopt(added)
    with parallel_config(backend="sequential"):
        return function(*arguments)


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
            stack.enter_context(parallel_config(n_jobs=jobs))
        yield
