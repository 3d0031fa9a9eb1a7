"""Hides faces beside deface, which must be installed for this Python with onnx and onnxruntime.

The truth is model-labelled: the faces of which either tool's model is sure. Those in the first clip
are also made small, in a 1080p frame.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from common import PROGRAM, ffmpeg, print_table, seconds_of
from deface.centerface import CenterFace
from warped_clips import Array, Size, read_frames

Face = tuple[float, float, float]  # the centre, and the height
SURE, SMALL_FRAMES, SMALL_HEIGHTS = 0.7, 20, [10, 14, 20, 32]


def commands(given: argparse.Namespace, clip: Path, out: Path, fills: bool) -> list[list[object]]:
    own = [given.program, clip, "--find", "faces", "--models", given.models, "-y", "-o", out]
    other = [Path(sys.executable).with_name("deface"), clip, "-o", out]
    return [
        [*own, "-f", "fill" if fills else "blur"],
        [*other, "--replacewith", "solid" if fills else "blur"],
    ]


def call(command: list[object]) -> bytes:
    return subprocess.run(list(map(str, command)), check=True, capture_output=True).stdout


def measure(clip: Path) -> tuple[Size, int]:
    video = cv2.VideoCapture(str(clip))
    size = int(video.get(cv2.CAP_PROP_FRAME_WIDTH)), int(video.get(cv2.CAP_PROP_FRAME_HEIGHT))
    return size, int(video.get(cv2.CAP_PROP_FRAME_COUNT))


def label(given: argparse.Namespace, clip: Path) -> list[list[Face]]:
    """For each frame, the surest first."""
    model, faces = CenterFace(), []
    for frame in read_frames(clip, *measure(clip)):
        boxes = model(frame[..., ::-1], threshold=SURE)[0]
        faces.append([((a + c) / 2, (b + d) / 2, d - b) for a, b, c, d, _ in boxes])
    found = call(
        [
            given.program,
            clip,
            "--find",
            "faces",
            "--models",
            given.models,
            "--no-follow",
            "--face-score",
            0.85,
            "--hits",
            "-",
        ]
    )
    for hit in map(json.loads, found.splitlines()):
        faces[hit["frame"]].append(
            (hit["x"] + hit["w"] / 2, hit["y"] + hit["h"] * 0.6, 100 * hit["scale"])
        )
    return faces


def is_exposed(frame: Array, face: Face) -> bool:
    """A quarter of what lies around the eyes, the nose and the mouth is not black."""
    x, y, reach = face[0], face[1], face[2] / 4
    part = frame[
        max(round(y - reach), 0) : round(y + reach), max(round(x - reach), 0) : round(x + reach)
    ]
    return bool(part.size and (part.max(axis=2) > 24).mean() > 0.25)


def exposed_frames(
    given: argparse.Namespace, clip: Path, truths: list[list[list[Face]]], out: Path
) -> Array:
    """A row for each truth, a column for each tool."""
    counts = []
    for command in commands(given, clip, out, fills=True):
        call(command)
        frames = read_frames(out, *measure(clip))
        counts.append(
            [
                sum(
                    any(is_exposed(frame, face) for face in faces)
                    for frame, faces in zip(frames, truth, strict=True)
                )
                for truth in truths
            ]
        )
    return np.array(counts).T


def shrink(clip: Path, truth: list[list[Face]], path: Path) -> list[list[list[Face]]]:
    """Returns the truth of the main face at each of SMALL_HEIGHTS."""
    size, main = measure(clip)[0], [faces[0] for faces in truth[:SMALL_FRAMES]]
    graph, truths = "color=gray:1920x1080:30[under0]", []
    for index, height in enumerate(SMALL_HEIGHTS):
        zoom, left = height / main[0][2], 400 * index + 100
        graph += f";[0]scale={round(size[0] * zoom)}:-1:flags=area[small{index}]"
        graph += f";[under{index}][small{index}]overlay={left}:300[under{index + 1}]"
        truths.append([[(left + x * zoom, 300 + y * zoom, own * zoom)] for x, y, own in main])
    ffmpeg(
        "-i",
        clip,
        "-filter_complex",
        graph + f";[under{len(truths)}]null",
        "-frames:v",
        SMALL_FRAMES,
        "-crf",
        18,
        path,
    )
    return truths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, nargs="+")
    parser.add_argument("--models", type=Path, required=True)
    parser.add_argument("--program", type=Path, default=PROGRAM)
    parser.add_argument("--timed-frames", type=int, default=600)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        clip, out, small = (Path(name) / f"{stem}.mp4" for stem in ["clip", "out", "small"])
        rows = {}
        for source in given.clips:
            ffmpeg("-i", source, "-r", 30, "-pix_fmt", "yuv420p", "-crf", 14, clip)
            truth = label(given, clip)
            rows[source.name] = [len(truth), *exposed_frames(given, clip, [truth], out)[0]]
            if source == given.clips[0]:
                counts = exposed_frames(given, small, shrink(clip, truth, small), out)
        for height, row in zip(SMALL_HEIGHTS, counts, strict=True):
            rows[f"a face of {height} px in 1080p"] = [SMALL_FRAMES, *row]
        print_table(["exposed frames", "of", "lumafuse", "deface"], rows)
        ffmpeg(
            "-stream_loop",
            -1,
            "-i",
            given.clips[0],
            "-r",
            30,
            "-frames:v",
            given.timed_frames,
            "-pix_fmt",
            "yuv420p",
            clip,
        )
        own, other = commands(given, clip, out, fills=False)
        jobs = {"default options": own, "with deface's --crf 23": [*own, "--crf", 23]}
        theirs, *rates = (
            given.timed_frames / seconds_of(partial(call, command))
            for command in [other, *jobs.values()]
        )
        print_table(
            ["frames a second", "lumafuse", "deface", "times"],
            {name: [rate, theirs, rate / theirs] for name, rate in zip(jobs, rates, strict=True)},
        )


if __name__ == "__main__":
    main()
