"""The times that a scene reports."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from scene_nodes.scene import TIMED_STAGES

Result = TypeVar("Result")


@dataclass(frozen=True)
class Stopwatch:
    started: float = field(default_factory=time.perf_counter)
    spent_ms: dict[str, float] = field(default_factory=lambda: dict.fromkeys(TIMED_STAGES, 0.0))

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self.spent_ms[stage] += 1000 * (time.perf_counter() - start)

    def timed(self, stage: str, work: Callable[..., Result], *arguments: object) -> Callable[[], Result]:
        """The call, to be made later and on any thread."""
        return partial(self.timing(stage)(work), *arguments)

    def copy(self) -> "Stopwatch":
        return replace(self, spent_ms=dict(self.spent_ms))

    def times_ms(self) -> dict[str, float]:
        return self.spent_ms | {"total": 1000 * (time.perf_counter() - self.started)}
