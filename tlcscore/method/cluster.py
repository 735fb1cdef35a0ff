"""Blocks on a Dask cluster."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from uuid import uuid4

from distributed import Client, KilledWorker, WorkerPlugin, get_worker
from distributed.client import FutureCancelledError
from threadpoolctl import threadpool_limits

from tlcscore.errors import InputError
from tlcscore.parallel import in_order

log = logging.getLogger("tlcscore")

CONNECT_SECONDS = 4
Work = Callable[[Any, slice], Any]


class _Held(WorkerPlugin):  # type: ignore[misc]
    """A value that each worker gets once. Unlike scattered data, it reaches late workers too."""

    def __init__(self, value: object) -> None:
        self.value = value

    def setup(self, worker: object) -> None:
        threadpool_limits(1)


@contextmanager
def connected(
    address: str, data: object
) -> Iterator[Callable[[Work, Sequence[slice]], Iterator[Any]]]:
    """Send `data` to the scheduler's workers, and give a function that maps work over blocks."""
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Check the address, such as "
            "tcp://HOST:8786, or leave out --scheduler to run here."
        ) from error
    names: list[str] = []

    def send(value: object) -> str:
        names.append(f"tlcscore-{uuid4().hex}")
        client.register_plugin(_Held(value), name=names[-1])
        return names[-1]

    def run(data_name: str, work: Work, blocks: Sequence[slice]) -> Iterator[Any]:
        submit = partial(client.submit, _run_block, send(work), data_name, pure=False)
        try:
            yield from in_order(submit, blocks, 2 * sum(client.nthreads().values()) + 2)
        except (KilledWorker, FutureCancelledError) as error:
            raise InputError(
                f"The cluster at {address} lost the work: its scheduler stopped, or workers died "
                "again and again. Check their logs and memory limits."
            ) from error

    with client:
        try:
            if not client.nthreads():
                log.info("Waiting for a worker to join %s.", address)
                client.wait_for_workers(1)
            yield partial(run, send(data))
        finally:
            for name in names:
                with suppress(Exception):  # The scheduler may be gone, and the data with it.
                    client.unregister_worker_plugin(name)


def _run_block(work_name: str, data_name: str, block: slice) -> Any:
    held = get_worker().plugins
    return held[work_name].value(held[data_name].value, block)
