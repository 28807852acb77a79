"""Tell the camera's own vehicle from what shows above it."""

import numpy as np

from scene_nodes.classes import FIRST_OBJECT_ID, PEOPLE, UNLABELLED
from scene_nodes.obstacles.detections import Detections, class_regions

SUSPECT_SHARE = 0.25  # of a box, that lies on the body
LEAST_SHOWING_SHARE, LEAST_PERSON_CELLS = 0.3, 4


def beyond_the_body(found: Detections, classes: np.ndarray) -> Detections:
    """`classes` is UNLABELLED on the body. A box on it needs pixels of its own, and for a person a head is enough."""
    kept = np.ones(len(found), bool)
    for index, region in enumerate(class_regions(found.boxes)):
        cells = classes[region]
        if (hidden := np.count_nonzero(cells == UNLABELLED)) > SUSPECT_SHARE * cells.size:
            showing = np.count_nonzero(cells >= FIRST_OBJECT_ID) - hidden
            is_person = found.class_names[index] in PEOPLE
            kept[index] = showing >= (LEAST_PERSON_CELLS if is_person else LEAST_SHOWING_SHARE * cells.size)
    return found[kept]
