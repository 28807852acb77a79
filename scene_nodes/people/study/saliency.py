"""Estimators that score a window by its share of a per-pixel map."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from scene_nodes.people.estimators.sums import WHOLE, box_sums
from scene_nodes.people.evidence import Evidence
from scene_nodes.saliency.classic import border_contrast, laplacian, spectral_residual

LEAST_CORNERS = 8


def relative_entropy(mass_share: np.ndarray, area_share: np.ndarray) -> np.ndarray:
    """Between a window's share of the map and its share of the image: negative where it holds less than its due."""
    mass, area = mass_share.clip(1e-9, 1 - 1e-9), area_share.clip(1e-9, 1 - 1e-9)
    return np.sign(mass - area) * (mass * np.log(mass / area) + (1 - mass) * np.log((1 - mass) / (1 - area)))


def spectral_residual_integral(evidence: Evidence) -> np.ndarray:
    return cv2.integral(spectral_residual(evidence.image))


def laplacian_integral(evidence: Evidence) -> np.ndarray:
    return cv2.integral(laplacian(evidence.image), sdepth=cv2.CV_64F)


def border_contrast_integral(evidence: Evidence) -> np.ndarray:
    return cv2.integral(border_contrast(evidence.image))


def motion_integral(evidence: Evidence) -> np.ndarray:
    """With no earlier frame the map is flat, and every window scores 0."""
    now = cv2.pyrDown(evidence.image)
    if evidence.previous_image is None or evidence.previous_image.shape != evidence.image.shape:
        return cv2.integral(np.ones(now.shape[:2]))
    before = cv2.pyrDown(evidence.previous_image)
    aligned = cv2.warpAffine(
        before, _camera_movement(before, now), now.shape[1::-1], dst=now.copy(), borderMode=cv2.BORDER_TRANSPARENT
    )
    difference = cv2.absdiff(cv2.cvtColor(now, cv2.COLOR_BGR2Lab), cv2.cvtColor(aligned, cv2.COLOR_BGR2Lab))
    return cv2.integral(np.linalg.norm(difference.astype(np.float32), axis=2), sdepth=cv2.CV_64F)


def _camera_movement(before: np.ndarray, now: np.ndarray) -> np.ndarray:
    """The affine map that most corners follow."""
    first, second = (cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in (before, now))
    corners = cv2.goodFeaturesToTrack(first, 150, 0.01, 10)
    if corners is None or len(corners) < LEAST_CORNERS:
        return np.eye(2, 3)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(first, second, corners, None)  # type: ignore[call-overload]
    followed = found.ravel() == 1
    if followed.sum() < LEAST_CORNERS:
        return np.eye(2, 3)
    affine = cv2.estimateAffine2D(corners[followed], moved[followed], ransacReprojThreshold=1)[0]
    return np.eye(2, 3) if affine is None else affine


class MapShare:
    needs: tuple[Callable[[Evidence], np.ndarray], ...]  # The last gives the map's integral.

    def scores(self, evidence: Evidence, chosen: np.ndarray) -> np.ndarray:
        integral = evidence.shared(self.needs[-1])
        rows, columns = integral.shape[0] - 1, integral.shape[1] - 1
        sums, areas = box_sums(integral, evidence.windows.people, chosen, WHOLE, columns / evidence.image.shape[1])
        return relative_entropy(sums / max(integral[-1, -1], 1e-9), areas / (rows * columns))


@dataclass(frozen=True)
class SpectralResidual(MapShare):
    needs = (spectral_residual_integral,)


@dataclass(frozen=True)
class Laplacian(MapShare):
    needs = (laplacian_integral,)


@dataclass(frozen=True)
class BorderContrast(MapShare):
    needs = (border_contrast_integral,)


@dataclass(frozen=True)
class FrameDifference(MapShare):
    needs = (motion_integral,)
