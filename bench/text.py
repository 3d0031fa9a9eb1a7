"""How much private text --find private covers, and how much other text, beside Tesseract."""

import argparse
import csv
import io
import json
import subprocess
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from common import CORES, PROGRAM, ffmpeg, print_table
from text_pages import HEIGHT, KINDS, RATE, WIDTH, Recording, record

Boxes = dict[int, list[list[int]]]  # by frame
SIZES = [14, 9, 12, 16, 11]


@dataclass
class Tally:
    spans: int = 0
    leaks: list[str] = field(default_factory=list)
    other: int = 0
    covered_other: int = 0
    seconds: float = 0
    length: float = 0

    def add(self, recording: Recording, boxes: Boxes, seconds: float) -> None:
        """A character is covered if nine tenths of it are, and other text if half of it is."""
        shown: set[int] = set()
        leaked: dict[int, str] = {}
        for frames, characters in recording.pictures:
            spans, left, top, right, bottom = np.array(characters).T
            shown |= set(spans) - {0}
            for frame in frames:
                mask = np.zeros((HEIGHT + 1, WIDTH + 1), np.int32)
                for x, y, w, h in boxes[frame]:
                    mask[max(y, 0) + 1 : max(y + h, 0) + 1, max(x, 0) + 1 : max(x + w, 0) + 1] = 1
                sums = mask.cumsum(0).cumsum(1)
                area = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
                share = area / ((right - left) * (bottom - top))
                for span in spans[(spans > 0) & (share < 0.9)]:
                    leaked.setdefault(span, f"{recording.path.name}, frame {frame}")
                self.other += int((spans == 0).sum())
                self.covered_other += int((share[spans == 0] > 0.5).sum())
        self.spans += len(shown)
        self.leaks += [f"{where}: {recording.secrets[span - 1]}" for span, where in leaked.items()]
        self.seconds += seconds
        self.length += recording.pictures[-1][0].stop / RATE

    def row(self) -> list[float | None]:
        covered = 100 - 100 * len(self.leaks) / self.spans
        return [
            self.spans,
            covered,
            100 * self.covered_other / self.other,
            self.seconds / self.length,
        ]


def by_lumafuse(given: argparse.Namespace, recording: Recording) -> Boxes:
    command = [given.program, recording.path, "--find", "private", "--all-boxes", "--hits", "-"]
    command += ["--models", given.models] if given.models else []
    boxes: Boxes = defaultdict(list)
    for line in subprocess.run(command, capture_output=True, check=True).stdout.splitlines():
        hit = json.loads(line)
        boxes[hit["frame"]].append([hit[key] for key in "xywh"])
    return boxes


def read_by_tesseract(given: argparse.Namespace, clip: Path, frame: int) -> list[list[int]]:
    """It gets the frame at twice the size, since it cannot read a screen's small text."""
    select = ["-vf", f"select=eq(n\\,{frame}),scale=2*iw:2*ih", "-frames", 1]
    picture = ffmpeg("-i", clip, *select, "-c:v", "pgm", "-f", "image2pipe", "-")
    command = ["env", "OMP_THREAD_LIMIT=1", "tesseract", "-", "-", "tsv"]
    table = subprocess.run(command, input=picture, capture_output=True, check=True).stdout.decode()
    words: list[str] = []
    line = {}
    for row in csv.DictReader(io.StringIO(table), delimiter="\t", quoting=csv.QUOTE_NONE):
        if row["level"] == "4":
            line = {"number": len(words), "top": int(row["top"]), "height": int(row["height"])}
        elif row["level"] == "5" and row["text"].strip():
            place = [int(row["left"]), line["top"], int(row["width"]), line["height"]]
            numbers = [line["number"], *(each / 2 for each in place), float(row["conf"]) / 100]
            words.append(f"{' '.join(map(str, numbers))} {row['text']}\n")
    matcher = given.program.parent / "tests/match_words"
    found = subprocess.check_output([matcher], input="".join(words), text=True)
    return [list(map(int, row.split())) for row in found.splitlines()]


def by_tesseract(given: argparse.Namespace, recording: Recording) -> Boxes:
    """It is told which frames differ, and each core reads frames of its own."""
    runs = [frames for frames, _ in recording.pictures]
    with ThreadPoolExecutor(CORES) as pool:
        found = pool.map(lambda frames: read_by_tesseract(given, recording.path, frames[0]), runs)
    return {frame: boxes for frames, boxes in zip(runs, found, strict=True) for frame in frames}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=PROGRAM)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--recordings", type=int, default=8)
    given = parser.parse_args()
    tools = {"lumafuse": by_lumafuse, "Tesseract": by_tesseract}
    tallies = {name: Tally() for name in tools}
    with tempfile.TemporaryDirectory() as folder:
        for index in range(given.recordings):
            kind = list(KINDS)[(index + index // len(KINDS)) % len(KINDS)]
            recording = record(kind, given.seed + index, SIZES[index % len(SIZES)], Path(folder))
            for name, tool in tools.items():
                start = time.perf_counter()
                boxes = tool(given, recording)
                tallies[name].add(recording, boxes, time.perf_counter() - start)
    columns = [
        "tool",
        "spans",
        "covered in every frame, %",
        "other text covered, %",
        "times its length",
    ]
    print_table(columns, {name: tally.row() for name, tally in tallies.items()})
    print("lumafuse's leaks:", *tallies["lumafuse"].leaks, sep="\n")


if __name__ == "__main__":
    main()
