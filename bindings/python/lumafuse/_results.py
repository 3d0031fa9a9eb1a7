"""What comes out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ._library import CData, call, ffi, lib, text
from ._pictures import Array, Layout, as_picture

Point = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Hit:
    """A line of `--hits`."""

    x: int
    y: int
    w: int
    h: int
    score: float
    template: str
    """The path, the key in a dict of templates, or else "template 0" and so on."""
    scale: float
    angle: float
    """Degrees, clockwise as seen."""
    cx: float
    cy: float
    corners: tuple[Point, ...]
    """The template's top left, top right, bottom right and bottom left."""
    id: int
    state: str
    text: str = ""
    """What it says, with `show_text`."""


def _hit(region: CData) -> Hit:
    return Hit(
        region.x,
        region.y,
        region.width,
        region.height,
        region.score,
        text(region.name),
        region.scale,
        region.angle,
        region.center[0],
        region.center[1],
        tuple((x, y) for x, y in region.corners),
        region.id,
        text(region.state),
        text(region.text),
    )


class Frame:
    """A finished frame. `time` is in seconds, and `hits` come best first."""

    def __init__(self, result: CData, shape: tuple[int, ...] | None, layout: Layout) -> None:
        self._result = ffi.gc(result, lib.lumafuse_free_result)
        self._layout = layout
        is_yuv = layout in ("nv12", "i420")
        self._shape = shape or (
            (result.height * 3 // 2, result.width) if is_yuv else (result.height, result.width, 3)
        )
        self.index: int = result.frame
        self.time: float = result.time
        self.hits = [_hit(result.regions[i]) for i in range(result.region_count)]
        self.hits.sort(key=lambda hit: -hit.score)

    @cached_property
    def image(self) -> Array:
        """The filtered picture, like the array that was sent. It is made when first asked for."""
        array = np.empty(self._shape, np.uint8)
        picture = as_picture(array, self._layout)
        call(lib.lumafuse_get_picture, self._result, picture.pointer)
        return array

    def __repr__(self) -> str:
        return f"Frame(index={self.index}, time={self.time}, hits={self.hits})"
