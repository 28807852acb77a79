"""Finished trips, as a line of JSON each, so that a run can be stopped and taken up again."""

import json
from dataclasses import asdict

from benchmarks.closed_loop.scenes import scene_of
from benchmarks.closed_loop.trip import Outcome

FORMAT = 1


def read_trips(path, model):
    lines = [json.loads(each) for each in path.read_text().splitlines()] if path and path.exists() else []
    if any((each["format"], each["model"]) != (FORMAT, model) for each in lines):
        raise SystemExit(f"{path} is not a record of {model} in format {FORMAT}")
    return {
        each["scene"]: (scene_of(each["scene"]), Outcome(**each["ours"]), Outcome(**each["true"])) for each in lines
    }


def add_trip(path, model, scene, ours, true):
    line = {"format": FORMAT, "model": model, "scene": scene.number, "ours": asdict(ours), "true": asdict(true)}
    with path.open("a") as file:
        file.write(json.dumps(line) + "\n")
