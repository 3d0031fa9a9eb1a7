"""Measures on=person beside the model's plain enlarged mask, and times a blurred background.

Needs NumPy, OpenCV and ONNX Runtime from PyPI.
"""

import argparse
import os
import tempfile
from pathlib import Path

import cv2
import numpy as np
from common import PROGRAM, ffmpeg, lumafuse_json, print_table
from person_clips import FRAMES, SIZE, lay_person, plain_masks
from warped_clips import Array, read_frames

BAND = 17  # the width, in pixels, of what counts as the edge


def own_masks(given: argparse.Namespace, clip: Path, folder: Path) -> Array:
    mask, chain = folder / "mask.y4m", "fill=black,fill=white:on=person"
    arguments = [clip, "-f", chain, "--models", given.models, "-y", "-o", mask, "--stats", "-"]
    lumafuse_json(given.program, *arguments)
    return read_frames(mask, SIZE, FRAMES)[..., 1] / np.float32(255)


def near_edge(masks: Array) -> Array:
    square = np.ones((BAND, BAND), "u1")
    return np.array(
        [cv2.morphologyEx(np.uint8(mask > 0.5), cv2.MORPH_GRADIENT, square) > 0 for mask in masks]
    )


def stands_still(frames: Array) -> Array:
    """From each frame to the next: no level within 15 pixels changes by more than noise does."""
    grays = np.array([cv2.blur(np.float32(frame[..., 1]), (5, 5)) for frame in frames])
    return np.array(
        [cv2.dilate(change, np.ones((31, 31))) < 6 for change in np.abs(np.diff(grays, axis=0))]
    )


def flicker(masks: Array, where: Array) -> float:
    return float(100 * np.abs(masks[1:][where] - masks[:-1][where]).mean())


def lag(masks: Array, truth: Array) -> float:
    """In frames: how much more the error leans to the last frame's truth than to the next one's."""
    moves = np.abs(truth[2:] - truth[:-2]) > 0.5
    error, way = (masks - truth)[1:-1][moves], (truth[:-2] - truth[2:])[moves]
    return float(2 * (error * way).sum() / (way * way).sum())


def measure(given: argparse.Namespace, person: Path, folder: Path) -> Array:
    """A row for each figure, a column for each kind of mask."""
    clip, plain_of = folder / "clip.mp4", plain_masks(given.models)

    def all_masks() -> tuple[Array, list[Array]]:
        frames = read_frames(clip, SIZE, FRAMES)
        plain = plain_of(frames)
        return frames, [own_masks(given, clip, folder), plain, np.clip(3 * plain - 1, 0, 1)]

    ffmpeg("-i", person, "-vf", f"scale=-2:{SIZE[1]},pad={SIZE[0]}:0:-1:0", "-crf", 10, clip)
    frames, masks = all_masks()
    still = stands_still(frames) & near_edge(masks[1])[1:]
    rows = [[flicker(own, still) for own in masks]]
    truth = lay_person(clip, person, given.footage, given.models, is_still=True)
    still = near_edge(truth)[1:]
    rows.append([flicker(own, still) for own in all_masks()[1]])
    truth = lay_person(clip, person, given.footage, given.models, is_still=False)
    masks, edge = all_masks()[1], near_edge(truth)
    rows.append([100 * np.abs(own[edge] - truth[edge]).mean() for own in masks])
    rows.append([lag(own, truth) for own in masks])
    return np.array(rows)


def time_effect(given: argparse.Namespace, clip: Path) -> list[float | None]:
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    arguments = [clip, "-f", "blur=on=background", "--models", given.models, "--backend", "cpu"]
    stages = lumafuse_json(given.program, *arguments, "--headless", "--stats", "-")["stages"]
    model, frame = stages["model"]["median"], stages["frame"]["median"]
    return [model, frame - model, frame]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("people", type=Path, nargs="+", help="clips of a person, 4:3")
    parser.add_argument("--footage", type=Path, required=True, help="to lay them over")
    parser.add_argument("--models", type=Path, required=True)
    parser.add_argument("--program", type=Path, default=PROGRAM)
    given = parser.parse_args()
    names = [
        "flicker on still parts, %",
        "flicker of a still laid over, %",
        "error at the edge, %",
        "lag, frames",
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        figures = np.mean([measure(given, person, folder) for person in given.people], axis=0)
        columns = ["720p", "lumafuse", "plain mask", "plain, with as steep an edge"]
        print_table(columns, dict(zip(names, figures.tolist(), strict=True)), 2)
        ffmpeg(
            "-stream_loop",
            4,
            "-i",
            given.people[0],
            "-s",
            "1280x720",
            "-pix_fmt",
            "yuv420p",
            folder / "long.y4m",
        )
        times = time_effect(given, folder / "long.y4m")
        print_table(["ms of one core", "model and fit", "blur", "together"], {"720p": times})


if __name__ == "__main__":
    main()
