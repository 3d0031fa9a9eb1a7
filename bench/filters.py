"""Times each filter on 1080p yuv420p frames, beside FFmpeg's and OpenCV's nearest equivalents.

All three read 256 MiB of frames in turn, which no cache holds, on all cores. lumafuse and OpenCV
also write that much in turn. OpenCV gets its results' memory ready made and touches only the planes
that change; the fastest of its ways counts, with its own threads or with a frame on each core.
FFmpeg's time is that of a run with the filter less that of a run without.
"""

import argparse
import statistics
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from common import (
    PROGRAM,
    ffmpeg,
    has_gpu,
    lumafuse_json,
    median_ms,
    print_table,
    seconds_of,
    side_by_side_ms,
)
from numpy.typing import NDArray
from peers import one_opencv_thread

WIDTH, HEIGHT, PICTURES, FRAMES, SPACING, REPEATS, TURNS = 1920, 1080, 8, 87, 5, 3, 3
Plane = NDArray[np.uint8]
Way = Callable[[Plane, Plane], object]

FFMPEG = {
    "invert": ["negate"],
    "brightness=32": ["eq=brightness=0.11", "lutyuv=y=val+27"],
    "contrast=1.5": ["eq=contrast=1.5", "lutyuv=y=(val-126)*1.5+126"],
    "gamma=1.5": ["eq=gamma=1.5", "lutyuv=y=gammaval(1/1.5)"],
    "saturation=1.5": ["eq=saturation=1.5", "hue=s=1.5"],
    "posterize=4": ["lutyuv=y=round((val-16)/73)*73+16:u=round(val/21)*21:v=round(val/21)*21"],
    "threshold=otsu": [],
    "threshold=adaptive": [],
    "sobel": ["sobel=planes=1"],
    "sharpen=2": ["unsharp=3:3:2", "convolution=0m=-1 -2 -1 -2 20 -2 -1 -2 -1:0rdiv=1/8"],
}


class Scratch(threading.local):
    def __init__(self) -> None:
        self.blurred = np.empty((HEIGHT, WIDTH), np.uint8)
        self.across, self.down, self.length = np.empty((3, HEIGHT, WIDTH), np.float32)


def opencv_ways() -> dict[str, list[Way]]:
    """Each takes a frame and its result: luma with the two chroma planes under it."""
    own = Scratch()
    luma, chroma = slice(HEIGHT), slice(HEIGHT, None)
    curve = (255 * (np.arange(256) / 255) ** (1 / 1.5)).astype(np.uint8)
    kernel = np.array([[-1, -2, -1], [-2, 20, -2], [-1, -2, -1]], np.float32) / 8

    def look_up_luma(frame: Plane, result: Plane) -> object:
        return cv2.LUT(frame[luma], curve, result[luma])

    def sobel(frame: Plane, result: Plane) -> object:
        cv2.Sobel(frame[luma], cv2.CV_32F, 1, 0, own.across)
        cv2.Sobel(frame[luma], cv2.CV_32F, 0, 1, own.down)
        return cv2.convertScaleAbs(cv2.magnitude(own.across, own.down, own.length), result[luma])

    def unsharp(frame: Plane, result: Plane) -> object:
        cv2.GaussianBlur(frame[luma], (3, 3), 0, own.blurred)
        return cv2.addWeighted(frame[luma], 3, own.blurred, -2, 0, result[luma])

    def adaptive(frame: Plane, result: Plane) -> object:
        mean, binary = cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY
        return cv2.adaptiveThreshold(frame[luma], 255, mean, binary, 31, 8, result[luma])

    return {
        "invert": [cv2.bitwise_not, lambda f, r: cv2.LUT(f, curve, r)],
        "brightness=32": [lambda f, r: cv2.add(f[luma], 27, r[luma]), look_up_luma],
        "contrast=1.5": [
            lambda f, r: cv2.convertScaleAbs(f[luma], r[luma], 1.5, -63),
            look_up_luma,
        ],
        "gamma=1.5": [look_up_luma],
        "saturation=1.5": [
            lambda f, r: cv2.convertScaleAbs(f[chroma], r[chroma], 1.5, -64),
            lambda f, r: cv2.LUT(f[chroma], curve, r[chroma]),
        ],
        "posterize=4": [lambda f, r: cv2.LUT(f, curve, r)],
        "threshold=otsu": [lambda f, r: cv2.threshold(f[luma], 0, 255, cv2.THRESH_OTSU, r[luma])],
        "threshold=adaptive": [adaptive],
        "sobel": [sobel],
        "sharpen=2": [unsharp, lambda f, r: cv2.filter2D(f[luma], -1, kernel, r[luma])],
    }


def opencv_ms(way: Way, pairs: list[tuple[Plane, Plane]]) -> float:
    with one_opencv_thread():
        side_by_side = side_by_side_ms(lambda pair: way(*pair), pairs)
    return min(side_by_side, median_ms(lambda pair: way(*pair), pairs))


def ffmpeg_ms(raw: Path, filters: str) -> float:
    def seconds(chain: str, frames: int) -> float:
        source = ["-f", "rawvideo", "-s", f"{WIDTH}x{HEIGHT}", "-i", raw]
        looped = f"loop=-1:{FRAMES},{chain}"
        return seconds_of(
            lambda: ffmpeg(*source, "-vf", looped, "-frames:v", frames, "-f", "null", "-")
        )

    frames = 3000 if seconds(filters, 200) - seconds("null", 200) < 0.2 else 400
    differences = [seconds(filters, frames) - seconds("null", frames) for _ in range(REPEATS)]
    return 1000 * statistics.median(differences) / frames


def lumafuse_times(program: Path, clip: Path, chain: str, backend: str) -> dict[str, float]:
    arguments = ["bench", clip, "-f", chain, "--size", f"{WIDTH}x{HEIGHT}", "--json"]
    times: dict[str, float] = lumafuse_json(program, *arguments, "--backend", backend)["chain"][0]
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help="real footage; it is scaled to 1080p")
    parser.add_argument("--program", type=Path, default=PROGRAM)
    given = parser.parse_args()
    picked = f"framestep={SPACING},scale={WIDTH}:{HEIGHT},format=yuv420p"
    data = ffmpeg("-i", given.clip, "-vf", picked, "-frames:v", PICTURES, "-f", "rawvideo", "-")
    frames = np.resize(np.frombuffer(data, np.uint8), (FRAMES, HEIGHT * 3 // 2, WIDTH))
    pairs = list(zip(frames, frames.copy(), strict=True))
    gpu = has_gpu(given.program)
    rows: dict[str, list[float | None]] = {}
    with tempfile.NamedTemporaryFile() as raw:
        raw.write(frames.tobytes())
        raw.flush()
        for chain, ways in opencv_ways().items():
            # In turns, since on a shared machine the memory's speed changes by the second.
            turns = [
                (
                    lumafuse_times(given.program, given.clip, chain, "cpu")["frame_ms"],
                    min(opencv_ms(way, pairs) for way in ways),
                )
                for _ in range(TURNS)
            ]
            own, opencv = map(statistics.median, zip(*turns, strict=True))
            peer = min((ffmpeg_ms(Path(raw.name), way) for way in FFMPEG[chain]), default=None)
            device = lumafuse_times(given.program, given.clip, chain, "gpu") if gpu else {}
            on_gpu = [device[key] for key in ("frame_ms", "kernel_ms") if gpu]
            rows[f"`{chain}`"] = [own, peer, opencv, *on_gpu]
    peers = ["FFmpeg", f"OpenCV {cv2.__version__}"]
    print_table(["ms", "lumafuse cpu", *peers, *["lumafuse gpu", "its kernels"] * gpu], rows, 2)


if __name__ == "__main__":
    main()
