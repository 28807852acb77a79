"""SCATAT: choose a cascade of cheap filters that minimises risk, time included.

It suits any detector, so it imports only `geometry` and `support`. docs/scatat.md shows how to use it.
"""

from scene_nodes.scatat.risk import Costs, DetectorTime, Outcome, Problem, Stage
from scene_nodes.scatat.training import train_cascade, train_filter, train_within_budget

__all__ = [
    "Costs",
    "DetectorTime",
    "Outcome",
    "Problem",
    "Stage",
    "train_cascade",
    "train_filter",
    "train_within_budget",
]
