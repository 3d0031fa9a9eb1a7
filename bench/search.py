"""Times lumafuse's search beside its peers, on the same 1080p frames and templates.

Needs NumPy, OpenCV and the ffmpeg command; on an NVIDIA card, CuPy adds NPP and cuFFT.
"""

import argparse
import json
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import peers
from common import PROGRAM, ffmpeg, has_gpu, lumafuse_json, print_table
from peers import Gray

WIDTH, HEIGHT, FRAMES = 1920, 1080, 4
SIDES = (32, 64, 128, 256)
TEXTURED_DEVIATION = 16
Table = dict[str, list[float | None]]


@dataclass
class Case:
    clip: Path
    frames: list[Gray]
    templates: list[Gray]
    min_score: float = 0.8


def gray_levels(clip: Path) -> list[Gray]:
    luma = np.frombuffer(ffmpeg("-i", clip, "-f", "rawvideo", "-"), "u1").reshape(FRAMES, -1)
    levels = (luma[:, : WIDTH * HEIGHT].astype(int).clip(16, 235) - 16) * 510 // 219
    return list(((levels + 1) // 2).astype("u1").reshape(FRAMES, HEIGHT, WIDTH))


def cut_templates(frames: list[Gray], places: int) -> list[Gray]:
    random = np.random.default_rng(1)
    templates: list[Gray] = []
    for side in SIDES:
        for place in range(places):
            patch = frames[0][:1, :1]
            while patch.std() < TEXTURED_DEVIATION:
                x, y = random.integers(WIDTH - side), random.integers(HEIGHT - side)
                patch = frames[place % FRAMES][y : y + side, x : x + side]
            templates.append(np.ascontiguousarray(patch))
    return templates


def make_case(clip: Path, source: list[object], places: int, data: bytes = b"") -> Case:
    ffmpeg(
        *source,
        "-s",
        f"{WIDTH}x{HEIGHT}",
        "-pix_fmt",
        "yuv420p",
        "-frames:v",
        FRAMES,
        clip,
        data=data,
    )
    frames = gray_levels(clip)
    return Case(clip, frames, cut_templates(frames, places))


def hostile_pictures() -> dict[str, Gray]:
    random = np.random.default_rng(2)
    text = np.full((HEIGHT, WIDTH), 255, "u1")
    for y in range(12, HEIGHT, 12):
        line = "".join(random.choice(list("abcdefghijklmnopqrstuvwxyz    "), 400))
        cv2.putText(text, line, (0, y), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (0,), 1, cv2.LINE_AA)
    tile = random.integers(0, 256, (24, 24), "u1")
    return {
        "noise": random.integers(0, 256, (HEIGHT, WIDTH), "u1"),
        "fine text": text,
        "a pattern repeated 3,600 times": np.tile(tile, (HEIGHT // 24, WIDTH // 24)),
    }


def time_lumafuse(program: Path, case: Case, options: str) -> list[float | None]:
    arguments: list[object] = ["bench", case.clip, "--json", "--min-score", case.min_score]
    for index, template in enumerate(case.templates):
        path = case.clip.with_name(f"{index}.pgm")
        cv2.imwrite(str(path), template)
        arguments += ["-t", path]
    return [
        row["frame_ms"] for row in lumafuse_json(program, *arguments, *options.split())["search"]
    ]


def compare(
    title: str,
    program: Path,
    cases: list[Case],
    ours: dict[str, str],
    theirs: dict[str, peers.Peer],
) -> Table:
    templates = [(case, template) for case in cases for template in case.templates]
    times = {
        name: [ms for case in cases for ms in time_lumafuse(program, case, options)]
        for name, options in ours.items()
    }
    for name, peer in theirs.items():
        times[name] = [peer(case.frames, template) for case, template in templates]
    table: Table = {name: [] for name in times}
    for name, values in times.items():
        for side in SIDES:
            own = [
                ms for ms, (_, t) in zip(values, templates, strict=True) if ms and len(t) == side
            ]
            table[name].append(statistics.median(own) if own else None)
    print_table([title, *(f"{side} px" for side in SIDES)], table)
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path, help="real footage")
    parser.add_argument("--program", type=Path, default=PROGRAM)
    parser.add_argument("--places", type=int, default=3, help="templates of each size in a clip")
    parser.add_argument("--find-rect", action="store_true", help="also FFmpeg's, which is slow")
    parser.add_argument("--json", type=Path, help="where to save the first table, for chart.py")
    given = parser.parse_args()
    gpu = has_gpu(given.program)
    ours = {"lumafuse gpu": "--backend gpu"} if gpu else {}
    ours["lumafuse cpu"] = "--backend cpu"
    variants = (
        {"lumafuse gpu, portable OpenCL": "--backend gpu --gpu-instructions portable"}
        if gpu
        else {}
    )
    variants["lumafuse cpu, 1 thread"] = "--backend cpu --threads 1"
    theirs = peers.available(gpu)
    opencv = dict(list(theirs.items())[:1])
    if given.find_rect:
        theirs["FFmpeg find_rect"] = peers.find_rect
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        real = [
            make_case(folder / f"{index}.y4m", ["-i", clip, "-vf", "fps=1"], given.places)
            for index, clip in enumerate(given.clips)
        ]
        table = compare("real footage", given.program, real, ours | variants, theirs)
        if given.json:
            given.json.write_text(json.dumps({"sides": SIDES, "ms": table}))
        low = [Case(case.clip, case.frames, case.templates, 0.3) for case in real]
        compare("`--min-score 0.3`", given.program, low, ours, opencv)
        for title, picture in hostile_pictures().items():
            source: list[object] = [
                "-f",
                "rawvideo",
                "-pix_fmt",
                "gray",
                "-s",
                f"{WIDTH}x{HEIGHT}",
                "-i",
                "-",
            ]
            case = make_case(folder / "hostile.y4m", source, 1, picture.tobytes() * FRAMES)
            compare(title, given.program, [case], ours, opencv)


if __name__ == "__main__":
    main()
