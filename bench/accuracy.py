"""Lays seeded logos and words over footage at known places and sizes, and counts what is found.

An instance is covered if one box holds nine tenths of it. A found box is false if it overlaps no
instance by an IoU of 0.3. The slow peers see only some of the frames. Needs NumPy, OpenCV, Pillow.
"""

import argparse
import json
import math
import random
import re
import string
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from common import PROGRAM, ffmpeg, print_table
from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT, FRAMES, SHOT = 1280, 720, 100, 10
OVERSAMPLING = 4  # instances come from a sharp original, not from the template
FONT = "/usr/share/fonts/opentype/inter/Inter-SemiBold.otf"
Rect = tuple[int, int, int, int]
# For each frame looked at: its boxes, and whether each counts as found.
Boxes = dict[int, list[tuple[Rect, bool]]]


@dataclass
class Case:
    clip: Path
    template: Path
    truth: list[list[Rect]]


def colour(chance: random.Random, low: int, high: int) -> tuple[int, ...]:
    return tuple(chance.randint(low, high) for _ in range(3))


def draw_logo(chance: random.Random, transparent: bool) -> Image.Image:
    side = chance.randint(56, 80) * OVERSAMPLING
    image = Image.new("RGBA", (side, side), colour(chance, 0, 255))
    draw = ImageDraw.Draw(image)
    for shape in range(24):
        x, y, r = chance.uniform(0, side), chance.uniform(0, side), chance.uniform(0.06, 0.2) * side
        fill = colour(chance, 0, 110) if shape % 2 else colour(chance, 145, 255)
        draw.regular_polygon((x, y, r), chance.randint(3, 8), chance.randint(0, 90), fill=fill)
    if transparent:
        outline = Image.new("L", image.size)
        ImageDraw.Draw(outline).regular_polygon((side / 2, side / 2, side / 2), 7, fill=255)
        image.putalpha(outline)
    return image


def draw_word(chance: random.Random, transparent: bool, font_path: str) -> Image.Image:
    word = "".join(chance.choices(string.ascii_lowercase, k=chance.randint(7, 10))).title()
    font = ImageFont.truetype(font_path, 26 * OVERSAMPLING)
    size = (round(font.getlength(word) / OVERSAMPLING + 8) * OVERSAMPLING, 36 * OVERSAMPLING)
    dark, light = colour(chance, 0, 70), colour(chance, 190, 255)
    image = Image.new("RGBA", size, (*dark, 0 if transparent else 255))
    centre, stroke = (size[0] / 2, size[1] / 2), 2 * OVERSAMPLING
    ImageDraw.Draw(image).text(
        centre, word, light, font, "mm", stroke_width=stroke, stroke_fill=dark
    )
    return image


def draw_small_text(chance: random.Random, font_path: str) -> Image.Image:
    """As on a screen: 13 px on a plain ground, and so 7 px at the smallest."""
    words = [
        "".join(chance.choices(string.ascii_lowercase, k=chance.randint(4, 7))) for _ in range(3)
    ]
    text, font = (
        f"{words[0]}.{words[1]}@{words[2]}.org",
        ImageFont.truetype(font_path, 13 * OVERSAMPLING),
    )
    size = (round(font.getlength(text) / OVERSAMPLING + 4) * OVERSAMPLING, 18 * OVERSAMPLING)
    image = Image.new("RGBA", size, colour(chance, 215, 255))
    ImageDraw.Draw(image).text((size[0] / 2, size[1] / 2), text, colour(chance, 0, 70), font, "mm")
    return image


def draw_thin_lines(chance: random.Random) -> Image.Image:
    side = chance.randint(56, 80) * OVERSAMPLING
    image = Image.new("RGBA", (side, side), colour(chance, 200, 255))
    points = [(chance.uniform(0, side), chance.uniform(0, side)) for _ in range(14)]
    ImageDraw.Draw(image).line(points, colour(chance, 0, 60), OVERSAMPLING)
    return image


def scaled(original: Image.Image, scale: float) -> Image.Image:
    width, height = (round(side * scale / OVERSAMPLING) for side in original.size)
    return original.resize((width, height), Image.Resampling.LANCZOS)


def in_another_look(instance: Image.Image, shot: int) -> Image.Image:
    """In turns: as it is, in negative, at 40% opacity, and with one half in negative."""
    pixels = np.array(instance)
    negative_columns = {1: instance.width, 3: instance.width // 2}.get(shot % 4, 0)
    pixels[:, :negative_columns, :3] ^= 255
    pixels[..., 3] = pixels[..., 3] * (0.4 if shot % 4 == 2 else 1)
    return Image.fromarray(pixels)


def make_case(folder: Path, seed: int, footage: Path, font: str, kind: str) -> Case:
    chance = random.Random(seed)
    transparent = seed // 2 % 2 == 1
    if kind == "fine":
        original = draw_small_text(chance, font) if seed % 2 else draw_thin_lines(chance)
    elif seed % 2:
        original = draw_word(chance, transparent, font)
    else:
        original = draw_logo(chance, transparent)
    case = Case(folder / f"{seed}.mp4", folder / f"{seed}.png", [])
    scaled(original, 1).save(case.template)
    raw = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{WIDTH}x{HEIGHT}"]
    data = ffmpeg("-stream_loop", -1, "-i", footage, "-frames:v", FRAMES, *raw, "-")
    frames = [Image.fromarray(f) for f in np.frombuffer(data, "u1").reshape(-1, HEIGHT, WIDTH, 3)]
    case.truth = [[] for _ in frames]
    # Each shot has one drifting instance in each half of the picture.
    for first, half in ((f, h) for f in range(0, FRAMES, SHOT) for h in range(2)):
        instance = scaled(original, math.exp(chance.uniform(math.log(0.5), math.log(2))))
        if kind == "looks":
            instance = in_another_look(instance, first // SHOT + half)
        x = half * WIDTH // 2 + chance.randint(30, WIDTH // 2 - instance.width - 30)
        y = chance.randint(30, HEIGHT - instance.height - 30)
        speed = chance.randint(-3, 3), chance.randint(-3, 3)
        for step in range(SHOT):
            place = (x + speed[0] * step, y + speed[1] * step)
            frames[first + step].paste(instance, place, instance)
            case.truth[first + step].append((*place, *instance.size))
    encoding = ["-pix_fmt", "yuv420p", "-crf", 28, case.clip]
    ffmpeg(*raw, "-r", 30, "-i", "-", *encoding, data=b"".join(f.tobytes() for f in frames))
    return case


def lumafuse(program: Path, case: Case, *more: str) -> Boxes:
    options = [*more, "--scales", "0.5:2", "--all-boxes", "--hits", "-"]
    command = [str(program), str(case.clip), "-t", str(case.template), *options]
    boxes: Boxes = {frame: [] for frame in range(FRAMES)}
    for line in subprocess.check_output(command, stderr=subprocess.DEVNULL).splitlines():
        box = json.loads(line)
        boxes[box["frame"]].append(
            ((box["x"], box["y"], box["w"], box["h"]), box["state"] == "found")
        )
    return boxes


def opencv(case: Case) -> Boxes:
    """The usual script: steps of 10%, a limit of 0.8, the alpha as a mask, and NMS."""
    data = ffmpeg("-i", case.clip, "-f", "rawvideo", "-pix_fmt", "gray", "-")
    frames = np.frombuffer(data, "u1").reshape(-1, HEIGHT, WIDTH)
    image = cv2.imread(str(case.template), cv2.IMREAD_UNCHANGED)
    boxes: Boxes = {}
    for index in range(SHOT // 2, FRAMES, SHOT):
        rects, scores = [], []
        for power in range(-7, 8):
            method = cv2.INTER_AREA if power < 0 else cv2.INTER_LINEAR
            sized = cv2.resize(image, None, fx=1.1**power, fy=1.1**power, interpolation=method)
            mask = (sized[..., 3] >= 128).astype("u1")
            gray = cv2.cvtColor(sized, cv2.COLOR_BGRA2GRAY)
            result = cv2.matchTemplate(
                frames[index], gray, cv2.TM_CCOEFF_NORMED, mask=None if mask.all() else mask
            )
            result = np.nan_to_num(result, nan=0, posinf=0, neginf=0)
            for y, x in np.argwhere((result >= 0.8) & (result == cv2.dilate(result, None)))[:256]:
                rects.append((int(x), int(y), gray.shape[1], gray.shape[0]))
                scores.append(float(result[y, x]))
        boxes[index] = [(rects[i], True) for i in cv2.dnn.NMSBoxes(rects, scores, 0.8, 0.3)]
    return boxes


def find_rect(case: Case) -> Boxes:
    """It knows one size and one instance. Its threshold of 0.2 is a correlation of 0.8."""
    gray = case.template.with_suffix(".pgm")
    image = Image.open(case.template)
    image.convert("L").save(gray)
    limits = f"xmax={WIDTH - image.width}:ymax={HEIGHT - image.height}"
    filters = f"select='eq(mod(n,{SHOT}),{SHOT // 2})',find_rect={gray}:threshold=0.2:{limits}"
    printed = ffmpeg("-i", case.clip, "-vf", f"{filters},metadata=print:file=-", "-f", "null", "-")
    boxes: Boxes = {index: [] for index in range(SHOT // 2, FRAMES, SHOT)}
    for entry in printed.decode().split("frame:")[1:]:
        x, y = (int(re.findall(rf"rect\.{key}=(\d+)", entry)[0]) for key in "xy")
        boxes[int(entry.split()[0]) * SHOT + SHOT // 2].append(((x, y, *image.size), True))
    return boxes


def shared(a: Rect, b: Rect) -> int:
    width = min(a[0] + a[2], b[0] + b[2]) - max(a[0], b[0])
    return max(width, 0) * max(min(a[1] + a[3], b[1] + b[3]) - max(a[1], b[1]), 0)


def covers(box: Rect, instance: Rect) -> bool:
    return shared(instance, box) >= 0.9 * instance[2] * instance[3]


def overlaps(a: Rect, b: Rect) -> bool:
    return shared(a, b) > 0.3 * (a[2] * a[3] + b[2] * b[3] - shared(a, b))


def judge(cases: list[Case], results: list[Boxes], only_found: bool) -> list[float | None]:
    """A box that counts as cover also counts as false where it is on nothing."""
    frames = instances = covered = false = 0
    for case, result in zip(cases, results, strict=True):
        for index, reported in result.items():
            truth = case.truth[index]
            boxes = [box for box, found in reported if found or not only_found]
            frames += 1
            instances += len(truth)
            covered += sum(any(covers(box, t) for box in boxes) for t in truth)
            false += sum(not any(overlaps(t, box) for t in truth) for box in boxes)
    return [
        frames,
        instances,
        instances - covered,
        100 * covered / instances,
        1000 * false / frames,
    ]


def found_instances(cases: list[Case], results: list[Boxes]) -> set[tuple[Path, int, Rect]]:
    return {
        (case.clip, index, instance)
        for case, result in zip(cases, results, strict=True)
        for index, reported in result.items()
        for instance in case.truth[index]
        if any(found and covers(box, instance) for box, found in reported)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path, help="real footage")
    parser.add_argument("--program", type=Path, default=PROGRAM)
    parser.add_argument("--font", default=FONT)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--templates", type=int, default=24, help=f"each gets {FRAMES} frames")
    kinds = {"fine": "small text and thin lines instead", "looks": "negative and translucent too"}
    for kind, text in kinds.items():
        parser.add_argument(f"--{kind}", dest="kind", action="store_const", const=kind, help=text)
    parser.add_argument("--no-peers", action="store_true")
    given = parser.parse_args()
    tools: dict[str, Callable[[Case], Boxes]] = {
        "lumafuse": lambda case: lumafuse(given.program, case),
        "lumafuse, fast": lambda case: lumafuse(given.program, case, "--search", "fast"),
        "lumafuse, shape": lambda case: lumafuse(given.program, case, "--method", "shape"),
    }
    if not given.no_peers:
        tools |= {f"OpenCV {cv2.__version__} script": opencv, "FFmpeg find_rect": find_rect}
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:

        def make(seed: int) -> Case:
            clip = given.clips[seed // 4 % len(given.clips)]
            return make_case(Path(folder), seed, clip, given.font, given.kind)

        cases = list(pool.map(make, range(given.seed, given.seed + given.templates)))
        results = {name: list(pool.map(tool, cases)) for name, tool in tools.items()}
    rows = {"lumafuse, with kept, held and lead boxes": judge(cases, results["lumafuse"], False)}
    rows |= {name: judge(cases, boxes, True) for name, boxes in results.items()}
    print_table(
        ["tool", "frames", "instances", "missed", "covered, %", "false in 1,000 frames"], rows, 5
    )
    exact, fast = (found_instances(cases, results[name]) for name in ("lumafuse", "lumafuse, fast"))
    print(f"The fast search finds {len(exact & fast)} of the exact one's {len(exact)} instances.")


if __name__ == "__main__":
    main()
