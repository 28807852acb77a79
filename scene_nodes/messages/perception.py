"""The topics of one camera."""

from collections.abc import Callable

from scene_nodes.drawing.annotated import annotated
from scene_nodes.messages.basics import Fields, header_of, image
from scene_nodes.messages.camera import IMAGE_TYPE
from scene_nodes.messages.detections import detections_2d, detections_3d, signals
from scene_nodes.messages.markers import MARKERS_TYPE, Markers
from scene_nodes.messages.obstacles import FREE_SPACE_TYPE, OBSTACLES_TYPE, free_space, scene_obstacles
from scene_nodes.obstacles.placing import fan_of, on_vehicle
from scene_nodes.scene import Scene
from scene_nodes.settings import VehicleFrame


def perception_topics(vehicle: VehicleFrame) -> dict[str, tuple[str, Callable[[Scene], Fields | None]]]:
    """Each topic's type, and what makes its message or None. The urgent ones come first."""
    draw = Markers(vehicle)

    def markers(scene: Scene) -> Fields:
        mounting, space = scene.mounting, scene.free_space
        obstacles = on_vehicle(scene.obstacles, mounting) if mounting else []
        fans = [fan_of(space, mounting)] if mounting and space else []
        return draw(scene.frame.stamp_ns, scene.status, scene.reason, obstacles, fans)

    return {
        "obstacles": (OBSTACLES_TYPE, scene_obstacles),
        "free_space": (FREE_SPACE_TYPE, free_space),
        "detections": ("vision_msgs/msg/Detection2DArray", detections_2d),
        "detections_3d": ("vision_msgs/msg/Detection3DArray", detections_3d),
        "signals": ("vision_msgs/msg/Detection2DArray", signals),
        "markers": (MARKERS_TYPE, markers),
        "segmentation": (IMAGE_TYPE, _segmentation),
        "depth": (IMAGE_TYPE, _depth),
        "annotated": (IMAGE_TYPE, lambda scene: image(header_of(scene.frame), annotated(scene), "bgr8")),
    }


def _segmentation(scene: Scene) -> Fields | None:
    return image(header_of(scene.frame), scene.class_mask(), "mono8") if scene.maps else None


def _depth(scene: Scene) -> Fields | None:
    return image(header_of(scene.frame), scene.depth_image(), "32FC1") if scene.maps else None
