"""Counts the faces that are still found in photos when they are turned or badly exposed.

The truth is model-labelled: it is what the program finds in the given pictures as they are. Each of
those faces is cut out with its surroundings, and all are laid side by side in one photo.
"""

import argparse
import json
import math
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from common import PROGRAM, print_table
from warped_clips import Array

Face = tuple[Array, float, float, float]  # its picture, its centre and its height
ANGLES = [20, 45, 70, 90, 110, 160, 180, 205, 250, 270, 295, 335]
SMALLEST_SOURCE, SMALLEST_CELL = 30, 96


def against_the_light(cell: Array, size: int) -> Array:
    """The head and the shoulders are dark, and all else is bright."""
    y, x = (np.indices(cell.shape[:2]) - len(cell) / 2) / size
    is_person = (np.hypot(x / 0.55, (y + 0.1) / 0.75) < 1) | ((y > 0.4) & (abs(x) < 1))
    return np.asarray(np.where(is_person[..., None], 0.08 * cell, 150 + 0.4 * cell))


EXPOSURES: dict[str, Callable[[Array, int], Array]] = {
    "levels times 0.12": lambda cell, _: 0.12 * cell,
    "levels times 0.04": lambda cell, _: 0.04 * cell,
    "levels from 210 to 235": lambda cell, _: 210 + 0.1 * cell,
    "head times 0.08, against the light": against_the_light,
}


def find(given: argparse.Namespace, path: Path, *more: str) -> list[dict[str, float]]:
    command = [given.program, path, "--find", "faces", "--models", given.models, "--hits", "-"]
    lines = subprocess.run([*command, *more], check=True, capture_output=True).stdout.splitlines()
    return [json.loads(line) for line in lines]


def label(given: argparse.Namespace, path: Path) -> list[Face]:
    return [
        (cv2.imread(str(path)), hit["x"] + hit["w"] / 2, hit["y"] + 0.6 * hit["h"], height)
        for hit in find(given, path, "--face-score", "0.8")
        if (height := 100 * hit["scale"]) >= SMALLEST_SOURCE
    ]


def cut_out(face: Face, size: int, angle: int) -> Array:
    whole, x, y, height = face
    # More of the picture would bring its other faces along, by the hundred.
    left, top = max(round(x - 1.25 * height), 0), max(round(y - 1.25 * height), 0)
    picture = whole[top : round(y + 1.25 * height), left : round(x + 1.25 * height)]
    x, y = x - left, y - top
    side, zoom = max(SMALLEST_CELL, 5 * size // 2), size / height
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    scaled = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=method)
    warp = cv2.getRotationMatrix2D((x * zoom, y * zoom), -angle, 1)
    warp[:, 2] += (side / 2 - x * zoom, side / 2 - y * zoom)
    return np.asarray(
        cv2.warpAffine(
            scaled, warp, (side, side), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
        )
    )


def are_found(given: argparse.Namespace, cells: list[Array], size: int, path: Path) -> Array:
    """A face counts if one box of about its size has the middle half of it."""
    side, columns = len(cells[0]), math.ceil(math.sqrt(len(cells)))
    photo = np.zeros((math.ceil(len(cells) / columns) * side, columns * side, 3), np.uint8)
    corners = [(index % columns * side, index // columns * side) for index in range(len(cells))]
    for (left, top), cell in zip(corners, cells, strict=True):
        photo[top : top + side, left : left + side] = np.rint(cell)
    cv2.imwrite(str(path), photo)
    hits = [hit for hit in find(given, path) if 100 * hit["scale"] < 2 * size]
    return np.array(
        [
            any(
                abs(hit["x"] + hit["w"] / 2 - left - side / 2) <= hit["w"] / 2 - size / 4
                and abs(hit["y"] + hit["h"] / 2 - top - side / 2) <= hit["h"] / 2 - size / 4
                for hit in hits
            )
            for left, top in corners
        ]
    )


def measure(given: argparse.Namespace, faces: list[Face], size: int, path: Path) -> list[int]:
    """How many are found upright, and then how many of those in each of the other ways."""
    upright = [cut_out(face, size, 0) for face in faces]
    turned = ([cut_out(face, size, angle) for face in faces] for angle in given.angles)
    exposed = ([expose(cell, size) for cell in upright] for expose in EXPOSURES.values())
    truth = are_found(given, upright, size, path)
    others = [are_found(given, cells, size, path) for cells in [*turned, *exposed]]
    return [int((found & truth).sum()) for found in [truth, *others]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path, nargs="+")
    parser.add_argument("--models", type=Path, required=True)
    parser.add_argument("--program", type=Path, default=PROGRAM)
    parser.add_argument("--sizes", type=int, nargs="+", default=[12, 16, 24, 48, 120])
    parser.add_argument("--angles", type=int, nargs="+", default=ANGLES)
    given = parser.parse_args()
    faces = [face for path in given.pictures for face in label(given, path)]
    with tempfile.TemporaryDirectory() as name:
        columns = [measure(given, faces, size, Path(name) / "photo.png") for size in given.sizes]
    names = ["upright", *(f"turned by {angle}°" for angle in given.angles), *EXPOSURES]
    print_table(
        [f"found of {len(faces)} faces", *(f"{size} px" for size in given.sizes)],
        {name: list(row) for name, *row in zip(names, *columns, strict=True)},
    )


if __name__ == "__main__":
    main()
