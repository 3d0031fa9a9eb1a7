"""Opens and draws a project of an hour with 5,000 tracks, beside its video alone, on $DISPLAY."""

import argparse
import contextlib
import json
import subprocess
import tempfile
import time
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from common import PROGRAM, print_table

SECONDS, RATE, TRACKS, FRAMES_OF_A_TRACK = 3600, 30, 5000, 65
DEMO = Path(__file__).resolve().parents[1] / "assets/demo.mp4"


class Player:
    def __init__(self, program: Path, arguments: list[str]) -> None:
        self.program = program
        self.process = subprocess.Popen([program, *arguments, "--control", "socket"])
        while not Path("socket").exists() and self.process.poll() is None:
            time.sleep(0.01)

    def send(self, *words: str) -> None:
        subprocess.run([self.program, "send", "socket", *words], capture_output=True, check=True)

    def quit(self) -> None:
        self.send("quit", "discard")
        self.process.wait()


def make_track(number: int, random: np.random.Generator) -> dict[str, Any]:
    """Its box moves in every frame, which is the most that a track can hold."""
    first = number * (SECONDS * RATE - FRAMES_OF_A_TRACK) // TRACKS
    times = np.round(np.arange(first, first + FRAMES_OF_A_TRACK + 1) * 1e6 / RATE).astype(int)
    places = random.integers(100, 600, 2) + random.integers(-3, 4, (FRAMES_OF_A_TRACK, 2)).cumsum(0)
    boxes = (
        f"{0 if i else times[0]} {times[i + 1] - times[i]} {x} {y} 90 110 0"
        for i, (x, y) in enumerate(places)
    )
    return {"id": number + 1, "successor": 0, "name": "face", "boxes": ", ".join(boxes)}


def make_project(program: Path) -> None:
    loop = ["-stream_loop", "-1", "-i", str(DEMO), "-t", str(SECONDS), "-c", "copy", "hour.mp4"]
    subprocess.run(["ffmpeg", "-v", "error", *loop], check=True)
    player = Player(program, ["hour.mp4", "--headless", "-f", "blur=on=hits"])
    player.send("save", "hour.lumafuse")
    player.quit()
    project, random = json.loads(Path("hour.lumafuse").read_text()), np.random.default_rng(1)
    del project["checksum"]
    project["settings"]["search"]["find"] = "faces"
    tracks = [make_track(number, random) for number in range(TRACKS)]
    project["searches"] = [{"complete": True, "tracks": tracks, "doubts": []}]
    text = json.dumps(project, sort_keys=True, separators=(",", ":"))
    Path("hour.lumafuse").write_text(
        json.dumps(project | {"checksum": zlib.adler32(text.encode())})
    )


def measure(program: Path, name: str) -> list[float | None]:
    player = Player(
        program, ["hour.mp4", "--mute", "--backend", "cpu", "--stats", "stats.json", "-y"]
    )
    times = []
    for _ in range(5):
        start = time.perf_counter()
        player.send("open", name)
        times.append(1000 * (time.perf_counter() - start))
    time.sleep(15)
    player.quit()
    present = json.loads(Path("stats.json").read_text())["stages"]["present"]
    return [float(np.median(times)), present["median"], present["p99"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=PROGRAM)
    program = parser.parse_args().program.resolve()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        make_project(program)
        print(f"The project has {Path('hour.lumafuse').stat().st_size / 1e6:.1f} MB.")
        rows = {name: measure(program, name) for name in ["hour.mp4", "hour.lumafuse"]}
    print_table(["input", "opening", "drawing", "its 99th percentile"], rows)


if __name__ == "__main__":
    main()
