"""The stage after the network: check its maps, and decode them."""

from dataclasses import dataclass, field, replace

from scene_nodes.classes import UNLABELLED
from scene_nodes.network.contract import NetworkMaps
from scene_nodes.network.runner import check_finite
from scene_nodes.obstacles.decoding import decode_objects
from scene_nodes.obstacles.detections import Detections
from scene_nodes.obstacles.merging import merge_riders, relabel_riders
from scene_nodes.obstacles.own_body import beyond_the_body
from scene_nodes.obstacles.wholes import with_wholes
from scene_nodes.people.layout import erase_people
from scene_nodes.pipeline.prepare import PreparedFrame, UnseenCells
from scene_nodes.pipeline.sight import Sight, horizon_row, in_class_cells, judge_sight


@dataclass(frozen=True)
class Reading:
    """What the network saw in one frame. `maps` is None where it was left out, or failed."""

    maps: NetworkMaps | None
    objects: Detections
    unseen: UnseenCells
    failure: str = ""
    sight: Sight = field(default_factory=Sight)

    @classmethod
    def without_network(cls, prepared: PreparedFrame, failure: str = "") -> "Reading":
        return cls(None, Detections.empty(), prepared.unseen, failure)

    def with_overview(self, coarse: Detections) -> "Reading":
        if self.maps is None or not len(coarse):
            return self
        wholes = merge_riders(beyond_the_body(coarse, self.maps.classes))
        return replace(self, objects=with_wholes(self.objects, wholes, self.maps.classes))

    def with_people_erased(self) -> "Reading":
        """The reading of a network that has missed everybody, for testing and training the gate."""
        if self.maps is None:
            return self
        return replace(
            self, maps=replace(self.maps, classes=erase_people(self.maps.classes)), objects=Detections.empty()
        )


def read_maps(prepared: PreparedFrame, maps: NetworkMaps, least_score: float, pitch: float = 0.0) -> Reading:
    """It takes over `maps`, and leaves no class in them where nothing is seen. `pitch` is the camera's, roughly."""
    check_finite(maps)
    unseen, view = prepared.unseen, prepared.view
    sight = judge_sight(maps, prepared, horizon_row(view, pitch))
    if sight.body is not None:
        unseen = replace(
            unseen, classes=unseen.classes | in_class_cells(sight.body), objects=unseen.objects | sight.body
        )
    maps.classes[unseen.classes] = UNLABELLED
    objects = merge_riders(beyond_the_body(decode_objects(maps, unseen.padding, view.size, least_score), maps.classes))
    relabel_riders(maps.classes, objects)
    if sight.lost is not None:
        maps.classes[in_class_cells(sight.lost)] = UNLABELLED
    return Reading(maps, objects, unseen, sight=sight)
