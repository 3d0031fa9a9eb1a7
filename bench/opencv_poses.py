"""The scripts that people write with OpenCV to find a turned or a tilted thing.

Usage: opencv_poses.py angles|perspective CLIP TEMPLATE
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from warped_clips import Array, corners_of

# From a gray frame to the corners of each instance.
Finder = Callable[[Array], list[Array]]
LIMIT = 0.8


def in_each_frame(path: Path, find: Finder) -> list[list[Array]]:
    capture, found = cv2.VideoCapture(str(path)), []
    while (frame := capture.read()[1]) is not None:
        found.append(find(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)))
    return found


def sift(template: Array) -> Finder:
    """As in OpenCV's tutorial: FLANN, Lowe's ratio test, and a homography by RANSAC."""
    detector = cv2.SIFT_create()
    known, descriptors = detector.detectAndCompute(template, None)
    matcher = cv2.FlannBasedMatcher({"algorithm": 1, "trees": 5}, {"checks": 50})

    def find(frame: Array) -> list[Array]:
        seen, others = detector.detectAndCompute(frame, None)
        if min(len(known), len(seen)) < 2:
            return []
        pairs = matcher.knnMatch(descriptors, others, k=2)
        good = [best for best, second in pairs if best.distance < 0.75 * second.distance]
        if len(good) < 6:
            return []
        before = np.array([known[match.queryIdx].pt for match in good])
        after = np.array([seen[match.trainIdx].pt for match in good])
        warp, agreeing = cv2.findHomography(before, after, cv2.RANSAC, 3.0)
        if warp is None or agreeing.sum() < 6:
            return []
        return [
            cv2.perspectiveTransform(corners_of(template.shape[::-1])[None] - 0.5, warp)[0] + 0.5
        ]

    return find


def turning(pivot: Array, degrees: float, target: Array) -> Array:
    """Clockwise about `pivot`, which lands on `target`."""
    warp = cv2.getRotationMatrix2D(tuple(map(float, pivot)), -degrees, 1)
    warp[:, 2] += target - pivot
    return warp


def coarse_to_fine(template: Array) -> Finder:
    """Turns the top of a pyramid through the circle, and refines its peaks level by level."""
    templates = [template]
    while templates[-1].size > 4 * 200:
        templates.append(cv2.pyrDown(templates[-1]))
    top = len(templates) - 1

    def middle(picture: Array) -> Array:
        return (np.array(picture.shape[::-1]) - 1) / 2

    def step_of(level: int) -> float:
        return float(np.degrees(np.arctan(2 / max(templates[level].shape))))

    def guess(picture: Array) -> list[tuple[float, Array, float]]:
        guesses = []
        for angle in np.arange(-180, 180, step_of(top)).tolist():
            extent = np.abs(turning(np.zeros(2), angle, np.zeros(2))[:, :2]) @ picture.shape[::-1]
            warp = turning(middle(picture), -angle, (extent - 1) / 2)
            upright = cv2.warpAffine(picture, warp, extent.astype(int))
            scores = cv2.matchTemplate(upright, templates[top], cv2.TM_CCOEFF_NORMED)
            for _ in range(4):
                _, score, _, (x, y) = cv2.minMaxLoc(scores)
                if score < LIMIT * 0.9**top:
                    break
                centre = cv2.invertAffineTransform(warp) @ np.r_[middle(templates[top]) + (x, y), 1]
                guesses.append((score, centre, angle))
                scores[max(y - 4, 0) : y + 5, max(x - 4, 0) : x + 5] = 0
        return sorted(guesses, key=lambda entry: -entry[0])[:16]

    def refine(
        picture: Array, level: int, centre: Array, angle: float
    ) -> tuple[float, Array, float]:
        trials = []
        for turn in angle + step_of(level) * np.array([-1, 0, 1]):
            warp = turning(centre, -turn, middle(templates[level]) + 3)
            patch = cv2.warpAffine(picture, warp, np.array(templates[level].shape[::-1]) + 6)
            _, score, _, place = cv2.minMaxLoc(
                cv2.matchTemplate(patch, templates[level], cv2.TM_CCOEFF_NORMED)
            )
            trials.append(
                (
                    score,
                    cv2.invertAffineTransform(warp) @ np.r_[middle(templates[level]) + place, 1],
                    turn,
                )
            )
        return max(trials, key=lambda entry: entry[0])

    def find(frame: Array) -> list[Array]:
        pictures = [frame]
        for _ in range(top):
            pictures.append(cv2.pyrDown(pictures[-1]))
        guesses = guess(pictures[top])
        for level in reversed(range(top)):
            refined = [
                refine(pictures[level], level, 2 * centre, angle) for _, centre, angle in guesses
            ]
            guesses = [entry for entry in refined if entry[0] >= LIMIT * 0.9**level]
        found: list[Array] = []
        for _, centre, angle in sorted(guesses, key=lambda entry: -entry[0]):
            if all(
                np.linalg.norm(other.mean(axis=0) - centre) > min(template.shape) / 2
                for other in found
            ):
                warp = turning(middle(template) + 0.5, angle, centre + 0.5)
                found.append(cv2.transform(corners_of(template.shape[::-1])[None], warp)[0])
        return found

    return find


if __name__ == "__main__":
    make = {"angles": coarse_to_fine, "perspective": sift}[sys.argv[1]]
    frames = in_each_frame(Path(sys.argv[2]), make(cv2.imread(sys.argv[3], cv2.IMREAD_GRAYSCALE)))
    print(json.dumps([[box.tolist() for box in found] for found in frames]))
