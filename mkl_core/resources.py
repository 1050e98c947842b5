"""How much of the machine a computation may take."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import psutil
from threadpoolctl import ThreadpoolController

from mkl_core.errors import InputError

MEMORY_VARIABLE = "KERNELSCOPE_MEMORY_GB"
_DEFAULT_GB = 4.0
_CHUNK_CELLS = 4_000_000


def memory_budget() -> float:
    """Bytes that one fit may plan for. It ignores what else is running, so results are repeatable."""
    setting = os.environ.get(MEMORY_VARIABLE, str(_DEFAULT_GB))
    try:
        return float(setting) * 1e9
    except ValueError:
        raise InputError(f"{MEMORY_VARIABLE} is “{setting}”. Set it to a number of gigabytes, such as 4.") from None


def require_memory(needed: float, what: str, remedy: str) -> None:
    """Refuse, before anything is allocated, work that would pass the budget or the process's own cap."""
    allowed = memory_budget()
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            allowed = min(allowed, cap - process.memory_info().vms)
    if needed > allowed:
        raise InputError(
            f"{what} would need about {needed / 1e9:.2g} GB of memory, and {max(allowed, 0) / 1e9:.2g} GB are allowed. "
            f"{remedy} {MEMORY_VARIABLE} sets the budget."
        )


def chunks(count: int, cells_each: int) -> list[slice]:
    """Cut ``range(count)`` into slices whose working arrays stay near 32 MB."""
    size = max(1, _CHUNK_CELLS // max(cells_each, 1))
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  SciPy's own BLAS must be loaded to be found

    return ThreadpoolController().select(user_api="blas")


_lock = threading.Lock()
_limit = ExitStack()
_holders = 0


@contextmanager
def one_thread() -> Iterator[None]:
    """Hold BLAS to one thread.

    NumPy and SciPy each bring a pool that spins while the other works, which makes our many small factorisations
    several times slower. The limit is process-wide, so the last of several overlapping visitors lifts it.
    """
    global _holders
    with _lock:
        if _holders == 0:
            for pool in _thread_pools().lib_controllers:
                # A limit that another thread holds just now is its to lift. Restoring it later would make it last.
                if (threads := pool.num_threads) > 1:
                    _limit.callback(pool.set_num_threads, threads)
                    pool.set_num_threads(1)
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if _holders == 0:
                _limit.close()
