"""Build the image search's index from close pictures of things."""

import cv2
import numpy as np

from scene_nodes.recognition.search import Features, Index, features_of, nearest_words, unit_vectors
from scene_nodes.recognition.things import SURE_INLIERS

EXAMPLE_PIXELS, BORDER_PX, MOST_FEATURES = 160**2, 16, 250
FEATURES_PER_WORD, MOST_WORDS, MOST_CLUSTERED, ROUNDS = 3, 8192, 40_000, 3


def described(crop: np.ndarray) -> tuple[Features, tuple[int, int]] | None:
    """A crop's features and its size in the index, if it has enough to be found by."""
    grey = cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY)
    scale = (EXAMPLE_PIXELS / grey.size) ** 0.5
    size = max(round(scale * grey.shape[1]), 2), max(round(scale * grey.shape[0]), 2)
    scaled = cv2.resize(grey, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    # SIFT finds nothing at an image's edge.
    points, descriptors = features_of(cv2.copyMakeBorder(scaled, *[BORDER_PX] * 4, cv2.BORDER_REPLICATE), MOST_FEATURES)
    points[:, :2] -= BORDER_PX
    return (Features(points, descriptors), size) if len(points) >= SURE_INLIERS else None


def build_index(views: list[tuple[int, Features, tuple[int, int]]], random: np.random.Generator) -> Index:
    """Each view comes with its thing's number."""
    things, features, sizes = zip(*views, strict=True)
    points, descriptors = map(np.concatenate, zip(*features, strict=True))
    vectors = unit_vectors(descriptors)
    vocabulary = _clustered(
        random.permutation(vectors)[:MOST_CLUSTERED], min(len(vectors) // FEATURES_PER_WORD, MOST_WORDS)
    )
    starts = np.cumsum([0, *(len(each.points) for each in features)])
    words = nearest_words(vectors, vocabulary).astype(np.int32)
    return Index(vocabulary, points, descriptors, words, starts, np.array(sizes, float), np.array(things))


def _clustered(vectors: np.ndarray, count: int) -> np.ndarray:
    """k-means on the unit sphere. SciPy's holds every distance at once, and OpenCV's is several times slower."""
    centres = vectors[:count].copy()
    for _ in range(ROUNDS):
        np.add.at(centres, nearest_words(vectors, centres), vectors)
        centres /= np.linalg.norm(centres, axis=1, keepdims=True).clip(1e-6)
    return centres
