"""Times each filter on 1080p yuv420p frames, beside FFmpeg's and OpenCV's nearest equivalents.

All three read 256 MiB of frames in turn, which no cache holds, on all cores. lumafuse and OpenCV
also write that much in turn. OpenCV gets its results' memory ready made and touches only the planes
that change; the fastest of its ways counts, with its own threads or with a frame on each core.
Every side leaves its input as it is, as it must a decoder's frames.
FFmpeg's time is that of a run with the filter less that of a run without.
"""

import argparse
import contextlib
import statistics
import tempfile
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
from opencv_filters import HEIGHT, WIDTH, Plane, Way, history_ways, picture_ways, tone_ways
from peers import one_opencv_thread

PICTURES, FRAMES, SPACING, REPEATS, TURNS = 8, 87, 5, 3, 3
STUDIO = "chromakey=background=room.png,lut=look.cube,denoise,overlay=logo.png,text=Live:time=video"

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
    "gaussian=2": ["gblur=2"],
    "gaussian=10": ["gblur=10"],
    "median=1": ["median=1"],
    "median=2": ["median=2"],
    "median=5": ["median=5"],
    "denoise": ["hqdn3d", "atadenoise=s=5"],
    "motion": ["tblend=c0_mode=difference"],
    "trail": ["lagfun=0.8", "tmix=2"],
    "lut=look.cube": ["lut3d=look.cube,format=yuv420p"],
    "chromakey=background=room.png": ["chromakey=0x00ff00:0.2:0.1"],
    "overlay=logo.png": ["null[main];movie=logo.png,format=yuva420p[logo];[main][logo]overlay"],
    "text=Live from the lab": [
        "drawtext=text=Live from the lab:fontsize=60:box=1:boxcolor=black@0.5"
    ],
    "zoom=1.667": ["crop=1152:648,scale=1920:1080:flags=bilinear", "zoompan=1.667:d=1:s=1920x1080"],
    "flip": ["hflip"],
    STUDIO: [],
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

    roughly = (seconds(filters, 2 * FRAMES) - seconds("null", 2 * FRAMES)) / (2 * FRAMES)
    frames = max(round(1 / max(roughly, 1 / 3000)), FRAMES)
    differences = [seconds(filters, frames) - seconds("null", frames) for _ in range(REPEATS)]
    return 1000 * statistics.median(differences) / frames


def lumafuse_times(program: Path, clip: Path, chain: str, backend: str) -> dict[str, float]:
    arguments = ["bench", clip, "-f", chain, "--size", f"{WIDTH}x{HEIGHT}", "--json"]
    times: dict[str, float] = lumafuse_json(program, *arguments, "--backend", backend)["chain"][0]
    return times


def write_assets(clip: Path) -> Plane:
    """Returns the logo, which fades in from its left edge."""
    ffmpeg("-i", clip, "-frames:v", 1, "room.png")
    logo = np.random.default_rng(0).integers(0, 256, (256, 512, 4), np.uint8)
    logo[..., 3] = np.arange(512) // 2
    cv2.imwrite("logo.png", logo)
    points = np.indices((33, 33, 33))[::-1].reshape(3, -1).T / 32
    np.savetxt("look.cube", points ** [0.8, 1, 1.2], "%.6f", header="LUT_3D_SIZE 33", comments="")
    return logo


def measure(program: Path, clip: Path, names: list[str] | None) -> None:
    picked = f"framestep={SPACING},scale={WIDTH}:{HEIGHT},format=yuv420p"
    data = ffmpeg("-i", clip, "-vf", picked, "-frames:v", PICTURES, "-f", "rawvideo", "-")
    frames = np.resize(np.frombuffer(data, np.uint8), (FRAMES, HEIGHT * 3 // 2, WIDTH))
    raw = Path("frames.yuv")
    frames.tofile(raw)
    pairs = list(zip(frames, frames.copy(), strict=True))
    ways = tone_ways() | history_ways() | picture_ways(write_assets(clip), frames[0].copy())
    gpu = has_gpu(program)
    rows: dict[str, list[float | None]] = {}
    for chain, peer_ways in FFMPEG.items():
        name = "studio" if chain == STUDIO else chain.partition("=")[0]
        if names and name not in names:
            continue
        # In turns, since on a shared machine the memory's speed changes by the second.
        own, opencv = [], []
        for _ in range(TURNS):
            own.append(lumafuse_times(program, clip, chain, "cpu")["frame_ms"])
            if chain in ways:
                opencv.append(min(opencv_ms(way, pairs) for way in ways[chain]))
        device = lumafuse_times(program, clip, chain, "gpu") if gpu else {}
        rows[f"`{chain}`"] = [
            statistics.median(own),
            min((ffmpeg_ms(raw, way) for way in peer_ways), default=None),
            statistics.median(opencv) if opencv else None,
            *(device[key] for key in ("frame_ms", "kernel_ms") if gpu),
        ]
    peers = ["FFmpeg", f"OpenCV {cv2.__version__}"]
    print_table(["ms", "lumafuse cpu", *peers, *["lumafuse gpu", "its kernels"] * gpu], rows, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help="real footage; it is scaled to 1080p")
    parser.add_argument("--program", type=Path, default=PROGRAM)
    parser.add_argument("--only", nargs="+", metavar="FILTER", help="studio is the chain of five")
    given = parser.parse_args()
    program, clip = given.program.resolve(), given.clip.resolve()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        measure(program, clip, given.only)


if __name__ == "__main__":
    main()
