"""The processor's cores, and two jobs at once."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

First = TypeVar("First")
Second = TypeVar("Second")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class SecondCore:
    """It starts no thread if `threads` is 1. 0 stands for the cores that the process may use."""

    def __init__(self, threads: int) -> None:
        has_spare = threads != 1 and usable_cores() > 1
        self._thread = ThreadPoolExecutor(1, "second core") if has_spare else None

    def both(self, here: Callable[[], First], there: Callable[[], Second]) -> tuple[First, Second]:
        """`there` should spend its time outside the GIL. It runs here afterwards if the other thread has not begun."""
        job: Future[Second] = Future()
        with suppress(RuntimeError):  # Pools take no work once the main thread has ended.
            job = self._thread.submit(there) if self._thread else job
        try:
            first = here()
        finally:
            if not job.cancel():
                job.exception()  # Even after an error, no job may run on into the next frame.
        return first, there() if job.cancelled() else job.result()
