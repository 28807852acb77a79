"""The picture that the network sees: rectified, with square pixels, scaled to the budget and padded."""

import math
from functools import cached_property

import cv2
import numpy as np

from scene_nodes.camera.limits import check_image_size
from scene_nodes.errors import Refusal
from scene_nodes.geometry.boxes import clip_boxes
from scene_nodes.geometry.intrinsics import Intrinsics

WIDEST_HALF_ANGLES = (math.radians(62), math.radians(45))  # a pinhole view stretches its edges without bound
SLIGHT_ENLARGEMENT = 1.05  # which would cost time and show nothing more


class View:
    """Maps between an input image and the network's canvas, whose top left corner holds the view."""

    def __init__(self, source: Intrinsics, pixel_budget: int, side_multiple: int, padding: int) -> None:
        assert source.width and source.height
        check_image_size(source.width, source.height)
        self.source, self._padding = source, padding
        self.input_size = (source.width, source.height)
        left, top, right, bottom = _extent_at_unit_depth(source, *self.input_size)
        focal = _largest_scale(right - left, bottom - top, pixel_budget, side_multiple)
        if source.fy <= focal <= SLIGHT_ENLARGEMENT * source.fy:
            focal = source.fy
        self.size = width, height = round(focal * (right - left)), round(focal * (bottom - top))
        self.canvas_size = width + -width % side_multiple, height + -height % side_multiple
        fx, fy = width / (right - left), height / (bottom - top)
        self.intrinsics = Intrinsics(width, height, fx, fy, -left * fx - 0.5, -top * fy - 0.5)
        self.scale = fy / source.fy
        self._input_per_pixel = np.tile(np.divide(self.input_size, self.size), 2)  # of a box, where no lens bends it
        halvings = max(math.floor(-math.log2(self.scale) + 0.1), 0)
        self._halved_size = source.width >> halvings, source.height >> halvings
        self._lookup = None if source.is_pinhole else self._rectifying_lookup()

    def canvas(self, image: np.ndarray) -> np.ndarray:
        """`image` is the input, or the input already reduced."""
        image = halved_down_to(image, self._halved_size[0])
        grey = (self._padding,) * 3
        if self._lookup is None:
            view = image if image.shape[1::-1] == self.size else cv2.resize(image, self.size)
        else:
            if image.shape[1::-1] != self._halved_size:
                image = cv2.resize(image, self._halved_size, interpolation=cv2.INTER_LINEAR)
            view = cv2.remap(image, *self._lookup, cv2.INTER_LINEAR, borderValue=grey)
        right, below = (whole - used for whole, used in zip(self.canvas_size, self.size, strict=True))
        return cv2.copyMakeBorder(view, 0, below, 0, right, cv2.BORDER_CONSTANT, value=grey)

    def halvings_of(self, width: int) -> int:
        """How often an image of this width is halved before it is resampled."""
        return max((width // self._halved_size[0]).bit_length() - 1, 0)

    def places_in_input(self) -> np.ndarray:
        """(rows, columns, 2): where each pixel of the view lies, as shares of the input's width and height."""
        if self._lookup is None:
            return (np.stack(np.meshgrid(*map(np.arange, self.size)), -1) + 0.5) / self.size
        return (cv2.convertMaps(*self._lookup, cv2.CV_32FC2)[0] + 0.5) / self._halved_size

    def picture(self, canvas: np.ndarray) -> np.ndarray:
        """The canvas without its padding."""
        return canvas[: self.size[1], : self.size[0]]

    def boxes_to_input(self, boxes: np.ndarray) -> np.ndarray:
        if not len(boxes):
            return boxes
        if self._lookup is None:
            return clip_boxes(boxes * self._input_per_pixel, *self.input_size)
        # A lens bends a box's sides, so their middles count as well as the corners.
        along = np.array([(x, y) for x in (0, 0.5, 1) for y in (0, 0.5, 1)])
        points = boxes[:, None, :2] + along * (boxes[:, None, 2:] - boxes[:, None, :2]) - 0.5
        pixels = self.source.project(self.intrinsics.rays(points.reshape(-1, 2))).reshape(len(boxes), -1, 2) + 0.5
        return clip_boxes(np.hstack([pixels.min(1), pixels.max(1)]), *self.input_size)

    def map_to_input(
        self, cells: np.ndarray, stride: int, outside: float, size: tuple[int, int] | None = None
    ) -> np.ndarray:
        """A map of the canvas, one value for each `stride` pixels, laid over the input. `size` scales the result."""
        size = size or self.input_size
        if self._lookup is None:
            columns, rows = (
                ((np.arange(side) + 0.5) * used / side / stride).astype(int)
                for side, used in zip(size, self.size, strict=True)
            )
            return cells.take(columns, axis=1).take(rows, axis=0)
        used = cells[: -(-self.size[1] // stride), : -(-self.size[0] // stride)]
        lookup = cv2.resize((self._input_in_view + 0.5) / stride - 0.5, size)
        return cv2.remap(used, lookup, None, cv2.INTER_NEAREST, borderValue=(outside,))

    def unseen_cells(self, body_mask: np.ndarray | None, *strides: int) -> list[np.ndarray]:
        """For each stride, where a map of the canvas shows padding or the vehicle's own body."""
        seen = np.full(self._halved_size[::-1], 255, np.uint8)
        if body_mask is not None:
            seen[cv2.resize(body_mask, self._halved_size) > 127] = 0
        unseen = self.canvas(seen) < 200
        return [unseen[stride // 2 :: stride, stride // 2 :: stride].copy() for stride in strides]

    def _rectifying_lookup(self) -> tuple[np.ndarray, np.ndarray]:
        width, height = self._halved_size
        halved = self.source.scaled(width / self.input_size[0], height / self.input_size[1], width, height)
        build = cv2.fisheye.initUndistortRectifyMap if halved.model == "equidistant" else cv2.initUndistortRectifyMap
        return build(
            halved.matrix, np.array(halved.distortion), np.eye(3), self.intrinsics.matrix, self.size, cv2.CV_16SC2
        )

    @cached_property
    def _input_in_view(self) -> np.ndarray:
        """Where the input's pixels land. Undistortion is iterative, so it is solved on a coarse grid."""
        xs, ys = (
            (np.arange(count) + 0.5) * side / count - 0.5
            for side in self.input_size
            for count in [min(max(side // 4, 8), 320)]
        )
        pixels = np.stack(np.meshgrid(xs, ys), -1).reshape(-1, 2)
        rays = self.source.rays(pixels)
        landed = self.intrinsics.project(rays)
        landed[~(np.abs(self.source.project(rays) - pixels).max(1) < 1)] = -1e4  # past where the lens model inverts
        return landed.reshape(len(ys), len(xs), 2).astype(np.float32)


def halved_down_to(image: np.ndarray, least_width: int) -> np.ndarray:
    """Bilinear sampling skips pixels below half size, so a larger image is first halved."""
    while image.shape[1] >= 2 * least_width and len(image) > 1:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    return image


def _extent_at_unit_depth(source: Intrinsics, width: int, height: int) -> tuple[float, float, float, float]:
    """Left, top, right and bottom of what the camera sees along its two axes."""
    if source.is_pinhole:
        (left, top, _), (right, bottom, _) = source.rays(np.array([[0, 0], [width, height]]) - 0.5)
        return left, top, right, bottom
    edges = []
    for sign, axis in ((-1, 0), (-1, 1), (1, 0), (1, 1)):
        points = np.tile([0.0, 0.0, 1.0], (400, 1))
        points[:, axis] = sign * np.tan(np.linspace(0, WIDEST_HALF_ANGLES[axis], len(points)))
        pixels = source.project(points)[:, axis]
        # A polynomial lens model folds back beyond the angles that it was fitted to.
        usable = (np.diff(sign * pixels) > 0) & (pixels[1:] >= -0.5) & (pixels[1:] <= (width, height)[axis] - 0.5)
        edges.append(float(points[np.cumprod(usable).sum(), axis]))
    left, top, right, bottom = edges
    if min(right - left, bottom - top) < 0.01:
        raise Refusal("the calibration's distortion leaves nothing of the image: calibrate the camera again")
    return left, top, right, bottom


def _largest_scale(width: float, height: float, pixel_budget: int, multiple: int) -> float:
    """At which the picture, padded to a multiple, is within the budget."""
    cells = pixel_budget // multiple**2
    return max(multiple * min((cells // rows) / width, rows / height) for rows in range(1, cells + 1))
