"""Times --find private on screen recordings: each whole file beside FFmpeg, and as it plays."""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

from common import PROGRAM, ffmpeg, print_table, seconds_of, send

WATCHED_SECONDS = 8


def time_file(start: list[object], clip: Path) -> list[float | None]:
    command = list(map(str, [*start, "--hits", os.devnull, "-y"]))
    # The first run builds the kernels.
    seconds = [
        seconds_of(lambda: subprocess.run(command, capture_output=True, check=True))
        for _ in range(2)
    ]
    frames = len(
        ffmpeg(
            "-i",
            clip,
            "-fps_mode",
            "passthrough",
            "-s",
            "1x1",
            "-f",
            "rawvideo",
            "-pix_fmt",
            "gray",
            "-",
        )
    )
    return [frames / seconds[1], frames / seconds_of(lambda: ffmpeg("-i", clip, "-f", "null", "-"))]


def time_playing(start: list[object], socket: Path) -> list[float | None]:
    """From when the backend that it chooses has taken over."""
    command = list(map(str, [*start, "-f", "blur", "--headless", "--control", socket]))
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as player:
        while player.poll() is None and not (
            (first := send(socket, "status")) and first["frames"] and not first["building"]
        ):
            time.sleep(0.2)
        seconds = seconds_of(lambda: time.sleep(WATCHED_SECONDS))
        last = send(socket, "status")
        player.terminate()
    return [(last["frames"] - first["frames"]) / seconds, last["ms"][last["backend"]]["frame"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, nargs="+", help="of 20 seconds or more")
    parser.add_argument("--models", type=Path, default=PROGRAM.parent / "models")
    given = parser.parse_args()
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        for clip in given.clips:
            start = [PROGRAM, clip, "--models", given.models, "--find", "private"]
            rows[clip.name] = time_file(start, clip) + time_playing(start, Path(folder, clip.name))
    print_table(
        ["clip", "file, fps", "FFmpeg decoding, fps", "playing, fps", "its frame, ms"], rows
    )


if __name__ == "__main__":
    main()
