"""Counts and times --angles and --perspective beside OpenCV, on seeded clips and on real ones.

Each side is a program that reads the same file on the same cores. Needs NumPy and OpenCV.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import opencv_poses
from common import PROGRAM, ffmpeg, print_table
from warped_clips import Array, Clip, Maker, Size, corners_of

Found = list[list[Array]]
Tool = Callable[[Clip], Found]
Row = list[float | None]
SMALL = (640, 480)


def ours(program: Path, *options: str) -> Tool:
    def run(clip: Clip) -> Found:
        command = [str(program), str(clip.path), "-t", str(clip.template), *options, "--hits", "-"]
        found: Found = [[] for _ in clip.truth]
        for line in subprocess.check_output(command, stderr=subprocess.DEVNULL).splitlines():
            hit = json.loads(line)
            upright = corners_of((hit["w"], hit["h"])) + (hit["x"], hit["y"])
            found[hit["frame"]].append(np.array(hit.get("corners", upright)))
        return found

    return run


def peer(name: str) -> Tool:
    def run(clip: Clip) -> Found:
        command = [sys.executable, opencv_poses.__file__, name, str(clip.path), str(clip.template)]
        return [list(np.array(found)) for found in json.loads(subprocess.check_output(command))]

    return run


def run_all(tool: Tool, clips: list[Clip]) -> tuple[list[tuple[list[Array], list[Array]]], float]:
    """The truth and what is found, for each frame; and the milliseconds a frame."""
    start = time.perf_counter()
    frames = [pair for clip in clips for pair in zip(clip.truth, tool(clip), strict=True)]
    return frames, 1000 * (time.perf_counter() - start) / len(frames)


def shared_area(a: Array, b: Array) -> float:
    return float(
        cv2.intersectConvexConvex(cv2.convexHull(a.astype("f4")), cv2.convexHull(b.astype("f4")))[0]
    )


def count_false(frames: list[tuple[list[Array], list[Array]]]) -> int:
    return sum(
        not any(shared_area(box, own) > 0 for own in truth)
        for truth, found in frames
        for box in found
    )


def nearest(truth: Array, found: list[Array]) -> Array:
    return min(found, key=lambda box: np.abs(box - truth).max(), default=truth + 1e6)


def judge_angles(tool: Tool, clips: list[Clip]) -> Row:
    frames, ms = run_all(tool, clips)
    pairs = [(own, nearest(own, found)) for truth, found in frames for own in truth]
    close = [(own, box) for own, box in pairs if np.abs(own - box).max() < 5]
    centres = [np.linalg.norm((own - box).mean(axis=0)) for own, box in close]
    angles = [
        abs(np.angle(complex(*box[1] - box[0]) / complex(*own[1] - own[0]), True))
        for own, box in close
    ]
    worst = [float(max(errors)) if errors else None for errors in (centres, angles)]
    return [len(pairs), len(pairs) - len(close), count_false(frames), *worst, ms]


def judge_corners(tool: Tool, clips: list[Clip], size: Size) -> Row:
    """An instance counts while at least half of it is in the picture."""
    frames, ms = run_all(tool, clips)
    errors = np.array(
        [
            np.linalg.norm(nearest(own, found) - own, axis=1)
            for truth, found in frames
            for own in truth
            if 2 * shared_area(own, corners_of(size)) >= shared_area(own, own)
        ]
    )
    return [
        len(errors),
        100 * (errors <= 5).mean(),
        100 * (errors <= 1).mean(),
        count_false(frames),
        ms,
    ]


def compare_angles(given: argparse.Namespace, maker: Maker, seeds: range) -> None:
    tools = {
        f"lumafuse, {method}": ours(
            given.program, "--angles", "-180:180", "--no-follow", "--method", method
        )
        for method in ["ncc", "shape"]
    }
    if not given.no_peers:
        tools[f"OpenCV {cv2.__version__}, coarse to fine"] = peer("angles")
    columns = ["instances", "missed", "false", "worst centre, px", "worst angle", "ms a frame"]
    clean = [maker.turned(seed, SMALL, 10, 0) for seed in seeds]
    print_table(
        ["clean, 640x480", *columns],
        {name: judge_angles(tool, clean) for name, tool in tools.items()},
    )
    large = [maker.turned(seed, (1920, 1080), 120, 26) for seed in seeds[:3]]
    rows = {name: judge_angles(tool, large) for name, tool in tools.items()}
    for method in ["ncc", "shape"]:
        upright = run_all(ours(given.program, "--no-follow", "--method", method), large)[1]
        rows[f"lumafuse, upright, {method}"] = [None, None, None, None, None, upright]
    print_table(["compressed, 1080p", *columns], rows)


def real_pair(data: Path, folder: Path) -> Clip:
    """The middle of one view of a wall, in another some 40 degrees away."""
    storage = cv2.FileStorage(str(data / "H1to3p.xml"), cv2.FILE_STORAGE_READ)
    inner = corners_of((400, 320)) + (200, 160)
    corners = cv2.perspectiveTransform(inner[None] - 0.5, storage.getNode("H13").mat())[0] + 0.5
    clip = Clip(folder / "graf.mkv", folder / "graf.png", [[corners]] * 60)
    cv2.imwrite(str(clip.template), cv2.imread(str(data / "graf1.png"))[160:480, 200:600])
    ffmpeg(
        "-loop",
        1,
        "-i",
        data / "graf3.png",
        "-frames:v",
        60,
        "-pix_fmt",
        "yuv420p",
        "-crf",
        0,
        clip.path,
    )
    return clip


def compare_sequence(tools: dict[str, Tool], pattern: str, place: str, folder: Path) -> None:
    """There is no truth: a box is right if what it holds correlates with the template by 0.7."""
    clip = Clip(folder / "real.mkv", folder / "real.png", [])
    ffmpeg("-pattern_type", "glob", "-i", pattern, "-pix_fmt", "yuv420p", "-crf", 0, clip.path)
    frames = [found[0] for found in opencv_poses.in_each_frame(clip.path, lambda frame: [frame])]
    x, y, width, height = map(int, place.split(","))
    template = frames[0][y : y + height, x : x + width]
    cv2.imwrite(str(clip.template), template)
    clip.truth = [[frame] for frame in frames]

    def is_right(frame: Array, box: Array) -> bool:
        flat = corners_of((width, height))
        warp = cv2.getPerspectiveTransform((box - 0.5).astype("f4"), (flat - 0.5).astype("f4"))
        seen = cv2.warpPerspective(frame.astype("f4"), warp, (width, height), borderValue=np.nan)
        inside = ~np.isnan(seen)
        return bool(np.corrcoef(seen[inside], template[inside])[0, 1] >= 0.7)

    rows: dict[str, Row] = {}
    for name, tool in tools.items():
        results, ms = run_all(tool, [clip])
        verdicts = [[is_right(frame, box) for box in found] for (frame,), found in results]
        rows[name] = [
            len(frames),
            sum(map(any, verdicts)),
            sum(own.count(False) for own in verdicts),
            ms,
        ]
    print_table(
        [Path(pattern).parent.name, "frames", "with a right box", "other boxes", "ms a frame"], rows
    )


def compare_perspective(given: argparse.Namespace, maker: Maker, seeds: range) -> None:
    peers = (
        {}
        if given.no_peers
        else {f"OpenCV {cv2.__version__}, SIFT and RANSAC": peer("perspective")}
    )
    alone = {"lumafuse": ours(given.program, "--perspective", "--no-follow")} | peers
    following = {"lumafuse": ours(given.program, "--perspective")} | peers
    trials = [
        (
            "single pictures",
            alone,
            [maker.pictures_from_any_side(seed, SMALL, 60) for seed in seeds],
            SMALL,
        ),
        (
            "hand-held video",
            following,
            [maker.hand_held(seed, SMALL, 120) for seed in seeds[::3]],
            SMALL,
        ),
    ]
    if given.opencv_data:
        trials.append(
            ("graf 1 to 3", alone, [real_pair(given.opencv_data, maker.folder)], (800, 640))
        )
    columns = ["instances", "corners within 5 px, %", "within 1 px, %", "false", "ms a frame"]
    for title, tools, clips, size in trials:
        print_table(
            [title, *columns],
            {name: judge_corners(tool, clips, size) for name, tool in tools.items()},
        )
    for pattern, place in given.sequence:
        compare_sequence(following, pattern, place, maker.folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["angles", "perspective"])
    parser.add_argument("--footage", nargs="+", type=Path, required=True, help="for the background")
    parser.add_argument(
        "--pictures", nargs="+", type=Path, required=True, help="to cut templates from"
    )
    parser.add_argument("--opencv-data", type=Path, help="examples/data of Debian's opencv-doc")
    parser.add_argument(
        "--sequence",
        nargs=2,
        action="append",
        default=[],
        metavar=("GLOB", "X,Y,W,H"),
        help="real frames, and a flat thing in the first",
    )
    parser.add_argument("--program", type=Path, default=PROGRAM)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--templates", type=int, default=18)
    parser.add_argument("--no-peers", action="store_true")
    given = parser.parse_args()
    compare = compare_angles if given.what == "angles" else compare_perspective
    with tempfile.TemporaryDirectory() as folder:
        maker = Maker(Path(folder), given.pictures, given.footage)
        compare(given, maker, range(given.seed, given.seed + given.templates))


if __name__ == "__main__":
    main()
