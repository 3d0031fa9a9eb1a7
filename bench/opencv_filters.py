"""OpenCV's ways to do each filter's work. A frame is luma with the two chroma planes under it."""

import threading
from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

WIDTH, HEIGHT = 1920, 1080
Plane = NDArray[np.uint8]
Way = Callable[[Plane, Plane], object]


class Scratch(threading.local):
    def __init__(self) -> None:
        self.blurred = np.empty((HEIGHT, WIDTH), np.uint8)
        self.across, self.down, self.length = np.empty((3, HEIGHT, WIDTH), np.float32)
        self.last, self.gap, self.mixed = np.zeros((3, HEIGHT * 3 // 2, WIDTH), np.uint8)
        self.small_masks = np.empty((2, HEIGHT // 2, WIDTH // 2), np.uint8)


def tone_ways() -> dict[str, list[Way]]:
    own = Scratch()
    luma, chroma = slice(HEIGHT), slice(HEIGHT, None)
    curve = (255 * (np.arange(256) / 255) ** (1 / 1.5)).astype(np.uint8)
    kernel = np.array([[-1, -2, -1], [-2, 20, -2], [-1, -2, -1]], np.float32) / 8

    def look_up_luma(frame: Plane, result: Plane) -> object:
        return cv2.LUT(frame[luma], curve, result[luma])

    def sobel(frame: Plane, result: Plane) -> object:
        cv2.Sobel(frame[luma], cv2.CV_32F, 1, 0, own.across)
        cv2.Sobel(frame[luma], cv2.CV_32F, 0, 1, own.down)
        return cv2.convertScaleAbs(cv2.magnitude(own.across, own.down, own.length), result[luma])

    def unsharp(frame: Plane, result: Plane) -> object:
        cv2.GaussianBlur(frame[luma], (3, 3), 0, own.blurred)
        return cv2.addWeighted(frame[luma], 3, own.blurred, -2, 0, result[luma])

    def adaptive(frame: Plane, result: Plane) -> object:
        mean, binary = cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY
        return cv2.adaptiveThreshold(frame[luma], 255, mean, binary, 31, 8, result[luma])

    return {
        "invert": [cv2.bitwise_not, lambda f, r: cv2.LUT(f, curve, r)],
        "brightness=32": [lambda f, r: cv2.add(f[luma], 27, r[luma]), look_up_luma],
        "contrast=1.5": [
            lambda f, r: cv2.convertScaleAbs(f[luma], r[luma], 1.5, -63),
            look_up_luma,
        ],
        "gamma=1.5": [look_up_luma],
        "saturation=1.5": [
            lambda f, r: cv2.convertScaleAbs(f[chroma], r[chroma], 1.5, -64),
            lambda f, r: cv2.LUT(f[chroma], curve, r[chroma]),
        ],
        "posterize=4": [lambda f, r: cv2.LUT(f, curve, r)],
        "threshold=otsu": [lambda f, r: cv2.threshold(f[luma], 0, 255, cv2.THRESH_OTSU, r[luma])],
        "threshold=adaptive": [adaptive],
        "sobel": [sobel],
        "sharpen=2": [unsharp, lambda f, r: cv2.filter2D(f[luma], -1, kernel, r[luma])],
    }


def planes_of(frame: Plane) -> tuple[Plane, Plane, Plane]:
    u, v = frame[HEIGHT:].reshape(2, HEIGHT // 2, WIDTH // 2)
    return frame[:HEIGHT], u, v


def each_plane(action: Callable[[Plane, Plane, int], object]) -> list[Way]:
    """The action also gets how many pixels a sample is wide."""

    def way(frame: Plane, result: Plane) -> None:
        for plane, target, step in zip(planes_of(frame), planes_of(result), (1, 2, 2), strict=True):
            action(plane, target, step)

    return [way]


def history_ways() -> dict[str, list[Way]]:
    own = Scratch()

    def denoise(frame: Plane, result: Plane) -> None:
        cv2.threshold(cv2.absdiff(frame, own.last, own.gap), 10, 255, cv2.THRESH_BINARY, own.gap)
        cv2.copyTo(frame, own.gap, cv2.addWeighted(frame, 0.4, own.last, 0.6, 0, result))
        own.last = result

    def motion(frame: Plane, result: Plane) -> None:
        cv2.absdiff(frame[:HEIGHT], own.last[:HEIGHT], result[:HEIGHT])
        result[HEIGHT:].fill(128)
        own.last = frame

    def trail(frame: Plane, result: Plane) -> None:
        cv2.addWeighted(frame, 0.2, own.last, 0.8, 0, result)
        own.last = result

    return {"denoise": [denoise], "motion": [motion], "trail": [trail]}


def picture_ways(logo: Plane, background: Plane) -> dict[str, list[Way]]:
    """The logo has four channels, and the background is a frame. The key is hard, without spill."""
    own = Scratch()
    layers = []
    for step in (1, 2, 2):
        alpha = logo[::step, ::step, 3].astype(np.float32) / 255
        layers.append((logo[::step, ::step, 0].copy(), alpha, 1 - alpha))

    def chromakey(frame: Plane, result: Plane) -> None:
        small, other = own.small_masks
        for plane, mask in zip(planes_of(frame)[1:], own.small_masks, strict=True):
            cv2.threshold(plane, 118, 255, cv2.THRESH_BINARY_INV, mask)
        cv2.bitwise_and(small, other, small)
        cv2.resize(small, (WIDTH, HEIGHT), own.blurred, interpolation=cv2.INTER_NEAREST)
        np.copyto(result, frame)
        masks = own.blurred, small, small
        for behind, mask, plane in zip(
            planes_of(background), masks, planes_of(result), strict=True
        ):
            cv2.copyTo(behind, mask, plane)

    def overlay(frame: Plane, result: Plane) -> None:
        np.copyto(result, frame)
        for plane, (paint, alpha, rest) in zip(planes_of(result), layers, strict=True):
            under = plane[: paint.shape[0], : paint.shape[1]]
            cv2.blendLinear(paint, under, alpha, rest, under)

    def text(frame: Plane, result: Plane) -> None:
        np.copyto(result, frame)
        cv2.putText(
            result,
            "Live from the lab",
            (16, 70),
            cv2.FONT_HERSHEY_SIMPLEX,
            2,
            [235],
            3,
            cv2.LINE_AA,
        )

    def zoom(plane: Plane, target: Plane, _: int) -> None:
        height, width = plane.shape
        middle = plane[height // 5 : height * 4 // 5, width // 5 : width * 4 // 5]
        cv2.resize(middle, (width, height), target)

    return {
        "gaussian=2": each_plane(lambda p, t, step: cv2.GaussianBlur(p, (0, 0), 2 / step, t)),
        "gaussian=10": each_plane(lambda p, t, step: cv2.GaussianBlur(p, (0, 0), 10 / step, t)),
        "median=1": each_plane(lambda p, t, _: cv2.medianBlur(p, 3, t)),
        "median=2": each_plane(lambda p, t, _: cv2.medianBlur(p, 5, t)),
        "median=5": each_plane(lambda p, t, _: cv2.medianBlur(p, 11, t)),
        "chromakey=background=room.png": [chromakey],
        "overlay=logo.png": [overlay],
        "text=Live from the lab": [text],
        "zoom=1.667": each_plane(zoom),
        "flip": each_plane(lambda p, t, _: cv2.flip(p, 1, t)),
    }
