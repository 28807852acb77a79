"""The stage that looks for people with gated HOG, beside the network."""

from dataclasses import replace

from scene_nodes.camera.view import View
from scene_nodes.obstacles.merging import same_people
from scene_nodes.people.detector import People, PeopleDetector
from scene_nodes.people.evidence import Evidence, SceneLayout
from scene_nodes.people.gate import read_gate
from scene_nodes.people.layout import layout_of
from scene_nodes.people.second_look import SecondLook
from scene_nodes.pipeline.ground_fit import Ground
from scene_nodes.pipeline.prepare import PreparedFrame
from scene_nodes.pipeline.reading import Reading


class PeopleSearch:
    """For one camera. It searches the network's view, or with `in_input` the input image, and gives boxes in that."""

    def __init__(self, cascade: str, *, in_input: bool) -> None:
        self._in_input, self._detector = in_input, PeopleDetector(read_gate(cascade))
        self.needs_network = self._detector.needs_layout
        # A gate that needs only the image takes over when the network fails.
        self._fallback = PeopleDetector(read_gate("image")) if self.needs_network else self._detector
        self.gates = self._detector.gate, self._fallback.gate
        self._second_look = SecondLook()

    def gather_evidence(self, prepared: PreparedFrame) -> Evidence:
        """The gate's histograms, which do not depend on the network."""
        if self._in_input:
            return self._detector.prepare(prepared.frame.bgr)
        return self._detector.prepare(prepared.picture, max(prepared.view.scale, 1.0), prepared.halved)

    def find(self, evidence: Evidence, view: View, reading: Reading, ground: Ground, budget_ms: float | None) -> People:
        layout = scene_layout(view, reading, ground, view.scale if self._in_input else 1.0)
        people = (self._detector if layout else self._fallback).search(evidence, layout, budget_ms)
        if self._in_input or not len(people.boxes):
            return people
        kept = reading.unseen.in_sight(people.boxes)
        alone = kept & ~same_people(reading.objects, people.boxes).any(0)
        kept[alone] = self._second_look.confirms(evidence.image, people.boxes[alone])
        return replace(people, boxes=people.boxes[kept], scores=people.scores[kept])


def scene_layout(view: View, reading: Reading, ground: Ground, scale: float) -> SceneLayout | None:
    """`scale` is the number of the view's pixels to one of the image that HOG searches."""
    if reading.maps is None:
        return None
    return layout_of(reading.maps.classes, view, ground.mounting, ground.covariance, scale)
