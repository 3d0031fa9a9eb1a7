"""From keyword arguments to the library's options."""

import os
from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

import numpy as np

from ._library import CData, call, ffi, lib
from ._pictures import Image, Layout, Path, Picture, as_array, as_picture, is_path

Templates = Image | Sequence[Image] | Mapping[str, Image]
Rect = tuple[int, int, int, int]


class Options(TypedDict, total=False):
    """Those of the command line. None leaves one out."""

    method: Literal["ncc", "ssd", "shape"] | None
    search: Literal["exact", "fast"] | None
    min_score: float | None
    max_hits: int | None
    region: Rect | None
    scales: float | tuple[float, float] | None
    angles: float | tuple[float, float] | None
    perspective: bool | None
    match_color: bool | None
    find: str | Sequence[str] | None
    words: str | Sequence[str] | None
    regex: str | Sequence[str] | None
    except_: str | Sequence[str] | None
    show_text: bool | None
    face_score: float | None
    face_shape: Literal["box", "ellipse"] | None
    spare: int | Sequence[int] | None
    models: Path | None
    box: Rect | str | Sequence[Rect | str] | None
    boxes: Path | None
    track: Rect | str | Sequence[Rect | str] | None
    keep_score: float | None
    hold: float | None
    lead: float | None
    no_follow: bool | None
    all_boxes: bool | None
    preset: Path | None
    start: float | str | None
    duration: float | str | None
    frames: int | None
    stream: int | None
    deinterlace: bool | None
    size: tuple[int, int] | str | None
    fps: float | str | None
    input_format: str | None
    backend: Literal["auto", "gpu", "cpu", "reference"] | None
    device: int | str | None
    hwaccel: Literal["none", "auto", "cuda", "vaapi"] | None
    threads: int | None
    segments: int | None
    simd: Literal["best", "portable", "avx2", "avx512"] | None
    gpu_instructions: Literal["best", "dot", "portable"] | None
    no_fuse: bool | None


_SEPARATORS = {"scales": ":", "angles": ":", "size": "x"}
_REPEATED = {"box", "track", "words", "regex", "except_"}
_LISTS = (tuple, list, np.ndarray)


def encode(value: Path) -> bytes:
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise ValueError(f"{value!r} has a null character")
    return encoded


def _typed(name: str, value: object) -> Path:
    if isinstance(value, str | os.PathLike):
        return value
    if isinstance(value, _LISTS):
        return _SEPARATORS.get(name, ",").join(map(str, value))
    return str(value)


def _named(templates: Templates) -> list[tuple[Path, Image]]:
    if isinstance(templates, Mapping):
        if any(map(is_path, templates.values())):
            raise TypeError("a path is its template's name: give it in a list, or load the image")
        return list(templates.items())
    images = templates if isinstance(templates, list | tuple) else [templates]
    return [
        (image if isinstance(image, str | os.PathLike) else f"template {index}", image)
        for index, image in enumerate(images)
    ]


def create(templates: Templates, layout: Layout, options: Mapping[str, object]) -> CData:
    """A processor, which the caller must destroy."""
    entries: list[tuple[str, Path, Picture | None]] = []
    for name, value in options.items():
        repeats = (
            name in _REPEATED
            and isinstance(value, _LISTS)
            and not any(isinstance(each, int | float | np.number) for each in value)
        )
        for each in value if repeats and isinstance(value, _LISTS) else [value]:
            if each is not None:
                entries.append((name.removesuffix("_").replace("_", "-"), _typed(name, each), None))
    # The frames may be YUV, but templates are ordinary images.
    order: Layout = "bgr" if layout == "bgr" else "rgb"
    for label, image in _named(templates):
        entries.append(
            ("template", label, None if is_path(image) else as_picture(*as_array(image, order)))
        )
    kept = [
        (
            ffi.new("char[]", encode(name)),
            ffi.new("char[]", encode(value)),
            picture.pointer if picture else ffi.NULL,
        )
        for name, value, picture in entries
    ]
    return call(lib.lumafuse_create, ffi.new("lumafuse_option[]", kept), len(kept))
