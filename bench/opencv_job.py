"""The job of `lumafuse VIDEO -t IMAGE --scales MIN:MAX --hits FILE` as a script with OpenCV.

It decodes, matches in steps of 10%, suppresses overlaps and writes the hits. Frames are matched on
all cores at once. It neither refines sizes nor follows.
"""

import argparse
import json
import math
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from common import CORES
from peers import Gray

LIMIT, STEP, OVERLAP = 0.8, 1.1, 0.3
Hit = tuple[tuple[int, int, int, int], float]


def sizes_of(image: Gray, smallest: float, largest: float) -> list[Gray]:
    first, last = (round(math.log(scale, STEP)) for scale in (smallest, largest))
    return [
        np.asarray(cv2.resize(image, None, fx=STEP**power, fy=STEP**power), "u1")
        for power in range(first, last + 1)
    ]


def find(frame: Gray, sizes: list[Gray]) -> list[Hit]:
    gray = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
    rects, scores = [], []
    for sized in sizes:
        result = cv2.matchTemplate(gray, sized, cv2.TM_CCOEFF_NORMED)
        if result.max() < LIMIT:
            continue
        for y, x in np.argwhere((result >= LIMIT) & (result == cv2.dilate(result, None))):
            rects.append((int(x), int(y), sized.shape[1], sized.shape[0]))
            scores.append(float(result[y, x]))
    return [(rects[i], scores[i]) for i in cv2.dnn.NMSBoxes(rects, scores, LIMIT, OVERLAP)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video")
    parser.add_argument("-t", "--template", required=True)
    parser.add_argument("--scales", default="1:1")
    parser.add_argument("--frames", type=int, required=True)
    parser.add_argument("--threads", type=int, default=CORES)
    parser.add_argument("--hits", type=Path, required=True)
    given = parser.parse_args()
    image = cv2.imread(given.template, cv2.IMREAD_GRAYSCALE)
    sizes = sizes_of(image, *map(float, given.scales.split(":")))
    capture = cv2.VideoCapture(given.video)
    pending: deque[Future[list[Hit]]] = deque()
    with ThreadPoolExecutor(given.threads) as pool, given.hits.open("w") as output:
        for _ in range(given.frames):
            pending.append(pool.submit(find, capture.read()[1], sizes))
            if len(pending) > 2 * given.threads:
                print(json.dumps(pending.popleft().result()), file=output)
        for hits in pending:
            print(json.dumps(hits.result()), file=output)


if __name__ == "__main__":
    main()
