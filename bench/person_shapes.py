"""Measures on=person in pictures of many shapes, beside the model's mask of the whole picture.

Needs NumPy, OpenCV and ONNX Runtime from PyPI.
"""

import argparse
import itertools
import tempfile
from pathlib import Path

import cv2
import numpy as np
from common import PROGRAM, lumafuse_json, print_table
from person_clips import plain_masks
from warped_clips import Array, read_frames

SIDE, MIDDLE = 480, np.s_[:, 150:490]  # of a clip at 640x480, where its person stands

# The picture's size, and the left edge of each person, who stands at the bottom.
LAYOUTS = {
    "16:9, in the middle": ((854, SIDE), [257]),
    "16:9, at the side": ((854, SIDE), [514]),
    "21:9": ((1120, SIDE), [390]),
    "32:9, at the side": ((1706, SIDE), [0]),
    "32:9, two people": ((1706, SIDE), [40, 1326]),
    "32:9, nobody": ((1706, SIDE), []),
    "9:21": ((640, 1494), [150]),
}


def lay_out(room: Array, person: Array, opacity: Array, layout: str) -> tuple[Array, Array]:
    """The picture, and where its people are. The room is mirrored as often as it takes."""
    (width, height), places = LAYOUTS[layout]
    picture = np.pad(room, ((height - SIDE, 0), (0, width - room.shape[1]), (0, 0)), "symmetric")
    truth = np.zeros((height, width), bool)
    for left in places:
        own = np.s_[-SIDE:, left : left + person.shape[1]]
        picture[own] = picture[own] + (person - picture[own].astype("f4")) * opacity[..., None]
        truth[own] = opacity > 0.5
    return picture, truth


def own_mask(given: argparse.Namespace, picture: Array, folder: Path) -> Array:
    source, mask = folder / "picture.bmp", folder / "mask.bmp"
    cv2.imwrite(str(source), picture)
    arguments = ["-f", "fill=black,fill=white:on=person", "--models", given.models, "--stats", "-"]
    lumafuse_json(given.program, source, *arguments, "-y", "-o", mask)
    return np.asarray(cv2.imread(str(mask))[..., 1] / 255)


def judge(mask: Array, truth: Array) -> list[float]:
    """In percent: what is kept of the people, and what shows of the room."""
    room = cv2.dilate(truth.astype("u1"), np.ones((21, 21))) == 0
    shown = mask > 0.5
    return [100 * shown[truth].mean() if truth.any() else np.nan, 100 * shown[room].mean()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("people", type=Path, nargs="+", help="clips of a person, 4:3")
    parser.add_argument("--rooms", type=Path, nargs="+", required=True, help="footage of nobody")
    parser.add_argument("--models", type=Path, required=True)
    parser.add_argument("--program", type=Path, default=PROGRAM)
    given = parser.parse_args()
    plain_of = plain_masks(given.models)
    people = np.array([read_frames(clip, (640, SIDE), 20)[-1] for clip in given.people])
    opacities = np.clip(3 * plain_of(people) - 1.2, 0, 1)
    rooms = [read_frames(clip, (640, SIDE), 1)[0] for clip in given.rooms]
    rows: dict[str, list[float | None]] = {}
    with tempfile.TemporaryDirectory() as name:
        for layout in LAYOUTS:
            figures = []
            for room, i in itertools.product(rooms, range(len(people))):
                picture, truth = lay_out(room, people[i][MIDDLE], opacities[i][MIDDLE], layout)
                masks = own_mask(given, picture, Path(name)), plain_of(picture[None])[0]
                figures.append([judge(mask, truth) for mask in masks])
            kept, shown = np.transpose(figures, (2, 1, 0))
            row = [*kept.mean(axis=1), *kept.min(axis=1), *shown.mean(axis=1)]
            rows[layout] = [None if np.isnan(figure) else round(figure, 1) for figure in row]
    names = ["people kept", "in the worst picture", "room shown"]
    print_table(["%", *(f"{name}{tool}" for name in names for tool in ["", ", plain"])], rows)


if __name__ == "__main__":
    main()
