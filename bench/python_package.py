"""Times the Python package beside OpenCV's, from an array to a list of hits.

Every frame differs from the one before in all its parts, so nothing is reused. Needs both packages.
"""

import argparse
import os
import random
from pathlib import Path
from typing import Any

import cv2
import lumafuse
import numpy as np
from common import PROGRAM, ffmpeg, has_gpu, median_ms, print_table

Array = Any
FRAMES, LIMIT = 24, 0.8


def read_frames(clip: Path, width: int, height: int) -> Array:
    """Every other one is mirrored."""
    raw = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{width}x{height}"]
    data = ffmpeg("-stream_loop", -1, "-i", clip, "-frames:v", FRAMES, *raw, "-")
    frames = np.frombuffer(data, "u1").reshape(-1, height, width, 3).copy()
    frames[1::2] = frames[1::2, :, ::-1]
    return frames


def gray(image: Array) -> Array:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def cut_template(frame: Array, side: int, chance: random.Random) -> Array:
    while True:
        x, y = (chance.randrange(length - side) for length in frame.shape[1::-1])
        if gray(part := frame[y : y + side, x : x + side].copy()).std() >= 20:
            return part


def opencv_find(image: Array, template: Array) -> list[list[int]]:
    """On gray levels, which is several times as fast as in colour."""
    scores = cv2.matchTemplate(gray(image), gray(template), cv2.TM_CCOEFF_NORMED)
    places = np.flatnonzero(scores >= LIMIT)
    # Only peaks go on, where that saves more than it costs.
    if len(places) > 1000:
        places = places[scores.flat[places] == cv2.dilate(scores, None).flat[places]]
    boxes = [
        [*divmod(place, scores.shape[1])[::-1], *template.shape[1::-1]] for place in places.tolist()
    ]
    return [boxes[i] for i in cv2.dnn.NMSBoxes(boxes, scores.flat[places], LIMIT, 0.3)]


def compare(frames: Array, templates: list[Array], backend: str) -> list[float | None]:
    """Medians over the frames, and then over the templates."""

    def times(template: Array) -> list[float]:
        finder = lumafuse.Finder(template, backend="gpu" if backend == "gpu" else "cpu")
        sides = [
            lambda frame: lumafuse.find(frame, template),
            finder.find,
            lambda frame: opencv_find(frame, template),
        ]
        # In turns, since a shared machine changes its pace.
        rounds = [
            [median_ms(side, frames[first : first + 8]) for side in sides]
            for first in range(0, FRAMES, 8)
        ]
        return list(np.median(rounds, axis=0))

    single, reused, peer = np.median([times(template) for template in templates], axis=0)
    return [single, reused, peer, peer / single, peer / reused]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--templates", type=int, default=7)
    given = parser.parse_args()
    cores = os.sched_getaffinity(0)
    setups = [("cpu", cores), ("cpu", {min(cores)})]
    if PROGRAM.exists() and has_gpu(PROGRAM):
        setups.append(("gpu", cores))
    rows = {}
    for width, height, side in [(1920, 1080, 64), (320, 240, 32)]:
        frames, chance = read_frames(given.clip, width, height), random.Random(given.seed)
        templates = [cut_template(frames[0], side, chance) for _ in range(given.templates)]
        for backend, own in setups:
            os.sched_setaffinity(0, own)
            cv2.setNumThreads(len(own))
            for name, convert in {"RGB": lambda image: image, "gray": gray}.items():
                title = f"{width}x{height} {name}, {side} px, {backend}, cores: {len(own)}"
                rows[title] = compare([*map(convert, frames)], [*map(convert, templates)], backend)
        os.sched_setaffinity(0, cores)
    print_table(
        [
            "ms",
            "find",
            "Finder",
            f"OpenCV {cv2.__version__}",
            "find, times as fast",
            "Finder, times as fast",
        ],
        rows,
    )


if __name__ == "__main__":
    main()
