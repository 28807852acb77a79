"""Paint a street from far to near, as a pinhole camera sees it."""

import itertools
import math
from dataclasses import dataclass

import cv2
import numpy as np

from scene_nodes.classes import CLASS_ID
from scene_nodes.demo.shapes import Face
from scene_nodes.demo.street import Actor, Street
from scene_nodes.geometry.boxes import clip_boxes
from scene_nodes.geometry.intrinsics import Intrinsics
from scene_nodes.geometry.mounting import Mounting

NEAR_PLANE = 0.2
SUBPIXEL_BITS = 3
RIM_PIXELS = 4  # A smoothed edge reaches less far than this.
SKY_TOP, SKY_BOTTOM = (228, 178, 128), (250, 250, 250)


@dataclass(frozen=True)
class Sighting:
    """The truth about an actor, in the terms of a frame's record."""

    actor: Actor
    box: np.ndarray
    depth: float
    position: np.ndarray
    alpha: float
    visible: float  # the share of its pixels that nothing hides


@dataclass(frozen=True)
class Rendering:
    image: np.ndarray
    classes: np.ndarray
    sightings: list[Sighting]


class _Canvas:
    def __init__(self, intrinsics: Intrinsics, rotation: np.ndarray, eye: np.ndarray) -> None:
        assert intrinsics.width and intrinsics.height
        self.intrinsics, self.world_from_optical, self.eye = intrinsics, rotation, eye
        sky = np.linspace(SKY_TOP, SKY_BOTTOM, intrinsics.height).astype(np.uint8)
        self.image = cv2.resize(sky[:, None], (intrinsics.width, intrinsics.height), interpolation=cv2.INTER_NEAREST)
        self.classes = np.full(self.image.shape[:2], CLASS_ID["sky"], np.uint8)
        self.owners = np.zeros(self.image.shape[:2], np.uint8)

    def to_optical(self, points: np.ndarray, origin: np.ndarray, turn: np.ndarray) -> np.ndarray:
        return (points @ turn.T + origin - self.eye) @ self.world_from_optical

    def paint(self, faces: list[Face], origin: np.ndarray, turn: np.ndarray, owner: int = 0) -> None:
        for face, outline in self._outlines(faces, origin, turn):
            cv2.fillConvexPoly(self.image, outline, np.asarray(face.colour, float).tolist(), cv2.LINE_AA, SUBPIXEL_BITS)
            cv2.fillConvexPoly(self.classes, outline, [CLASS_ID[face.class_name]], cv2.LINE_8, SUBPIXEL_BITS)
            if owner:  # Actors are painted last.
                shade = [owner * (face.class_name != "road")]
                cv2.fillConvexPoly(self.owners, outline, shade, cv2.LINE_8, SUBPIXEL_BITS)

    def surfaces(self, faces: list[Face], origin: np.ndarray, turn: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pixels of the faces' corners, cut at the near plane, and the index at which each face's end."""
        corners = self.to_optical(np.concatenate([face.corners for face in faces]), origin, turn)
        corners, ends = _in_front(corners, np.cumsum([len(face.corners) for face in faces]))
        return self.intrinsics.project(corners) if len(corners) else np.empty((0, 2)), ends

    def _outlines(self, faces: list[Face], origin: np.ndarray, turn: np.ndarray) -> list[tuple[Face, np.ndarray]]:
        """Of the faces that may show."""
        normals = np.array([face.normal or (np.nan,) * 3 for face in faces])
        sights = (self.eye - origin) @ turn - np.array([face.corners[0] for face in faces])
        if not (faces := list(itertools.compress(faces, ~((normals * sights).sum(1) <= 0)))):
            return []
        pixels, ends = self.surfaces(faces, origin, turn)
        outlines = np.round(pixels * 2**SUBPIXEL_BITS).astype(np.int32)
        starts, size = np.append(0, ends[:-1]), np.array(self.classes.shape[::-1])
        # A face is out of the frame if all of its corners are beyond one edge.
        beyond = np.hstack([pixels < -RIM_PIXELS, pixels > size + RIM_PIXELS])
        counts = np.vstack([np.zeros(4), beyond.cumsum(0)])
        shown = np.flatnonzero((counts[ends] - counts[starts]).max(1) < ends - starts)
        return [(faces[index], outlines[starts[index] : ends[index]]) for index in shown.tolist()]


def render(
    street: Street, intrinsics: Intrinsics, mounting: Mounting, time: float = 0, travelled: float = 0
) -> Rendering:
    """The view at `time` from a vehicle that has come `travelled` metres along the street."""
    canvas = _Canvas(intrinsics, mounting.vehicle_from_optical, mounting.position + np.array([travelled, 0, 0]))
    canvas.paint(street.ground, np.zeros(3), np.eye(3))
    # Scenery stands outside every actor, so nothing of it can hide one.
    for x, y, faces in sorted(street.scenery, key=lambda each: (-round(abs(each[1])), -abs(each[0] - travelled))):
        canvas.paint(faces, np.array([x, y, 0]), np.eye(3))
    actors = sorted(street.actors, key=lambda actor: -np.linalg.norm(actor.position(time) - canvas.eye))
    shapes, painted = [actor.faces(time) for actor in actors], []
    for owner, (actor, faces) in enumerate(zip(actors, shapes, strict=True), 1):
        canvas.paint(faces, actor.position(time), actor.rotation, owner)
        painted.append(np.count_nonzero(canvas.owners == owner))
    sightings = [
        _sighting(canvas, actor, faces, time, np.count_nonzero(canvas.owners == owner) / pixels)
        for owner, (actor, faces, pixels) in enumerate(zip(actors, shapes, painted, strict=True), 1)
        if pixels
    ]
    return Rendering(cv2.GaussianBlur(canvas.image, (3, 3), 0.6), canvas.classes, sightings)


def _sighting(canvas: _Canvas, actor: Actor, faces: list[Face], time: float, visible: float) -> Sighting:
    origin, turn = actor.position(time), actor.rotation
    unit_box = np.array(list(itertools.product((-0.5, 0.5), (-0.5, 0.5), (0, 1))))
    corners = canvas.to_optical(unit_box * actor.size, origin, turn)
    pixels = canvas.surfaces(faces, origin, turn)[0] + 0.5
    box = clip_boxes(np.concatenate([pixels.min(0), pixels.max(0)]), *canvas.image.shape[1::-1])
    centre, ahead = corners.mean(0), turn[:, 0] @ canvas.world_from_optical
    alpha = math.atan2(-ahead[2], ahead[0]) - math.atan2(centre[0], centre[2])
    return Sighting(actor, box, float(corners[:, 2].min()), centre, alpha, visible)


def _in_front(corners: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The parts of convex polygons beyond the near plane. Each polygon's corners run up to one of `ends`."""
    ahead = corners[:, 2] > NEAR_PLANE
    if ahead.all():
        return corners, ends
    following = np.arange(1, len(corners) + 1)
    following[ends - 1] = np.append(0, ends[:-1])
    crosses = ahead != ahead[following]
    start, way = corners[crosses], corners[following[crosses]] - corners[crosses]
    points, kept = np.stack([corners, corners], 1), np.column_stack([ahead, crosses])
    points[crosses, 1] = start + way * (NEAR_PLANE - start[:, 2:]) / way[:, 2:]
    return points[kept], kept.sum(1).cumsum()[ends - 1]
