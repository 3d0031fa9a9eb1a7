"""Takes watermarks off footage, and compares with the clean frames, beside FFmpeg's two filters.

lumafuse has to find each mark; FFmpeg is told its place and its outline. Needs NumPy and Pillow.
"""

import argparse
import math
import random
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from accuracy import FONT, draw_word, scaled
from common import PROGRAM, ffmpeg, print_table
from PIL import Image, ImageFilter

WIDTH, HEIGHT, FRAMES, MARGIN = 640, 360, 100, 4
Place = tuple[int, int]


def luma(path: Path, filters: str = "null") -> Any:  # noqa: ANN401
    graph = f"scale={WIDTH}:{HEIGHT},format=yuv420p,{filters},extractplanes=y"
    data = ffmpeg("-i", path, "-vf", graph, "-frames:v", FRAMES, "-f", "rawvideo", "-")
    return np.frombuffer(data, "u1").reshape(-1, HEIGHT, WIDTH).astype(float)


def squared_errors(
    program: Path, folder: Path, clean: Path, marked: Path, template: Path, place: Place
) -> dict[str, float]:
    """Within the mark's bounds and a margin."""
    image, (x, y) = Image.open(template), place
    erased = folder / "erased.y4m"
    command = [
        program,
        marked,
        "-t",
        template,
        "--method",
        "shape",
        "-f",
        "erase",
        "-y",
        "-o",
        erased,
    ]
    subprocess.run([str(word) for word in command], check=True, stderr=subprocess.DEVNULL)
    outline = Image.new("L", (WIDTH, HEIGHT))
    outline.paste(image.getchannel("A").point(lambda alpha: 255 * (alpha >= 16)), place)
    results = {
        "untouched": luma(marked),
        "lumafuse": luma(erased),
        "delogo": luma(marked, f"delogo={x}:{y}:{image.width}:{image.height}"),
    }
    for growth in range(3):
        outline.save(folder / "outline.png")
        name = f"removelogo, outline grown by {growth}"
        results[name] = luma(marked, f"removelogo={folder / 'outline.png'}")
        outline = outline.filter(ImageFilter.MaxFilter(3))
    area = np.s_[:, y - MARGIN : y + image.height + MARGIN, x - MARGIN : x + image.width + MARGIN]
    truth = luma(clean)[area]
    return {name: ((frames[area] - truth) ** 2).mean() for name, frames in results.items()}


def mark(folder: Path, seed: int, clean: Path) -> tuple[Path, Path, Place]:
    """A white word, from 40% opaque to solid."""
    chance = random.Random(seed)
    word = scaled(draw_word(chance, True, FONT), chance.uniform(0.8, 1.5))
    image = Image.new("RGBA", word.size, "white")
    image.putalpha(word.getchannel("A"))
    marked, template = folder / "marked.mp4", folder / "mark.png"
    image.save(template)
    x, y = (
        chance.randrange(8, WIDTH - word.width - 8, 2),
        chance.randrange(8, HEIGHT - word.height - 8, 2),
    )
    graph = f"[0]scale={WIDTH}:{HEIGHT}[a];[1]colorchannelmixer=aa={chance.uniform(0.4, 1)}[b];"
    graph += f"[a][b]overlay={x}:{y}"
    ffmpeg(
        "-i", clean, "-i", template, "-filter_complex", graph, "-frames:v", FRAMES, "-an", marked
    )
    return marked, template, (x, y)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path, help="clean footage")
    parser.add_argument(
        "--marked", nargs=3, metavar=("CLIP", "TEMPLATE", "X,Y"), help="the first clip, with a mark"
    )
    parser.add_argument("--program", type=Path, default=PROGRAM)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--templates", type=int, default=12)
    given = parser.parse_args()
    sets: dict[str, list[dict[str, float]]] = {"seeded words": []}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for seed in range(given.seed, given.seed + given.templates):
            clean = given.clips[seed % len(given.clips)]
            sets["seeded words"].append(
                squared_errors(given.program, folder, clean, *mark(folder, seed, clean))
            )
        if given.marked:
            marked, template, place = given.marked
            x, y = map(int, place.split(","))
            sets[Path(marked).name] = [
                squared_errors(
                    given.program, folder, given.clips[0], Path(marked), Path(template), (x, y)
                )
            ]
    rows: dict[str, list[float | None]] = {
        tool: [
            float(np.mean([10 * math.log10(255**2 / case[tool]) for case in cases]))
            for cases in sets.values()
        ]
        for tool in sets["seeded words"][0]
    }
    print_table(["PSNR of luma, dB", *sets], rows)


if __name__ == "__main__":
    main()
