"""Draws demo.mp4 and its template, rocket.png. Needs Pillow, NumPy and the ffmpeg command."""

import math
import random
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

WIDTH, HEIGHT, FPS, FRAMES = 1280, 720, 30, 240
CARD, TEMPLATE, OVERSAMPLING = 88, 72, 8
Colour = tuple[int, int, int]
Icon = Callable[[ImageDraw.ImageDraw], None]


def points(*values: float) -> list[float]:
    """From hundredths of a card to its oversampled pixels."""
    return [value * CARD * OVERSAMPLING / 100 for value in values]


def rocket(draw: ImageDraw.ImageDraw) -> None:
    draw.polygon(points(43, 70, 57, 70, 50, 90), fill=(255, 190, 60))
    draw.polygon(points(50, 40, 25, 74, 50, 64, 75, 74), fill=(255, 92, 92))
    draw.ellipse(points(37, 12, 63, 76), fill=(245, 247, 255))
    draw.ellipse(points(43, 31, 57, 45), fill=(30, 90, 190))
    for x, y in ((22, 24), (78, 32), (72, 17), (18, 48)):
        draw.ellipse(points(x - 2, y - 2, x + 2, y + 2), fill=(255, 240, 190))


def planet(draw: ImageDraw.ImageDraw) -> None:
    draw.ellipse(points(28, 28, 72, 72), fill=(255, 200, 120))
    draw.arc(points(12, 40, 88, 62), -35, 215, fill=(255, 255, 255), width=4 * OVERSAMPLING)


def moon(draw: ImageDraw.ImageDraw) -> None:
    draw.ellipse(points(22, 22, 78, 78), fill=(255, 244, 200))
    draw.ellipse(points(38, 16, 86, 64), fill=(20, 120, 130))


def star(draw: ImageDraw.ImageDraw) -> None:
    corners: list[float] = []
    for corner in range(10):
        radius, angle = (14 if corner % 2 else 34), corner * math.pi / 5
        corners += [50 + radius * math.sin(angle), 52 - radius * math.cos(angle)]
    draw.polygon(points(*corners), fill=(60, 30, 90))


def card(icon: Icon, colour: Colour) -> Image.Image:
    image = Image.new("RGBA", (CARD * OVERSAMPLING,) * 2, (*colour, 0))
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle(points(0, 0, 100, 100), 16 * OVERSAMPLING, fill=colour)
    icon(draw)
    return image.resize((CARD, CARD), Image.Resampling.LANCZOS)


def landscape() -> Image.Image:
    size = (2 * WIDTH, 2 * HEIGHT)
    stops = [(14, 16, 54), (72, 42, 122), (226, 96, 128), (255, 200, 130)]
    rows = np.linspace(0, 1, size[1])
    sky = np.stack([np.interp(rows, [0, 0.3, 0.55, 0.72], c) for c in zip(*stops, strict=True)], 1)
    image = Image.fromarray(np.repeat(sky[:, None], size[0], 1).astype(np.uint8))
    glow = Image.new("L", size)
    ImageDraw.Draw(glow).ellipse((1420, 560, 2020, 1160), fill=170)
    image.paste((255, 226, 170), mask=glow.filter(ImageFilter.GaussianBlur(120)))
    draw = ImageDraw.Draw(image)
    draw.ellipse((1590, 730, 1850, 990), fill=(255, 244, 214))
    chance = random.Random(7)
    for _ in range(170):
        x, y, r = chance.uniform(0, size[0]), chance.uniform(0, 560), chance.uniform(1, 3)
        draw.ellipse((x - r, y - r, x + r, y + r), fill=(226, 220, 255))
    for layer, colour in enumerate([(176, 84, 132), (116, 56, 122), (62, 38, 98), (26, 22, 60)]):
        x_values = np.arange(0, size[0] + 8, 8)
        ridge = np.full(len(x_values), 960.0 + 115 * layer)
        for octave in range(6):
            phase = chance.uniform(0, 7)
            ridge -= 110 / 1.9**octave * (0.6 - abs(np.sin(x_values / 520 * 2**octave + phase)))
        outline = list(zip(x_values.tolist(), ridge.tolist(), strict=True))
        draw.polygon([*outline, size, (0, size[1])], fill=colour)
    return image.resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS)


def main() -> None:
    folder = Path(__file__).parent
    target = card(rocket, (24, 40, 104))
    margin = (CARD - TEMPLATE) // 2
    target.crop((margin, margin, CARD - margin, CARD - margin)).convert("RGB").save(
        folder / "rocket.png"
    )
    # Each card with the centre and the radii of its orbit, and the turns that it makes in x and y.
    movers = [
        (card(planet, (150, 60, 150)), (760, 190), (250, 70), (1, 1)),
        (card(moon, (20, 120, 130)), (960, 420), (150, 130), (-1, 1)),
        (card(star, (255, 196, 80)), (620, 500), (150, 70), (1, -2)),
        (target, (810, 310), (330, 190), (1, 2)),
    ]
    command = (
        f"ffmpeg -v error -y -f rawvideo -pix_fmt rgb24 -s {WIDTH}x{HEIGHT} -r {FPS} -i - "
        "-vf scale=out_color_matrix=bt709,format=yuv420p -colorspace bt709 -color_primaries bt709 "
        "-color_trc bt709 -color_range tv -preset veryslow -crf 20 -g 60 -movflags +faststart"
    )
    background = landscape()
    with subprocess.Popen(
        [*command.split(), folder / "demo.mp4"], stdin=subprocess.PIPE
    ) as encoder:
        assert encoder.stdin
        for index in range(FRAMES):
            frame, angle = background.copy(), 2 * math.pi * index / FRAMES
            for order, (image, centre, radii, turns) in enumerate(movers):
                x = centre[0] + radii[0] * math.cos(turns[0] * angle + 2 * order)
                y = centre[1] + radii[1] * math.sin(turns[1] * angle + 2 * order)
                frame.paste(image, (round(x) - CARD // 2, round(y) - CARD // 2), image)
            encoder.stdin.write(frame.tobytes())


if __name__ == "__main__":
    main()
