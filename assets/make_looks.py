"""Writes the colour tables of the looks. Usage: make_looks.py assets/looks"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Colours = NDArray[np.float64]  # a row of red, green and blue for each point
LUMA = np.array([0.2126, 0.7152, 0.0722])


def s_curve(values: Colours, strength: float) -> Colours:
    return values + strength * (values * values * (3 - 2 * values) - values)


def warm(colours: Colours) -> Colours:
    tinted = s_curve(colours ** np.array([0.8, 0.93, 1.14]), 0.25)
    return np.asarray(tinted * np.array([1, 0.99, 0.94]))


def cinema(colours: Colours) -> Colours:
    """Reds and the light tones go toward orange, and the rest toward teal."""
    luma = (colours @ LUMA)[:, None]
    warmth = np.clip(2.5 * (colours[:, :1] - colours[:, 2:]) + 1.3 * (luma - 0.62), -0.8, 0.6)
    tint = warmth * 4 * luma * (1 - luma) * np.array([0.13, -0.015, -0.11])
    graded = np.clip(luma + 0.85 * (colours - luma) + tint, 0, 1)
    return 0.02 + 0.96 * s_curve(graded, 0.45)


def gradient(*stops: str) -> Callable[[Colours], Colours]:
    """For a gray picture: colours at even distances from black to white."""
    points = np.array([list(bytes.fromhex(stop)) for stop in stops]) / 255
    places = np.linspace(0, 1, len(stops))
    return lambda grays: np.stack(
        [np.interp(grays[:, 0], places, channel) for channel in points.T], 1
    )


def write(path: Path, dimensions: int, size: int, grade: Callable[[Colours], Colours]) -> None:
    levels = np.linspace(0, 1, size)
    # In a 3D table, red changes fastest.
    axes = np.meshgrid(levels, levels, levels, indexing="ij") if dimensions == 3 else [levels] * 3
    colours = np.stack([axis.ravel() for axis in reversed(axes)], 1)
    header = f'TITLE "{path.stem}"\nLUT_{dimensions}D_SIZE {size}'
    np.savetxt(path, grade(colours), "%.3f", header=header, comments="")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    write(folder / "warm.cube", 1, 33, warm)
    write(folder / "cinema.cube", 3, 9, cinema)
    write(folder / "sepia.cube", 1, 17, gradient("1c120c", "54391f", "9a7448", "d6b98a", "fbf1dc"))
    write(folder / "neon.cube", 1, 17, gradient("08031a", "4a12a8", "f02ac8", "38e0ff", "f0ffff"))
    heat = gradient("05021e", "3a0c8c", "b01e82", "f2641e", "fcc828", "ffffe6")
    write(folder / "thermal.cube", 1, 21, heat)
