"""What a pipeline scored on one set, gathered frame by frame."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import cv2
import numpy as np

from scene_nodes.geometry.boxes import boxes_of, iou
from scene_nodes.learning.evaluation import faults
from scene_nodes.learning.evaluation.matching import (
    GROUPS,
    RULES,
    SIGNAL_GROUPS,
    SIGNAL_RULES,
    Matches,
    match,
    match_obstacles,
)
from scene_nodes.learning.evaluation.metrics import average_precision, class_ious, confusion, distance_metrics
from scene_nodes.learning.evaluation.naming import NamingResult
from scene_nodes.learning.labelled.example import Example
from scene_nodes.learning.labelled.objects import LabelledObject
from scene_nodes.learning.labelled.schemes import FLOORS, LOST_CARGO, Scheme
from scene_nodes.scene import Obstacle, Scene

SCORED_DEPTHS = (3.0, 50.0)
DISTANCE_BANDS = (3, 10, 20, 30, 40, 50)
CLOSE_M, CLOSE_IOU, CLOSE_SLACK = 15.0, 0.3, 1.2
WORST_FRAMES = 6
CAR_PARK = "parking"  # the one place among the floors where a vehicle is no phantom


@dataclass
class GroupResult:
    """For one group, such as vehicles or people."""

    labels: int = 0
    scored: list[tuple[float, bool]] = field(default_factory=list)
    ranged: list[tuple[float, float, float]] = field(default_factory=list)  # truth, depth and sigma

    def add(self, scores: list[float], matches: Matches) -> None:
        self.labels += matches.labels
        self.scored += [(scores[index], True) for index, _ in matches.right]
        self.scored += [(scores[index], False) for index in matches.wrong]

    def errors_in_sigmas(self) -> list[float]:
        return [abs(depth - truth) / sigma for truth, depth, sigma in self.ranged]

    def figures(self) -> dict[str, Any]:
        right = sum(is_right for _, is_right in self.scored)
        figures = {
            "labels": self.labels,
            "ap50": average_precision(self.scored, self.labels),
            "found": right / self.labels,
            "false_alarms": len(self.scored) - right,
        }
        if not self.ranged:
            return figures
        truths, depths, _ = np.array(self.ranged).T
        bands = {f"{low}-{high} m": (truths >= low) & (truths <= high) for low, high in pairwise(DISTANCE_BANDS)}
        return figures | {
            "ranged": len(truths),
            **distance_metrics(depths, truths),
            "within_two_sigma": float(np.mean(np.array(self.errors_in_sigmas()) <= 2)),
            "abs_rel_by_distance": {
                name: distance_metrics(depths[band], truths[band])["abs_rel"]
                for name, band in bands.items()
                if band.any()
            },
        }


@dataclass
class SetResult:
    frames: int = 0
    blind_frames: int = 0
    scheme: Scheme = field(default_factory=dict)
    counts: np.ndarray | None = None
    groups: dict[str, GroupResult] = field(default_factory=lambda: defaultdict(GroupResult))
    names: dict[str, NamingResult] = field(default_factory=lambda: defaultdict(NamingResult))
    close_is_safe: list[bool] = field(default_factory=list)
    shares: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))  # of frames, or of lost cargo
    floor_counts: np.ndarray = field(default_factory=lambda: np.zeros(4, int))  # by label, then by what was found
    depth_changes: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    worst: list[tuple[float, Scene, Example]] = field(default_factory=list)

    def add(self, example: Example, scene: Scene) -> None:
        self.frames, self.blind_frames = self.frames + 1, self.blind_frames + (scene.maps is None)
        badness = self._add_classes(example, scene) if example.labels_path else 0.0
        if example.objects is not None:
            groups = ["people"] if example.object_source == "people" else GROUPS
            badness += sum(self._add_objects(example, scene, group) for group in groups)
            close = [
                each for each in example.objects if each.kinds and each.truncated > 0.3 and each.centre_z < CLOSE_M
            ]
            self.close_is_safe += [_is_safe(each, scene.obstacles) for each in close]
        if example.object_source == "boxes" and example.boxes_every_road_user:
            found = faults.phantoms(scene.obstacles, [*(example.objects or ()), *(example.signals or ())])
            self.shares["frames_with_a_phantom"].append(bool(found))
            badness += 3 * len(found)
        for group, (_, label) in SIGNAL_GROUPS.items():
            if label in example.boxed_kinds:
                self._add_signals(example, scene, group)
        self.worst = sorted([*self.worst, (badness, scene, example)], key=lambda each: -each[0])[:WORST_FRAMES]

    def figures(self) -> dict[str, Any]:
        figures: dict[str, Any] = {"frames": self.frames, "blind_frames": self.blind_frames}
        if self.counts is not None:
            ious = class_ious(self.counts, self.scheme)
            figures |= {"miou": float(np.mean(list(ious.values()))) if ious else math.nan, "iou": ious}
        figures |= {name: group.figures() for name, group in self.groups.items() if group.labels}
        figures |= {f"named_{name}": each.figures() for name, each in self.names.items() if each.labels}
        if self.floor_counts.any():
            other, leaked, missed, found = self.floor_counts.tolist()
            figures["floor"] = {
                "iou": 100 * found / max(found + missed + leaked, 1),
                "leak": leaked / max(leaked + other, 1),
            }
        figures |= {name: float(np.mean(flags)) for name, flags in self.shares.items() if flags}
        if self.close_is_safe:
            figures["close_objects"] = {"labels": len(self.close_is_safe), "safe": float(np.mean(self.close_is_safe))}
        if self.depth_changes:
            figures["depth_change"] = {
                name: float(np.median(changes)) for name, changes in self.depth_changes.items() if changes
            }
        return figures

    def headline(self) -> dict[str, float]:
        figures = self.figures()
        of_groups = {
            f"{group} {name}": figures[group][name]
            for group in GROUPS
            for name in ("ap50", "abs_rel")
            if name in figures.get(group, ())
        }
        return ({"miou": figures["miou"]} if "miou" in figures else {}) | of_groups

    def _add_classes(self, example: Example, scene: Scene) -> float:
        """These two return how badly the frame went."""
        labels = example.read_labels()
        mask = cv2.resize(scene.class_mask(), labels.shape[::-1], interpolation=cv2.INTER_NEAREST)
        self._add_faults(example, scene, mask, labels)
        if example.scheme in (FLOORS, LOST_CARGO):
            is_wrong = (labels == 1) & (faults.is_ground(mask) != (example.scheme is FLOORS))
            return is_wrong.sum() / max((labels == 1).sum(), 1)
        counts = confusion(mask, labels, example.scheme)
        self.scheme, self.counts = example.scheme, counts if self.counts is None else self.counts + counts
        return 10 * (1 - np.trace(counts) / max(counts.sum(), 1))

    def _add_faults(self, example: Example, scene: Scene, mask: np.ndarray, labels: np.ndarray) -> None:
        if example.scheme is LOST_CARGO:
            self.shares["lost_cargo_noticed"] += faults.cargo_noticed(scene.obstacles, mask, labels == 1)
            return
        open_ids = [
            index
            for index, (name, covered) in enumerate(example.scheme.items())
            if covered == ("road",) or name == "floor"
        ]
        if open_ids:
            self.shares["frames_with_a_ghost"].append(bool(faults.ghosts(scene.obstacles, np.isin(labels, open_ids))))
        if example.scheme is FLOORS:
            self.floor_counts += np.bincount((2 * labels + faults.is_ground(mask))[labels < 2], minlength=4)
            if CAR_PARK not in example.name:
                self.shares["frames_with_a_phantom"].append(bool(faults.vehicles(scene.obstacles)))

    def _add_signals(self, example: Example, scene: Scene, group: str) -> None:
        kind, label = SIGNAL_GROUPS[group]
        found = [each for each in scene.signals if each.kind == kind]
        scores = [each.score for each in found]
        self.groups[group].add(
            scores, match(boxes_of(found), np.array(scores), example.signals or [], (label,), SIGNAL_RULES)
        )
        self.names[group].add(found, [each for each in example.signals or () if label in each.kinds])

    def _add_objects(self, example: Example, scene: Scene, group: str) -> float:
        found, matches = match_obstacles(scene.obstacles, example.objects or [], group, RULES[example.object_source])
        result = self.groups[group]
        result.add([each.score for each in found], matches)
        ranged = [(label.nearest_z, found[index].depth, found[index].range_sigma) for index, label in matches.right]
        result.ranged += [row for row in ranged if SCORED_DEPTHS[0] <= row[0] <= SCORED_DEPTHS[1]]
        return matches.labels - len(matches.right) + sum(found[index].score for index in matches.wrong)


def _is_safe(label: LabelledObject, obstacles: list[Obstacle]) -> bool:
    near_enough = [each for each in obstacles if each.depth <= CLOSE_SLACK * label.centre_z]
    return bool((iou(boxes_of(near_enough), boxes_of([label])) > CLOSE_IOU).any())
