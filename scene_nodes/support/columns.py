"""A base for dataclasses of parallel arrays, which slice like one array and join with +."""

from typing import TypeVar

import numpy as np

Table = TypeVar("Table", bound="Columns")


class Columns:
    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self: Table, rows: np.ndarray) -> Table:
        places = np.arange(len(self))[rows]  # `take` costs a fraction of indexing
        return type(self)(*[column.take(places, 0) for column in vars(self).values()])

    def __add__(self: Table, other: Table) -> Table:
        return type(self)(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))
