"""--track beside OpenCV's CSRT and TrackerNano, on a clip with the true box of each frame."""

import argparse
import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from common import PROGRAM, print_table

Box = list[float]


def by_lumafuse(given: argparse.Namespace, first: Box) -> dict[int, Box]:
    target = ",".join(str(round(each)) for each in first)
    command = [given.program, given.clip, "--track", f"{target}@0", "--hits", "-"]
    command += ["--models", given.models] if given.models else []
    lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    return {hit["frame"]: [hit[key] for key in "xywh"] for hit in map(json.loads, lines)}


def by_opencv(clip: Path, tracker: Any, first: Box) -> dict[int, Box]:  # noqa: ANN401
    video, boxes, index = cv2.VideoCapture(str(clip)), {0: first}, 0
    tracker.init(video.read()[1], [round(each) for each in first])
    while (frame := video.read()[1]) is not None:
        index += 1
        is_found, box = tracker.update(frame)
        boxes |= {index: list(box)} if is_found else {}
    return boxes


def nano(folder: Path) -> Any:  # noqa: ANN401
    files = cv2.TrackerNano_Params()
    files.backbone = str(folder / "nanotrack_v2_backbone.onnx")
    files.neckhead = str(folder / "nanotrack_v2_head.onnx")
    return cv2.TrackerNano_create(files)


def judge(boxes: dict[int, Box], truth: list[Box]) -> list[float | None]:
    found, true = np.array([boxes.get(i, [0] * 4) for i in range(len(truth))]), np.array(truth)
    ends = np.minimum(found[:, :2] + found[:, 2:], true[:, :2] + true[:, 2:])
    shared = np.clip(ends - np.maximum(found[:, :2], true[:, :2]), 0, None).prod(1)
    covered, size = shared / true[:, 2:].prod(1), found[:, 2:].prod(1) / true[:, 2:].prod(1)
    return [100 * (covered > 0.5).mean(), 100 * (covered > 0.9).mean(), float(np.median(size))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("truth", type=Path, help="x,y,w,h for each frame, counted from 1")
    parser.add_argument("nanotrack", type=Path, help="the folder with OpenCV's two models")
    parser.add_argument("--program", type=Path, default=PROGRAM)
    parser.add_argument("--models", type=Path)
    given = parser.parse_args()
    truth = (np.loadtxt(given.truth, delimiter=",") - [1, 1, 0, 0]).tolist()
    tools: dict[str, Callable[[], dict[int, Box]]] = {
        "lumafuse": lambda: by_lumafuse(given, truth[0]),
        "CSRT": lambda: by_opencv(given.clip, cv2.TrackerCSRT_create(), truth[0]),
        "TrackerNano": lambda: by_opencv(given.clip, nano(given.nanotrack), truth[0]),
    }
    rows = {}
    for name, tool in tools.items():
        start = time.perf_counter()
        boxes = tool()
        rows[name] = [*judge(boxes, truth), len(truth) / (time.perf_counter() - start)]
    print_table(
        ["tool", "half covered, %", "nine tenths covered, %", "size", "frames a second"], rows
    )


if __name__ == "__main__":
    main()
