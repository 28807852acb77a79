"""Everything that the cameras say of the vehicle's surroundings, in its own frame."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from scene_nodes.camera.cadence import Cadence
from scene_nodes.camera.odometry import Fix
from scene_nodes.errors import Refusal
from scene_nodes.frame import NANOSECONDS, Motion
from scene_nodes.fusion.behind import RearGuard
from scene_nodes.fusion.cloud import Unseen, paths
from scene_nodes.fusion.grid import EvidenceGrid, Occupancy
from scene_nodes.fusion.merging import Fused, Merger, sightings
from scene_nodes.fusion.reckoning import Reckoning
from scene_nodes.fusion.report import Report, Sector
from scene_nodes.fusion.scan import scans
from scene_nodes.fusion.settings import SHORTEST_TIMEOUT, FusionSettings
from scene_nodes.fusion.things import Things
from scene_nodes.fusion.zone import Zone
from scene_nodes.geometry.mounting import Mounting
from scene_nodes.geometry.place import pairs_of
from scene_nodes.obstacles.placing import Fan
from scene_nodes.scene import FreeSpace, Obstacle, Status

LONGEST_LAG_SECONDS = 1.0
ASTERN = np.array([math.pi])


@dataclass(frozen=True)
class Surroundings:
    stamp_ns: int
    status: Status
    reason: str
    warning: str
    obstacles: list[Fused]
    scan: np.ndarray
    clearing: np.ndarray  # by the scan's beams: how far one with no mark may be cleared
    scan_range: float
    points: np.ndarray  # (n, 2): the grid's marks, the paths of what moves, and the stop points of what is not seen
    fans: Callable[[], list[Fan]]
    motion: Motion | None
    zone: Zone | None
    grid_frame: str  # odometry's, or empty for the vehicle's own
    grid: Callable[[], Occupancy]  # It is drawn only for a subscriber, and must be before the next `fuse`.


class Fusion:
    """Times called `now` are seconds on any steady clock. Those in nanoseconds are on the stamps' clock."""

    def __init__(self, settings: FusionSettings) -> None:
        self.settings, self.grid = settings, EvidenceGrid()
        self._things, self._merge, self._reckoning = Things(self.grid), Merger(), Reckoning()
        self._unseen = Unseen()
        self._zone = Zone(settings.footprint) if settings.footprint else None
        if settings.guard_behind and not self._zone:
            raise Refusal("guard_behind needs the vehicle's footprint")
        self._guard = RearGuard(self._zone) if self._zone and settings.guard_behind else None
        unheard = Report(Status.BLIND, "silent: nothing has come yet")
        self._reports = dict.fromkeys(settings.source_names, (unheard, math.inf))  # with when each was received
        self._cadences = {camera: Cadence(SHORTEST_TIMEOUT) for camera in self._reports}
        self._sectors: dict[str, Sector] = {}
        self._weighed: dict[str, tuple[Report, float]] = {}

    def take(self, camera: str, report: Report, now: float) -> None:
        if report.status != Status.BLIND:  # a blind camera's reports come at a rate of their own
            self._cadences[camera].tick(now)
        if report.status != Status.BLIND and report.mounting is None:
            remedy = "Publish one, or give perception a mounting or a camera_height"
            report = Report(Status.BLIND, f"{report.reason or 'no transform'}. {remedy}")
        elif report.status != Status.BLIND and not report.direction_known and len(self._reports) > 1:
            remedy = "give it TF, or a mounting file with yaw_deg"
            report = Report(Status.BLIND, f"no direction: one of several cameras must say which way it faces: {remedy}")
        elif report.status == Status.OK and not (report.free_space and math.isfinite(report.free_space.near)):
            report = replace(report, status=Status.DEGRADED, reason="it sees no ground ahead")
        elif report.ground and report.mounting:
            self._sectors[camera] = Sector.of(report.mounting, report.ground)
        self._reports[camera] = report, now

    def all_ok(self, now: float, clock_ns: int) -> bool:
        return all(report.status == Status.OK for report in self._current(now, clock_ns).values())

    def forget(self) -> int:
        """Drop every mark that no camera sees now, and say how many."""
        count = self.grid.remembered
        self.grid.forget()
        self._things.forget()
        return count

    def fuse(
        self,
        now: float,
        clock_ns: int,
        motion_at: Callable[[int], Motion | None],
        fix_at: Callable[[int], Fix | None] = lambda _: None,
    ) -> Surroundings:
        settings, reports = self.settings, self._current(now, clock_ns)
        failing = {camera: report for camera, report in reports.items() if report.status != Status.OK}
        seeing = {camera: report for camera, report in reports.items() if report.status != Status.BLIND}
        # A consumer ignores a stale message, so one that must stop the vehicle carries the present time.
        newest_ns = max((report.stamp_ns for report in seeing.values()), default=0)
        stamp_ns = newest_ns if newest_ns and not failing else max(clock_ns, newest_ns)
        by_cameras = [each.motion for each in sorted(seeing.values(), key=lambda each: -each.stamp_ns) if each.motion]
        motion = motion_at(stamp_ns) or next(iter(by_cameras), None)
        self._advance(stamp_ns, motion, fix_at(stamp_ns))
        obstacles = self._merge([self._sightings(camera, report, stamp_ns) for camera, report in seeing.items()], now)
        self._weigh(reports, obstacles, stamp_ns)

        vehicle, marks, frame = self._reckoning.place_at(stamp_ns), self.grid.marks, self._reckoning.frame
        blind, stops = self._unseen(failing, self._sectors, settings.stop_distance)
        points = np.concatenate([vehicle.inner(marks["at"]), vehicle.inner(paths(marks)), stops])
        # A camera that is wholly blind must block every command, so only then may points stay inside the zone.
        if self._zone and all(report.ground for report in failing.values()):
            points = self._zone.outside(points)
        # A camera that looks back makes reversing as safe as driving on.
        if self._guard and not any(each.holds_bearings(ASTERN).all() for each in self._sectors.values()):
            points = np.append(points, self._guard(self.grid, vehicle, settings.stop_distance))

        def grid() -> Occupancy:
            corner, values = self.grid.occupancy()
            return Occupancy(corner if frame else vehicle.inverse().then(corner), values)

        return Surroundings(
            stamp_ns,
            Status.OK if not failing else Status.DEGRADED if seeing else Status.BLIND,
            "; ".join(f"{camera}: {report.reason}" for camera, report in failing.items()),
            self._short_stop_zone(),
            obstacles,
            *scans(self.grid, vehicle, blind, settings.scan_range),
            settings.scan_range,
            pairs_of(points),
            lambda: [report.fan for report in seeing.values() if report.fan],
            motion and self._reckoning.steady_motion,
            self._zone,
            frame,
            grid,
        )

    def _advance(self, stamp_ns: int, motion: Motion | None, fix: Fix | None) -> None:
        if old_frame := self._reckoning.advance(stamp_ns, motion, fix):
            self.grid.rebase(old_frame)
            self._things.rebase(old_frame)
        reach = max(self.settings.scan_range, self.settings.stop_distance)
        self.grid.advance(self._reckoning.clock, self._reckoning.place_at(stamp_ns).at, reach)

    def _weigh(self, reports: dict[str, Report], obstacles: list[Fused], stamp_ns: int) -> None:
        """Each report is evidence once, at the place where the vehicle was when its picture was taken."""
        present = {each.id for each in obstacles}
        for number, (camera, report) in enumerate(reports.items()):
            if report.status == Status.BLIND:
                self.grid.release(number)
            elif self._weighed.get(camera) is not self._reports[camera]:
                assert report.mounting is not None
                self._weighed[camera] = self._reports[camera]
                self.grid.release(number)
                vehicle = self._reckoning.place_at(report.stamp_ns or stamp_ns)
                seen = [(each.id, each.parts[camera]) for each in obstacles if camera in each.parts]
                sector = self._sectors.get(camera) or Sector.of(report.mounting, None)
                self._things.see(number, seen, present, sector, vehicle, self._reckoning, report.outlines)
                if sight := report.sight(vehicle):
                    self.grid.see(number, sight)
        self.grid.settle()

    def _current(self, now: float, clock_ns: int) -> dict[str, Report]:
        settings, current = self.settings, {}
        for camera, (report, received) in self._reports.items():
            cadence = self._cadences[camera]
            if now - received > (timeout := cadence.timeout(settings.timeout)):
                report = Report(Status.BLIND, f"silent: nothing for over {timeout:.2g} s")
            elif report.status != Status.BLIND and report.stamp_ns and settings.max_age:
                # A result is in use until the next one is due, and that wait does not make it late.
                age, waited = (clock_ns - report.stamp_ns) / NANOSECONDS, min(now - received, cadence.period)
                if age - waited > settings.max_age:
                    remedy = "For a recording, set use_sim_time"
                    report = Report(Status.BLIND, f"late: its stamps are over {settings.max_age:g} s old. {remedy}")
                elif -age > settings.max_age:
                    remedy = "Put the camera on that clock: PTP's time is 37 s ahead of UTC"
                    report = Report(Status.BLIND, f"early: its stamps are {-age:.1f} s ahead of the clock. {remedy}")
            current[camera] = report
        return current

    def _sightings(self, camera: str, report: Report, stamp_ns: int) -> list[Fused]:
        assert report.mounting is not None
        lag = min(max((stamp_ns - (report.stamp_ns or stamp_ns)) / NANOSECONDS, 0), LONGEST_LAG_SECONDS)
        return sightings(camera, report, self._sectors.get(camera) or Sector.of(report.mounting, None), lag)

    def _short_stop_zone(self) -> str:
        for camera, sector in self._sectors.items():
            if (unseen := sector.near + abs(sector.eye.at)) > self.settings.stop_distance:
                remedy = "give nav2.launch.py that as near, or make your stop zone and stop_distance reach beyond it"
                return f"{camera} sees no ground within {unseen:.1f} m: {remedy}"
        return ""


def warm_up_fusion() -> None:
    """Compile the hot loops, so that the first report does not wait for them."""
    space = FreeSpace(-0.1, 0.1, np.full(3, 2.0), np.ones(3, bool), 1.0, np.full(3, 2.0))
    box = Obstacle("car", 1.0, (0, 0, 1, 1), 5.0, 5.0, 0.5, (0, 0, 5), (1, 1, 1), 0.0, ())
    fusion = Fusion(FusionSettings(sources="camera", footprint="[[1, 0], [-1, 1], [-1, -1]]"))
    fusion.take("camera", Report(Status.OK, "", 0, [box], space, Mounting(1.0)), 0.0)
    fusion.fuse(0.0, 0, lambda _: None)
