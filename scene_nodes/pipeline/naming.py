"""The stage that names lights, signs and a user's own things."""

from dataclasses import replace
from pathlib import Path

from scene_nodes.geometry.boxes import boxes_of
from scene_nodes.pipeline.prepare import PreparedFrame
from scene_nodes.pipeline.reading import Reading
from scene_nodes.recognition.signals import SignalReader
from scene_nodes.scene import Signal


class Naming:
    """For one camera. `recognise` names a file of things, or is empty."""

    def __init__(self, recognise: str, *, stills: bool) -> None:
        self._reader, self._finder = SignalReader(stills=stills), None
        if recognise:  # Only then are these imports worth their time.
            from scene_nodes.recognition.things import ThingFinder
            from scene_nodes.recognition.things_file import read_things

            self._finder = ThingFinder(read_things(Path(recognise)))

    def signals(self, prepared: PreparedFrame, reading: Reading) -> list[Signal]:
        """The best come first."""
        found = self._things(prepared, reading)
        if reading.maps and (cells := reading.maps.signals) is not None:
            found += self._reader.read(
                prepared.canvas, cells, reading.unseen.objects, prepared.view, prepared.frame.stamp
            )
        return sorted(found, key=lambda each: -each.score)

    def _things(self, prepared: PreparedFrame, reading: Reading) -> list[Signal]:
        """A logo on the vehicle's own body is left out."""
        if not self._finder:
            return []
        things = self._finder.find(prepared.picture)
        boxes = boxes_of(things)
        found = zip(things, prepared.view.boxes_to_input(boxes).tolist(), reading.unseen.in_sight(boxes), strict=True)
        return [replace(each, box=tuple(box)) for each, box, is_in_sight in found if is_in_sight]
