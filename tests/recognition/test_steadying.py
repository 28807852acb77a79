import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scene_nodes.recognition.names import NAMES
from scene_nodes.recognition.steadying import Sightings, Steadier

WORDS = {"R": "red", "Y": "yellow", "G": "green", "5": "speed limit 50", "3": "speed limit 30", "?": "unknown"}


def chances(name, chance=0.95):
    row = np.zeros(len(NAMES))
    row[0] = 1 - chance
    row[NAMES.index(name)] += chance
    return row


def names_in(steadier, stamp, *signals):
    """Each signal is the top of its box, and its chances."""
    boxes = np.array([(100.0, top, 120, top + 20) for top, _ in signals]).reshape(-1, 4)
    rows = np.array([row for _, row in signals]).reshape(-1, len(NAMES))
    return [NAMES[each] for each in steadier.names(Sightings(boxes, np.zeros(len(boxes), bool), rows), stamp)]


def steadied(story, step=0.1):
    """A letter for each frame: `g` is a doubtful green, and `-` is nothing."""
    steadier, letters, told = Steadier(), {name: letter for letter, name in WORDS.items()}, ""
    for number, letter in enumerate(story):
        seen = [] if letter == "-" else [(50, chances(WORDS[letter.upper()], 0.8 if letter == "g" else 0.95))]
        told += "".join(letters[name] for name in names_in(steadier, number * step, *seen)) or "-"
    return told


@pytest.mark.parametrize(
    ("seen", "told"),
    [
        ("GGGgGG", "?GG??G"),
        ("GG-GG", "?G-?G"),
        ("GGYRR", "?GYRR"),
        ("RRGRR", "RRRRR"),
        ("RRGGG", "RRRGG"),
        ("RR?R???", "RRRRR??"),
        ("55355", "55555"),
        ("55--?", "55--5"),
        ("55----?", "55----?"),
        ("5533333", "555?333"),
    ],
)
def test_names_over_frames(seen, told):
    assert steadied(seen) == told


@pytest.mark.parametrize("step", [5.0, -0.1])
def test_nothing_is_kept_over_a_jump_in_time(step):
    assert steadied("55?GG", step) == "55???"


@given(st.text("RYGg?-", max_size=12))
def test_green_needs_two_sure_frames_and_stop_needs_one(seen):
    for number, told in enumerate(steadied(seen)):
        assert (told == "G") == (number > 0 and seen[number - 1 : number + 1] == "GG")
        assert seen[number] not in "RY" or told == seen[number]


def test_two_signs_on_a_pole_keep_their_names_when_one_rises_to_the_others_place():
    steadier, (upper, lower) = Steadier(), ("speed limit 50", "no overtaking")
    for top in (100, 80, 60):
        assert names_in(steadier, None, (top, chances(upper)), (top + 20, chances(lower))) == [upper, lower]
