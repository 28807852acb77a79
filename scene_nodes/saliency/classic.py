"""Maps that need no training. Each takes a BGR image, and gives a map of its own size and scale."""

import cv2
import numpy as np

SMALL_WIDTH = 128
BORDER_SHARE = 0.06
LEAST_VARIANCE = 10.0  # in Lab, so that a plain border does not make every speck stand out


def spectral_residual(image: np.ndarray) -> np.ndarray:
    spectrum = np.fft.fft2(_small(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)))
    local_mean = cv2.blur(np.log(np.abs(spectrum) + 1e-6), (3, 3))
    return cv2.GaussianBlur(np.abs(np.fft.ifft2(spectrum / np.exp(local_mean))) ** 2, (0, 0), 2)


def laplacian(image: np.ndarray) -> np.ndarray:
    return np.abs(cv2.Laplacian(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.CV_32F, ksize=5))


def border_contrast(image: np.ndarray) -> np.ndarray:
    """How unlike the picture's four borders each colour is. An object may touch one, so the farthest is left out."""
    lab = cv2.cvtColor(_small(image), cv2.COLOR_BGR2Lab).astype(float)
    rows, columns = (max(round(BORDER_SHARE * side), 2) for side in lab.shape[:2])
    distances = []
    for border in (lab[:rows], lab[-rows:], lab[:, :columns], lab[:, -columns:]):
        colours = border.reshape(-1, 3)
        offsets, covariance = lab - colours.mean(0), np.cov(colours.T) + LEAST_VARIANCE * np.eye(3)
        distances.append(np.sqrt((offsets @ np.linalg.inv(covariance) * offsets).sum(2)))
    return np.sum(distances, 0) - np.max(distances, 0)


def _small(image: np.ndarray) -> np.ndarray:
    scale = SMALL_WIDTH / image.shape[1]
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
