"""Values as JSON can hold them."""

import math
from typing import Any

import numpy as np


def plain(value: Any) -> Any:
    """Lists for arrays, None for NaN, and six significant digits."""
    if isinstance(value, float):  # It comes first, since a record holds hundreds.
        return float(f"{value:.6g}") if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, (np.ndarray, np.generic)):
        return value.tolist() if value.dtype == bool else plain(value.tolist())
    if isinstance(value, (list, tuple)):
        return list(map(plain, value))
    return value
