"""Seeded clips of a flat thing over real footage, with its exact corners in each frame."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from common import ffmpeg

Array = Any
Size = tuple[int, int]
OVERSAMPLING = 2  # instances come from a sharper original than the template
LEAST_DETAIL = 12  # the deviation of a template's levels


@dataclass
class Clip:
    path: Path
    template: Path
    truth: list[list[Array]]  # for each frame, the corners of each instance that can be seen


def read_frames(path: Path, size: Size, count: int) -> Array:
    raw = ["-f", "rawvideo", "-pix_fmt", "bgr24", "-s", f"{size[0]}x{size[1]}"]
    data = ffmpeg("-stream_loop", -1, "-i", path, "-frames:v", count, *raw, "-")
    return np.frombuffer(data, "u1").reshape(-1, size[1], size[0], 3).copy()


def write_frames(path: Path, frames: Array, crf: int) -> None:
    raw = ["-f", "rawvideo", "-pix_fmt", "bgr24", "-s", f"{frames.shape[2]}x{frames.shape[1]}"]
    encoding = ["-pix_fmt", "yuv420p", "-preset", "veryfast", "-crf", crf]
    ffmpeg(*raw, "-r", 30, "-i", "-", *encoding, path, data=frames.tobytes())


def cut_original(chance: random.Random, pictures: list[Path], size: Size) -> Array:
    """A part of one of the pictures with some detail in each quarter."""
    width, height = (side * OVERSAMPLING for side in size)
    while True:
        picture = cv2.imread(str(chance.choice(pictures)))
        zoom = max(width / picture.shape[1], height / picture.shape[0]) * chance.uniform(1.05, 2)
        picture = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        x, y = chance.randint(0, picture.shape[1] - width), chance.randint(0, len(picture) - height)
        part = picture[y : y + height, x : x + width]
        quarters = cv2.cvtColor(part, cv2.COLOR_BGR2GRAY).reshape(2, height // 2, 2, width // 2)
        if quarters.std(axis=(1, 3)).min() >= LEAST_DETAIL:
            return part


def corners_of(size: Size) -> Array:
    return np.array([[0, 0], [size[0], 0], size, [0, size[1]]], float)


def project(size: Size, centre: Array, scale: float, roll: float, tilt: Array) -> Array:
    """`tilt` is an axis in the thing's plane, as long as the angle about it in radians."""
    flat = np.c_[corners_of(size) - np.array(size) / 2, np.zeros(4)]
    turned = (
        flat @ (cv2.Rodrigues(np.array([0, 0, roll]))[0] @ cv2.Rodrigues(np.r_[tilt, 0.0])[0]).T
    )
    distance = 3 * max(size)
    return centre + scale * turned[:, :2] * distance / (distance + turned[:, 2:])


def render(original: Array, corners: Array, size: Size) -> Array:
    """Premultiplied colours and the opacity, as floats."""
    layer = np.zeros((size[1], size[0], 4), "f4")
    low = np.maximum(np.floor(corners.min(axis=0)).astype(int) - 1, 0)
    high = np.minimum(np.ceil(corners.max(axis=0)).astype(int) + 1, size)
    if (high > low).all():
        fine = 2 * OVERSAMPLING
        warp = cv2.getPerspectiveTransform(
            (corners_of(original.shape[1::-1]) - 0.5).astype("f4"),
            ((corners - low) * fine - 0.5).astype("f4"),
        )
        large = cv2.warpPerspective(
            cv2.cvtColor(original, cv2.COLOR_BGR2BGRA), warp, (high - low) * fine
        )
        layer[low[1] : high[1], low[0] : high[0]] = cv2.resize(
            large, high - low, interpolation=cv2.INTER_AREA
        )
    return layer


def lay(frame: Array, layer: Array, light: Array = 1.0) -> None:
    frame[:] = np.clip(frame * (1 - layer[..., 3:] / 255) + layer[..., :3] * light + 0.5, 0, 255)


@dataclass
class Maker:
    folder: Path
    pictures: list[Path]
    footage: list[Path]

    def begin(self, name: str, seed: int, size: Size) -> tuple[Clip, Array]:
        clip = Clip(self.folder / f"{name}{seed}.mp4", self.folder / f"{name}{seed}.png", [])
        original = cut_original(random.Random(seed), self.pictures, size)
        cv2.imwrite(str(clip.template), cv2.resize(original, size, interpolation=cv2.INTER_AREA))
        return clip, original

    def background(self, seed: int, size: Size, count: int) -> Array:
        return read_frames(self.footage[seed % len(self.footage)], size, count)

    def turned(self, seed: int, size: Size, count: int, crf: int) -> Clip:
        """A square of 128 px at any angle, once in each half of the picture."""
        chance = random.Random(seed)
        clip, original = self.begin(f"turned{crf}_{size[0]}_", seed, (128, 128))
        frames = self.background(seed, size, count)
        for frame in frames:
            clip.truth.append([])
            for half in range(2):
                left = half * size[0] // 2
                centre = np.array(
                    [chance.uniform(92, size[0] / 2 - 92), chance.uniform(92, size[1] - 92)]
                )
                corners = project(
                    (128, 128),
                    centre + (left, 0),
                    1,
                    chance.uniform(-math.pi, math.pi),
                    np.zeros(2),
                )
                x, y = (corners.mean(axis=0) - 92).astype(int)
                lay(frame[y : y + 184, x : x + 184], render(original, corners - (x, y), (184, 184)))
                clip.truth[-1].append(corners)
        write_frames(clip.path, frames, crf)
        return clip

    def pictures_from_any_side(self, seed: int, size: Size, count: int) -> Clip:
        """Each frame has a pose of its own, up to 60 degrees off, and every sixth has none."""
        chance = random.Random(seed)
        shape = chance.randrange(120, 260, 2), chance.randrange(80, 200, 2)
        clip, original = self.begin("sides", seed, shape)
        frames = self.background(seed, size, count)
        for index, frame in enumerate(frames):
            axis = chance.uniform(0, 2 * math.pi)
            tilt = math.radians(chance.uniform(0, 60)) * np.array([math.cos(axis), math.sin(axis)])
            centre = np.array([chance.uniform(0.35, 0.65) * side for side in size])
            scale, roll = math.exp(chance.uniform(-0.7, 0.4)), chance.uniform(-math.pi, math.pi)
            corners = project(shape, centre, scale, roll, tilt)
            clip.truth.append([corners] if index % 6 else [])
            if index % 6:
                lay(frame, render(original, corners, size), chance.uniform(0.6, 1.1))
        write_frames(clip.path, frames, 20)
        return clip

    def hand_held(self, seed: int, size: Size, count: int) -> Clip:
        """It sways, blurs, passes through light and behind a bar, and leaves and returns."""
        chance = random.Random(seed)
        shape = chance.randrange(120, 260, 2), chance.randrange(60, 180, 2)
        clip, original = self.begin("held", seed, shape)

        def wave(amplitude: float, period: float) -> Callable[[float], float]:
            phase, speed = chance.uniform(0, 7), 2 * math.pi / period * chance.uniform(0.8, 1.25)
            return lambda time: amplitude * math.sin(phase + speed * time)

        across, down, shake = wave(0.6 * size[0], 150), wave(0.2 * size[1], 70), wave(25, 16)
        zoom, roll, yaw, pitch = wave(0.4, 110), wave(0.7, 90), wave(0.85, 60), wave(0.6, 80)
        light, shadow, bar = wave(0.3, 40), wave(0.5, 50), wave(1.2, 45)

        def corners_at(time: float) -> Array:
            centre = np.array([size[0] / 2 + across(time) + shake(time), size[1] / 2 + down(time)])
            return project(
                shape,
                centre,
                math.exp(zoom(time) - 0.1),
                roll(time),
                np.array([pitch(time), yaw(time)]),
            )

        frames = self.background(seed, size, count)
        ramp = np.linspace(-1, 1, size[1], dtype="f4")[:, None, None]
        for index, frame in enumerate(frames):
            corners, behind = corners_at(index), frame[::-1].copy()
            # The shutter is open for half of each frame.
            exposure = sum(
                render(original, corners_at(index + part), size)
                for part in np.linspace(-0.22, 0.22, 7)
            )
            lay(frame, exposure / 7, 0.8 + light(index) + shadow(index) * ramp * 0.6)
            low, high = corners.min(axis=0), corners.max(axis=0)
            left = max(int(low[0] + (high[0] - low[0]) * (0.3 + bar(index))), 0)
            covered = slice(left, left + int(0.35 * (high[0] - low[0])))
            frame[:, covered] = behind[:, covered]
            clip.truth.append([corners])
        write_frames(clip.path, frames, 23)
        return clip
