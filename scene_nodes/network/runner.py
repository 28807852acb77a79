"""What every runner of the network offers, whatever it runs on."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from scene_nodes.camera.reducing import reduced_bgr
from scene_nodes.camera.view import View
from scene_nodes.frame import Frame
from scene_nodes.network.contract import NetworkMaps

Ticket = TypeVar("Ticket")


@dataclass(frozen=True)
class NetworkInput:
    """A frame, and the view of it that the network is to see."""

    frame: Frame
    view: View
    camera: int = 0  # Each input of a batch needs its own number, because a GPU keeps buffers for each camera.

    @property
    def samples(self) -> np.ndarray:
        assert self.frame.image is not None
        return self.frame.image

    @property
    def halvings(self) -> int:
        return self.view.halvings_of(self.samples.shape[1])

    @cached_property
    def reduced(self) -> np.ndarray:
        """In BGR, and halved for as long as it stays larger than the view."""
        return reduced_bgr(self.samples, self.frame.encoding, self.halvings)

    @cached_property
    def canvas(self) -> np.ndarray:
        """The padded view, made on the CPU."""
        return self.view.canvas(self.reduced)


class NetworkFailure(Exception):
    """The network gave no result for this frame. The next may succeed."""


def check_finite(maps: NetworkMaps) -> None:
    """NaN fails every threshold, so it would read as an empty road."""
    if not all(each is None or np.isfinite(each).all() for each in vars(maps).values()):
        raise NetworkFailure("its output is not finite")


class Runner(ABC, Generic[Ticket]):
    """Runs a model. Any thread may call it, and several cameras may share it."""

    name: str
    model_name: str = ""
    batch: int = 1  # This is the most inputs that `submit` takes at once.
    builds_for_each_size: bool = True  # If so, the first canvas of a new size takes long.
    lasting_fault: str = ""  # While the device cannot be used by this process any more, this says why.

    @property
    def activity(self) -> str:
        """What a long call is busy with, or an empty string."""
        return ""

    @abstractmethod
    def submit(self, inputs: Sequence[NetworkInput]) -> list[Ticket]:
        """Start a batch, and return a ticket for each input. A ticket that is not wanted may be dropped."""

    @abstractmethod
    def collect(self, ticket: Ticket) -> NetworkMaps:
        """Wait for one input's maps, which the caller then owns. Every NetworkFailure is raised here."""

    @abstractmethod
    def close(self) -> None:
        """Release the device."""

    def run(self, inputs: Sequence[NetworkInput]) -> list[NetworkMaps]:
        """Submit and collect, for a caller with nothing to do in between."""
        return [self.collect(ticket) for ticket in self.submit(inputs)]
