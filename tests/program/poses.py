"""Flat things laid into pictures at known corners."""

import numpy as np
from tools import texture


def card(width=96, height=64, seed=1):
    """Overlapping rectangles: edges and corners of many sizes."""
    chance = np.random.default_rng(seed)
    picture = np.full((height, width), 200)
    for size in np.linspace(0.5, 0.08, 45):
        x, y = chance.integers(-4, width), chance.integers(-4, height)
        w, h = (size * height * chance.uniform(0.6, 1.6, 2)).astype(int) + 2
        picture[max(y, 0) : y + h, max(x, 0) : x + w] = chance.integers(10, 246)
    return picture


def ground(width=320, height=240):
    return texture(width, height, 2, 16) // 4 + 96


def corners_at(picture, centre, angle=0, scale=1, tilt=0):
    """Clockwise by `angle`, after turning by `tilt` about its upright axis; in degrees."""
    height, width = picture.shape[:2]
    x, y = np.array([[-1, 1, 1, -1], [-1, -1, 1, 1]]) * [[width / 2], [height / 2]]
    nearness = 1 / (1 + x * np.sin(np.radians(tilt)) / (3 * width))
    points = (
        (x * np.cos(np.radians(tilt)) + 1j * y) * nearness * scale * np.exp(1j * np.radians(angle))
    )
    return np.c_[points.real, points.imag] + centre


def inward(corners, shape, fine=1):
    """For each sample of a picture of that shape, where it is in the thing, from 0 to 1."""
    square = [(0, 0), (1, 0), (1, 1), (0, 1)]
    rows = [
        row
        for (x, y), (u, v) in zip(corners, square, strict=True)
        for row in ([x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y])
    ]
    warp = np.append(np.linalg.solve(rows, np.ravel(square)), 1).reshape(3, 3)
    y, x = (np.indices((shape[0] * fine, shape[1] * fine)) + 0.5) / fine
    u, v, depth = np.tensordot(warp, [x, y, np.ones_like(x)], 1)
    u, v = u / depth, v / depth
    return u, v, (u >= 0) & (u < 1) & (v >= 0) & (v < 1)


def covered(corners, shape):
    return inward(corners, shape)[2]


def lay(scene, picture, corners, fine=3):
    u, v, inside = inward(corners, scene.shape, fine)
    large = np.kron(scene, np.ones((fine, fine)))
    height, width = picture.shape
    large[inside] = picture[(v[inside] * height).astype(int), (u[inside] * width).astype(int)]
    return large.reshape(len(scene), fine, -1, fine).mean(axis=(1, 3)).round().astype(int)


def distance(hit, corners):
    return np.linalg.norm(hit["corners"] - corners, axis=1).max()
