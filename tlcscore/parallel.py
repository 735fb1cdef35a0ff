"""The process's one thread pool, and how many CPUs it may fill."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Slurm, Grid Engine, PBS and LSF state a job's CPUs here, and do not always pin it to them.
_GRANTS = ("SLURM_CPUS_PER_TASK", "NSLOTS", "NCPUS", "LSB_DJOB_NUMPROC")
_CONTAINER_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def available_cpus() -> int:
    """The least of the CPU affinity, a batch scheduler's grant and a container's quota."""
    pinned = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [int(grant) for name in _GRANTS if (grant := os.getenv(name, "")).isdecimal()]
    with suppress(OSError, ValueError):
        quota, period = map(int, _CONTAINER_QUOTA.read_text().split())
        limits.append(math.ceil(quota / period))
    return max(1, min([pinned or 1, *limits]))


def in_order(
    submit: Callable[[Item], Future[Result]], items: Iterable[Item], ahead: int
) -> Iterator[Result]:
    """Yield results in the items' order. At most `ahead` wait, so memory stays flat."""
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(submit(item))
            if len(waiting) > ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()


def thread_map(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """A lazy `map` on threads. Chained maps share the pool, so `work` must not itself map."""
    if threads == 1:
        return map(work, items)
    return in_order(lambda item: _pool(threads).submit(work, item), items, threads)


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "tlcscore")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # Threads do not survive a fork.
