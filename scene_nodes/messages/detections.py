"""vision_msgs. They have no status, so an empty list would claim a clear road: none is sent unless the scene is ok."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.transform import Rotation

from scene_nodes.geometry.footprints import across_sigma
from scene_nodes.messages.basics import Fields, header_of, vector
from scene_nodes.scene import Obstacle, Scene, Status, Vector

UNKNOWN_ANGLE_VARIANCE = 1.0


def detections_2d(scene: Scene) -> Fields | None:
    return _detections(scene, lambda obstacle, _: _box_2d(obstacle.box))


def signals(scene: Scene) -> Fields | None:
    """Nor is an empty list sent for a model that has no signals."""
    if not scene.signals and (scene.status != Status.OK or scene.maps is None or scene.maps.signals is None):
        return None
    head, detections = header_of(scene.frame), []
    for each in scene.signals:
        result = {"hypothesis": {"class_id": f"{each.kind}/{each.name}", "score": each.score}}
        detections.append({"header": head, "results": [result], "bbox": _box_2d(each.box)})
    return {"header": head, "detections": detections}


def detections_3d(scene: Scene) -> Fields | None:
    return _detections(scene, lambda obstacle, pose: {"center": pose, "size": vector(obstacle.size)})


def _box_2d(box: Vector) -> Fields:
    x0, y0, x1, y1 = box
    return {"center": {"position": vector(((x0 + x1) / 2, (y0 + y1) / 2))}, "size_x": x1 - x0, "size_y": y1 - y0}


def _detections(scene: Scene, box: Callable[[Obstacle, Fields], Fields]) -> Fields | None:
    if scene.status != Status.OK and not scene.obstacles:
        return None
    head, detections = header_of(scene.frame), []
    for obstacle, orientation in zip(scene.obstacles, _orientations(scene), strict=True):
        pose = {"position": vector(obstacle.position), "orientation": vector(orientation)}
        result = {
            "hypothesis": {"class_id": obstacle.class_name, "score": obstacle.score},
            "pose": {"pose": pose, "covariance": _covariance(obstacle)},
        }
        track = "" if obstacle.id is None else str(obstacle.id)
        detections.append({"header": head, "results": [result], "bbox": box(obstacle, pose), "id": track})
    return {"header": head, "detections": detections}


def _orientations(scene: Scene) -> np.ndarray:
    """Each obstacle's quaternion in the optical frame."""
    if scene.mounting is None or not scene.obstacles:
        return np.empty((0, 4))
    yaws = Rotation.from_euler("z", [[each.yaw] for each in scene.obstacles])
    return (Rotation.from_matrix(scene.mounting.level_from_optical.T) * yaws).as_quat()


def _covariance(obstacle: Obstacle) -> np.ndarray:
    """Of the pose. A position is least certain along the line of sight."""
    sight = np.array(obstacle.position) / max(float(np.linalg.norm(obstacle.position)), 1e-6)
    across = across_sigma(obstacle.range) ** 2
    covariance = np.diag([across] * 3 + [UNKNOWN_ANGLE_VARIANCE] * 3)
    covariance[:3, :3] += (obstacle.range_sigma**2 - across) * np.outer(sight, sight)
    return covariance.ravel()
