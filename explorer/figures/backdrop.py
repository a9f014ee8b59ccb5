"""A picture of the floor plan, to draw over. It lives in one visitor's page, never in a scenario or a link."""

import io
import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from PIL import JpegImagePlugin

from engine import InputError
from engine.arrays import Floats

# The browser shrinks whatever is chosen to a JPEG within these.
MAX_SIDE, MAX_BYTES = 1800, 5_000_000
Point = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Backdrop:
    pixels: np.ndarray  # (rows, columns) of packed RGBA, from the bottom up
    left: float
    bottom: float
    pixel_size: float  # in metres

    @classmethod
    def read(cls, content: bytes, left: float, bottom: float, width: float) -> Self:
        """The size is checked from the header, before anything is decoded."""
        if len(content) > MAX_BYTES:
            raise InputError(f"The plan image is larger than {MAX_BYTES // 10**6} MB.")
        try:
            picture = JpegImagePlugin.JpegImageFile(io.BytesIO(content))
            if max(picture.size) > MAX_SIDE:
                raise InputError(f"The plan image has more than {MAX_SIDE} pixels on a side.")
            colours = np.asarray(picture.convert("RGBA"))
        except (OSError, SyntaxError):  # Pillow's word for a bad header
            raise InputError("The plan image could not be read.") from None
        return cls(colours[::-1].copy().view(np.uint32)[..., 0], left, bottom, width / picture.width)

    @property
    def box(self) -> dict[str, float]:
        """As Bokeh's images take it."""
        rows, columns = self.pixels.shape
        return {"x": self.left, "y": self.bottom, "dw": columns * self.pixel_size, "dh": rows * self.pixel_size}

    @property
    def corners(self) -> Floats:
        return np.array([self.left, self.bottom]) + np.outer([0, self.pixel_size], self.pixels.shape[::-1])

    def scaled(self, first: Point, second: Point, distance: float, origin: Point) -> Self:
        """So that two points now on the picture are that far apart, and the first is at `origin`."""
        if first == second or not 1e-3 <= distance <= 1e6:
            raise InputError("Scaling needs two different points, and their distance: from 1 mm to 1,000 km.")
        if not math.hypot(*origin) <= 1e8:
            raise InputError("The first point must lie within 100,000 km of the origin.")
        zoom = distance / math.dist(first, second)
        left, bottom = origin[0] + (self.left - first[0]) * zoom, origin[1] + (self.bottom - first[1]) * zoom
        return replace(self, left=left, bottom=bottom, pixel_size=self.pixel_size * zoom)
