"""How many drawn number plates of several countries --find plates covers whole, by their width."""

import argparse
import json
import random
import re
import string
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np
from common import PROGRAM, print_table
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

LATIN = "/usr/share/fonts/truetype/dejavu/DejaVuSans-Bold.ttf"
CHINESE = "/usr/share/fonts/truetype/droid/DroidSansFallbackFull.ttf"
WIDTHS, SIZE = [40, 60, 90, 150, 300], (640, 416)

# The size in millimetres, the two colours, and each text with its rectangle. In a text, # is any
# digit and @ any capital.
Layout = tuple[tuple[int, int], str, str, list[tuple[str, tuple[int, int, int, int]]]]
LAYOUTS: dict[str, Layout] = {
    "Germany": ((520, 110), "white", "black", [("@@ @@ ####", (60, 17, 440, 76))]),
    "Britain": ((520, 111), "gold", "black", [("@@## @@@", (62, 16, 400, 79))]),
    "short": ((520, 110), "white", "black", [("@ @ ##", (130, 17, 280, 76))]),
    "America": (
        (305, 152),
        "white",
        "navy",
        [("Colorado", (85, 10, 135, 24)), ("#@@@###", (18, 48, 270, 68))],
    ),
    "motorcycle": (
        (180, 200),
        "white",
        "black",
        [("@@", (60, 22, 90, 60)), ("@ ###", (14, 115, 152, 60))],
    ),
    "India": (
        (340, 200),
        "gold",
        "black",
        [("@@ ##", (70, 22, 200, 65)), ("@@ ####", (20, 112, 300, 65))],
    ),
    "Japan": (
        (330, 165),
        "white",
        "darkgreen",
        [("品川", (80, 14, 80, 40)), ("###", (172, 14, 80, 40)), ("##-##", (72, 70, 240, 80))],
    ),
    "China": (
        (440, 140),
        "mediumblue",
        "white",
        [("京", (15, 25, 48, 90)), ("@·@####", (72, 25, 352, 90))],
    ),
    "Russia": ((520, 112), "white", "black", [("Е###КХ ##", (25, 18, 470, 76))]),
    "Egypt": ((350, 170), "white", "black", [("٤٧٢٩ ﺱ ﻡ ﻁ", (18, 70, 314, 80))]),
}


def draw_plate(layout: Layout, chance: random.Random) -> NDArray[np.uint8]:
    size, back, ink, texts = layout
    plate = Image.new("RGB", size, back)
    ImageDraw.Draw(plate).rectangle((0, 0, size[0] - 1, size[1] - 1), outline=ink, width=4)
    for pattern, (x, y, width, height) in texts:
        alphabets = {"#": string.digits, "@": string.ascii_uppercase}
        text = "".join(chance.choice(alphabets.get(each, each)) for each in pattern)
        font = ImageFont.truetype(CHINESE if re.match("[一-龥]", text) else LATIN, 100)
        mask = Image.new("L", (1200, 160))
        ImageDraw.Draw(mask).text((10, 0), text, 255, font)
        plate.paste(ink, (x, y), mask.crop(mask.getbbox()).resize((width, height)))
    return np.array(plate)[..., ::-1]


def photograph(
    plate: NDArray[np.uint8], width: int, back: Path, chance: random.Random, path: Path
) -> NDArray[np.bool_]:
    """Turned, sheared, dimmed, blurred and compressed. It returns where the plate is."""
    turn, shear = np.radians(chance.uniform(-15, 15)), chance.uniform(-0.25, 0.25)
    scale, squeeze = width / plate.shape[1], chance.uniform(0.7, 1)
    rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    linear = 4 * scale * rotation @ [[1, shear], [0, 1 / squeeze]]
    centre = 4 * (np.array(SIZE) / 2 + [chance.uniform(-90, 90), chance.uniform(-8, 8)])
    warp = np.column_stack([linear, centre - linear @ plate.shape[1::-1] / 2])
    layers = np.dstack([plate * chance.uniform(0.35, 1), np.ones(plate.shape[:2])]).astype("f")
    large = cv2.warpAffine(layers, warp, (4 * SIZE[0], 4 * SIZE[1]))
    small = cv2.resize(large, SIZE, interpolation=cv2.INTER_AREA)
    picture = cv2.resize(cv2.imread(str(back)), SIZE) * (1 - small[..., 3:]) + small[..., :3]
    picture = cv2.GaussianBlur(picture, (0, 0), chance.uniform(0.3, 0.9))
    cv2.imwrite(str(path), picture.astype("u1"), [cv2.IMWRITE_JPEG_QUALITY, 70])
    is_plate: NDArray[np.bool_] = small[..., 3] > 0.5
    return is_plate


def covered_share(hits: Path, is_plate: NDArray[np.bool_]) -> float:
    covered = np.zeros_like(is_plate)
    for hit in map(json.loads, hits.read_text().splitlines()):
        x, y, w, h = (hit[key] for key in "xywh")
        covered[max(y, 0) : y + h, max(x, 0) : x + w] = True
    return float(covered[is_plate].mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backgrounds", type=Path, nargs="+", help="photos without text")
    parser.add_argument("--program", type=Path, default=PROGRAM)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=10, help="for each layout and width")
    given = parser.parse_args()
    chance = random.Random(given.seed)
    with tempfile.TemporaryDirectory() as name:
        folder, truth = Path(name), {}
        for country, layout in LAYOUTS.items():
            for width in WIDTHS:
                for index in range(given.count):
                    stem, back = f"{country}-{width}-{index}", chance.choice(given.backgrounds)
                    plate = draw_plate(layout, chance)
                    truth[stem] = photograph(plate, width, back, chance, folder / f"{stem}.jpg")
        models = ["--models", given.models] if given.models else []
        search = ["--find", "plates", "--hits", str(folder / "{name}.jsonl")]
        subprocess.run([given.program, folder, *search, *models], check=True, capture_output=True)
        whole = {
            stem: covered_share(folder / f"{stem}.jsonl", truth[stem]) >= 0.95 for stem in truth
        }
    rows: dict[str, list[float | None]] = {
        country or "all": [
            100
            * float(np.mean([ok for stem, ok in whole.items() if f"{country}-{width}-" in stem]))
            for width in WIDTHS
        ]
        for country in [*LAYOUTS, ""]
    }
    print_table(["covered, %", *(f"{width} px" for width in WIDTHS)], rows)


if __name__ == "__main__":
    main()
