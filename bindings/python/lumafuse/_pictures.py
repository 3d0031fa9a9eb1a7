"""Images as the library takes them."""

import os
from dataclasses import dataclass
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from ._library import CData, ffi, lib

Array = NDArray[np.uint8]
Path = str | os.PathLike[str]

Layout = Literal["rgb", "bgr", "nv12", "i420"]
"""How to read arrays: the order of colours, or YUV with the chroma rows under those of luma."""


@runtime_checkable
class PilImage(Protocol):
    def convert(self, mode: str, /) -> Any: ...  # noqa: ANN401

    def getbands(self) -> tuple[str, ...]: ...


Image = NDArray[Any] | PilImage | Path

_PACKED = {
    ("rgb", 3): lib.LUMAFUSE_RGB,
    ("bgr", 3): lib.LUMAFUSE_BGR,
    ("rgb", 4): lib.LUMAFUSE_RGBA,
    ("bgr", 4): lib.LUMAFUSE_BGRA,
}


@dataclass
class Picture:
    pointer: CData
    array: Array  # that it points into


def is_path(image: object) -> bool:
    return isinstance(image, str | os.PathLike)


def check_layout(layout: Layout) -> Layout:
    if layout not in ("rgb", "bgr", "nv12", "i420"):
        raise ValueError(f"layout is 'rgb', 'bgr', 'nv12' or 'i420', not {layout!r}")
    return layout


def _from_pil(image: Any) -> Array:  # noqa: ANN401
    # Pillow would clip them to 255.
    if image.mode[0] in "IF":
        raise TypeError(f"an image needs 8 bits a sample, not the mode {image.mode}")
    has_alpha = image.mode[-1] in "Aa" or "transparency" in image.info
    mode = "RGBA" if has_alpha else "L" if image.mode in ("1", "L") else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode))


def as_array(image: object, layout: Layout) -> tuple[Array, Layout]:
    if not isinstance(image, np.ndarray):
        if isinstance(image, PilImage):
            return _from_pil(image), "rgb"
        raise TypeError(f"an image is a NumPy array or a PIL image, not {type(image).__name__}")
    if image.dtype != np.uint8:
        raise TypeError(f"an image needs the dtype uint8, not {image.dtype}")
    if image.ndim not in (2, 3) or image.shape[2:] not in ((), (1,), (3,), (4,)):
        raise ValueError(
            f"an image has the shape (height, width) or (height, width, 3 or 4), not {image.shape}"
        )
    return image, layout


def _picture(kind: int, array: Array, height: int, planes: list[tuple[int, int]]) -> Picture:
    """`planes` has the offset and the stride of each."""
    start = ffi.cast("char *", array.__array_interface__["data"][0])
    fields = {
        "format": kind,
        "width": min(array.shape[1], 2**31 - 1),
        "height": min(height, 2**31 - 1),
        "planes": [start + offset for offset, _ in planes],
        "strides": [stride for _, stride in planes],
    }
    return Picture(ffi.new("lumafuse_picture *", fields), array)


def _yuv_picture(array: Array, layout: Layout) -> Picture:
    height, width = len(array) // 3 * 2, array.shape[1]
    if array.ndim != 2 or len(array) % 3 or width % 2:
        raise ValueError(
            f"{layout} has the shape (height * 3 / 2, width) with even sides, not {array.shape}"
        )
    if layout == "nv12":
        array = _with_plain_rows(array, 1)
        stride = array.strides[0]
        return _picture(lib.LUMAFUSE_NV12, array, height, [(0, stride), (height * stride, stride)])
    luma = width * height
    planes = [(0, width), (luma, width // 2), (luma * 5 // 4, width // 2)]
    return _picture(lib.LUMAFUSE_YUV420, np.ascontiguousarray(array), height, planes)


def _with_plain_rows(array: Array, step: int) -> Array:
    """A copy, unless the samples of a row follow one another. Too large a one is not made."""
    is_plain = (
        array.strides[1:] in ((step,), (step, 1)) and abs(array.strides[0]) >= array.shape[1] * step
    )
    return array if is_plain or max(array.shape) > 2**15 else array.copy()


def _owns_a_fourth_byte(array: Array) -> bool:
    """As a slice of an array with alpha does."""
    base = array.base
    if (
        array.strides[1:] != (4, 1)
        or not isinstance(base, np.ndarray)
        or not base.flags.c_contiguous
    ):
        return False
    offset: int = array.ctypes.data - base.ctypes.data
    return base.shape[-1] == 4 and offset % 4 == 0 and array.strides[0] % 4 == 0


def as_picture(array: Array, layout: Layout) -> Picture:
    """It shares the array's memory wherever the library can read that as it is."""
    if layout in ("nv12", "i420"):
        return _yuv_picture(array, layout)
    channels = array.shape[2] if array.ndim == 3 else 1
    if channels == 3 and array.strides[2] == -1:
        array, layout = array[..., ::-1], "bgr" if layout == "rgb" else "rgb"
    if channels == 3 and _owns_a_fourth_byte(array):
        kind, step = lib.LUMAFUSE_RGBX if layout == "rgb" else lib.LUMAFUSE_BGRX, 4
    else:
        kind, step = _PACKED.get((layout, channels), lib.LUMAFUSE_GRAY), channels
    plain = _with_plain_rows(array[..., 0] if array.shape[2:] == (1,) else array, step)
    if step != channels and plain.strides[1] != step:
        return as_picture(plain, layout)
    return _picture(kind, plain, len(plain), [(0, plain.strides[0])])
