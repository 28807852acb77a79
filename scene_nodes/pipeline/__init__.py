"""A Frame in, a Scene out: `Pipeline.together` lists the stages in order, and `_interpret` those after the network.

It imports the stages' packages, and nothing of ROS, replay or training. No result depends on the wall clock.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from scene_nodes.camera.health import exposure_fault
from scene_nodes.camera.overrides import CameraOverrides
from scene_nodes.camera.view import View
from scene_nodes.errors import Refusal
from scene_nodes.frame import Frame
from scene_nodes.geometry.mounting import Mounting
from scene_nodes.ground.free_space import find_free_space
from scene_nodes.ground.motion import Travel
from scene_nodes.network.backends import open_runner
from scene_nodes.network.runner import NetworkFailure, NetworkInput, Runner
from scene_nodes.obstacles.detections import Detections
from scene_nodes.obstacles.merging import merge_people
from scene_nodes.obstacles.ranging import Footing, cut_aside, ground_cues, range_obstacles, sized_by_the_ground
from scene_nodes.obstacles.unboxed import unboxed_things, with_raised_things
from scene_nodes.people.detector import People
from scene_nodes.people.evidence import Evidence
from scene_nodes.pipeline.ground_fit import Ground, GroundFitter
from scene_nodes.pipeline.lookout import COVERED_BY_A_THING, Lookout
from scene_nodes.pipeline.naming import Naming
from scene_nodes.pipeline.overview import Overview
from scene_nodes.pipeline.own_motion import OwnMotion
from scene_nodes.pipeline.people_search import PeopleSearch
from scene_nodes.pipeline.prepare import PreparedFrame, Preparer
from scene_nodes.pipeline.reading import Reading, read_maps
from scene_nodes.pipeline.stopwatch import Stopwatch
from scene_nodes.pipeline.warm_up import warm_up
from scene_nodes.pipeline.white_balance import WhiteBalance
from scene_nodes.scene import FreeSpace, Obstacle, Scene, Status
from scene_nodes.settings import Settings
from scene_nodes.support.cores import SecondCore
from scene_nodes.tracking.tracker import Tracker

# A tracked obstacle needs only this share of min_score, so that one weak frame does not drop it.
TRACKED_SCORE_SHARE = 0.75


class Submitted(NamedTuple):
    source: NetworkInput
    ticket: Any


@dataclass(frozen=True)
class Inspected:
    """A picture that can be read, with all that is known of it before the network answers."""

    prepared: PreparedFrame
    evidence: Evidence
    pitch: float  # as given, or as earlier frames showed it


@dataclass(frozen=True)
class Unreadable:
    """A frame that leaves the flow early, and gives a blind scene."""

    reason: str
    view: View | None = None
    may_be_covered: bool = False


class Pipeline:
    """For one camera. Several may share a runner.

    `topic` names the camera's ROS topic, if it has one. With `stills`, no frame depends on an earlier one.
    `people_only` gives HOG's boxes with no range, needs no calibration, and runs the network only for a gate that
    reads it. With `erase_people`, the later stages work as if the network had missed everybody.
    To change a live setting, assign `settings.changed(...)` to `settings`.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        runner: Runner | None = None,
        *,
        topic: str | None = None,
        stills: bool = False,
        people_only: bool = False,
        erase_people: bool = False,
    ) -> None:
        self.settings = settings = settings or Settings()
        self._stills, self._people_only, self._erase_people = stills, people_only, erase_people
        self._is_tracking = not (stills or people_only)
        self._camera, self._preparer = CameraOverrides(settings, topic), Preparer(settings)
        self._white_balance = WhiteBalance.of(settings, stills=stills)
        self._ground, self._tracker = GroundFitter(stills=stills), Tracker()
        self._lookout = Lookout(stills=not self._is_tracking)
        self._overview = Overview()
        self._last: Scene | None = None
        self._own_motion = OwnMotion(stills=not self._is_tracking)
        self._people = PeopleSearch(settings.cascade, in_input=people_only)
        self._naming = None if people_only else Naming(settings.recognise, stills=stills)
        self._needs_network = not people_only or self._people.needs_network
        self._runner = runner or (open_runner(settings) if self._needs_network else None)
        self._second_core = SecondCore(1 if people_only else settings.threads)
        warm_up(*self._people.gates)

    @property
    def runner(self) -> Runner:
        if self._runner is None:
            raise Refusal("this pipeline looks only for people, with a gate that needs no network, so it has no runner")
        return self._runner

    def __call__(self, frame: Frame) -> Scene:
        """A frame that cannot be used gives a blind Scene, never an exception."""
        return next(Pipeline.together([(self, frame)]))

    @staticmethod
    def together(work: Sequence[tuple["Pipeline", Frame]]) -> Iterator[Scene]:
        """The scenes of different cameras that share a runner, in one batch of at most `runner.batch`."""
        shared = Stopwatch()
        prepared = {pipeline: pipeline._prepare(frame) for pipeline, frame in work}
        with shared.timing("network"):
            submitted = Pipeline._submit(prepared)
        watches = {pipeline: shared.copy() for pipeline in prepared}
        inspected = {pipeline: pipeline._inspect(each, watches[pipeline]) for pipeline, each in prepared.items()}
        for pipeline, frame in work:
            picture, watch = inspected[pipeline], watches[pipeline]
            if isinstance(picture, Unreadable):
                yield pipeline._unread(frame, picture, watch)
            else:
                reading = pipeline._collect(picture, submitted.get(pipeline), watch)
                yield pipeline._interpret(picture, reading, watch)

    def _prepare(self, frame: Frame) -> PreparedFrame | Unreadable:
        if not isinstance(frame, Frame):
            raise TypeError(f"a Pipeline takes a Frame, not {type(frame).__name__}: wrap an image as Frame(image)")
        try:
            frame.check_decoded()
            if self._people_only:
                return self._preparer.prepare(frame)
            self._camera.check_pose(frame)
            return self._preparer.prepare(frame, self._camera.intrinsics(frame))
        except Refusal as refusal:
            return Unreadable(str(refusal))

    @staticmethod
    def _submit(prepared: dict["Pipeline", PreparedFrame | Unreadable]) -> dict["Pipeline", Submitted]:
        """For each camera whose frame goes to the network."""
        batch = {
            pipeline: pipeline._white_balance(each) if pipeline._white_balance else each
            for pipeline, each in prepared.items()
            if isinstance(each, PreparedFrame) and pipeline._needs_network
        }
        tickets = next(iter(batch)).runner.submit(list(batch.values())) if batch else []
        return dict(zip(batch, map(Submitted, batch.values(), tickets), strict=True))

    def _inspect(self, prepared: PreparedFrame | Unreadable, watch: Stopwatch) -> Inspected | Unreadable:
        """All that needs no network. A GPU works on the frame meanwhile, and a CPU has not yet begun."""
        if isinstance(prepared, Unreadable):
            return prepared
        pitch = self._ground.expected_pitch(self._given_mounting(prepared.frame)[2])
        frozen = self._lookout.freezing(prepared, pitch, self.settings.frozen_after)
        if fault := exposure_fault(prepared.thumbnail):
            return Unreadable(fault, prepared.view, may_be_covered=True)
        if frozen:
            return Unreadable(frozen, prepared.view)
        _, evidence = self._second_core.both(
            watch.timed("obstacles", self._own_motion.follow, prepared.grey, prepared.view, prepared.frame.stamp),
            watch.timed("pedestrians", self._people.gather_evidence, prepared),
        )
        return Inspected(prepared, evidence, pitch)

    def _collect(self, picture: Inspected, submitted: Submitted | None, watch: Stopwatch) -> Reading:
        if submitted is None:
            return Reading.without_network(picture.prepared)
        least_score = self.settings.min_score * (TRACKED_SCORE_SHARE if self._is_tracking else 1)
        try:
            with watch.timing("network"):
                maps = self.runner.collect(submitted.ticket)
            with watch.timing("obstacles"):
                reading = read_maps(picture.prepared, maps, least_score, picture.pitch)
            if reading.sight.is_blind:
                return reading
            with watch.timing("network"):
                coarse = self._overview(self.runner, submitted.source, reading.objects, maps.classes, least_score)
            with watch.timing("obstacles"):
                reading = reading.with_overview(coarse)
        except NetworkFailure as error:
            return Reading.without_network(picture.prepared, f"the network failed, so only people are seen: {error}")
        return reading.with_people_erased() if self._erase_people else reading

    def _unread(self, frame: Frame, picture: Unreadable, watch: Stopwatch) -> Scene:
        """It is blind, unless what covers the picture was seen to come."""
        scene = Scene(frame, Status.BLIND, picture.reason, timing_ms=watch.times_ms(), view=picture.view)
        if not picture.may_be_covered or self._last is None or not (near := self._lookout.covering(frame)):
            return scene
        placed = {name: getattr(self._last, name) for name in ("mounting", "mounting_source", "direction_given")}
        return replace(scene, status=Status.DEGRADED, reason=COVERED_BY_A_THING, obstacles=[near], **placed)

    def _interpret(self, picture: Inspected, reading: Reading, watch: Stopwatch) -> Scene:
        prepared, frame, view = picture.prepared, picture.prepared.frame, picture.prepared.view
        budget_ms = self.settings.people_budget_ms
        if reading.sight.is_blind:
            return self._unread(frame, Unreadable(reading.sight.fault, view, may_be_covered=True), watch)
        with watch.timing("obstacles"):
            ground = self._ground.fit(view, reading, *self._given_mounting(frame))
        moved, people = self._second_core.both(
            watch.timed("obstacles", self._travel, prepared, reading, ground),
            watch.timed("pedestrians", self._people.find, picture.evidence, view, reading, ground, budget_ms),
        )
        travel, raised = moved
        with watch.timing("obstacles"):
            placed, signals = self._second_core.both(
                lambda: self._place(people, raised, picture, reading, ground, travel),
                lambda: self._naming.signals(prepared, reading) if self._naming else [],
            )
        fault, obstacles, free_space = placed
        self._last = Scene(
            frame,
            Status.DEGRADED if fault else Status.OK,
            fault,
            obstacles,
            free_space,
            mounting=None if self._people_only else ground.mounting,
            mounting_source=ground.source,
            warning="; ".join(filter(None, (frame.warning, ground.warning, self._own_motion.scale_fault()))),
            windows_left=people.windows_left,
            timing_ms=watch.times_ms(),
            view=view,
            maps=reading.maps,
            signals=signals,
            direction_given=self._camera.knows_direction(frame),
            motion=travel.motion,
        )
        return self._last

    def _given_mounting(self, frame: Frame) -> tuple[Mounting | None, float | None, float | None]:
        return (None, None, None) if self._people_only else self._camera.mounting(frame)

    def _travel(self, prepared: PreparedFrame, reading: Reading, ground: Ground) -> tuple[Travel, np.ndarray]:
        """With the boxes of what it shows to stand up."""
        travel = self._own_motion.travel(prepared, reading, ground)
        return travel, self._own_motion.raised_boxes(prepared.view, reading, travel)

    def _place(
        self, people: People, raised: np.ndarray, picture: Inspected, reading: Reading, ground: Ground, travel: Travel
    ) -> tuple[str, list[Obstacle], FreeSpace | None]:
        """Why the frame is degraded, if it is, and what lies before the camera."""
        prepared, view = picture.prepared, picture.prepared.view
        fault, lost = self._lookout.lost_view(reading, travel.motion)
        if self._people_only:
            return fault, _unranged(people), None
        found = _gathered(people, raised, view, reading, travel)
        tracked = self._range_and_track(found, prepared, reading, ground, travel)
        if near := self._lookout.looming(tracked, prepared, reading, picture.pitch):
            tracked, fault = [*tracked, near], fault or COVERED_BY_A_THING
        free_space = self._free_space(view, reading, travel, tracked, lost)
        return fault, sorted(tracked, key=lambda each: each.range), free_space

    def _range_and_track(
        self, found: Detections, prepared: PreparedFrame, reading: Reading, ground: Ground, travel: Travel
    ) -> list[Obstacle]:
        frame, view = prepared.frame, prepared.view
        footing = Footing(travel.mounting, travel.pitch_sigma, ground.height_sigma)
        classes = reading.maps.classes if reading.maps else None
        found = sized_by_the_ground(found, view, footing, classes)
        obstacles = range_obstacles(found, view, travel.mounting, ground.height_given)
        cues = ground_cues(found, view, footing, classes)
        is_person = found.class_names == "person"
        if self._is_tracking:
            motion, emerging = frame.motion or travel.motion, is_person & cut_aside(found.boxes, view)
            return self._tracker.update(obstacles, frame.stamp, travel.mounting, motion, self.settings, cues, emerging)
        fused = zip(obstacles, *(column.tolist() for column in cues.fused(is_person)), strict=True)
        return [each.rescaled(factor, sigma) for each, factor, sigma in fused if each.score >= self.settings.min_score]

    def _free_space(
        self, view: View, reading: Reading, travel: Travel, obstacles: list[Obstacle], lost: np.ndarray | None
    ) -> FreeSpace | None:
        if reading.maps is None:
            return None
        classes, drivable = reading.maps.classes, self.settings.drivable_classes
        return find_free_space(classes, view, travel.mounting, drivable, obstacles, lost, travel.pitch_sigma)


def _gathered(people: People, raised: np.ndarray, view: View, reading: Reading, travel: Travel) -> Detections:
    found = merge_people(reading.objects, people.boxes, people.scores)
    if reading.maps is None:
        return found
    found += unboxed_things(reading.maps.classes, found.boxes, view, travel.mounting)
    return with_raised_things(found, raised, view, travel.mounting)


def _unranged(people: People) -> list[Obstacle]:
    boxes, scores = map(tuple, people.boxes.tolist()), people.scores.tolist()
    return [Obstacle.unranged("person", score, box, ("hog",)) for box, score in zip(boxes, scores, strict=True)]
