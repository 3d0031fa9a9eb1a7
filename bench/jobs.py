"""Times whole searches of 1080p H.264 with `--hits` and following, start-up included.

Beside each run stand the decoder alone, an OpenCV script, and perhaps an earlier build. Each gets as
many frames as it does in about `--seconds`, in whole repeats of the clip if it gets through one.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from common import CORES, PROGRAM, ffmpeg, has_gpu, print_table, seconds_of

REPEATS = 200
SCALES = ["--scales", "0.5:2"]
FAST = ["--search", "fast"]
DOT = ["--gpu-instructions", "dot"]


@dataclass
class Clip:
    path: Path  # repeated
    frames: int  # in one repeat


@dataclass
class Job:
    name: str
    clip: Clip
    template: Path
    options: list[str]


def prepare(source: Path, folder: Path, name: str) -> Clip:
    short, long = folder / f"{name}.mp4", folder / f"{name}-long.mp4"
    probe = ["ffprobe", "-v", "error", "-select_streams", "v", "-count_packets", "-of", "csv=p=0"]
    entries = ["-show_entries", "stream=codec_name,height,nb_read_packets"]
    codec, height, frames = subprocess.check_output([*probe, *entries, source], text=True).split(",")
    # Encoding again would change which pixels stay the same from frame to frame.
    is_ready = (codec, height) == ("h264", "1080")
    encoding = ["-c", "copy"] if is_ready else ["-s", "1920x1080", "-pix_fmt", "yuv420p"]
    ffmpeg("-i", source, "-an", *encoding, short)
    ffmpeg("-stream_loop", REPEATS - 1, "-i", short, "-c", "copy", long)
    return Clip(long, int(frames))


def rate(command: list[object], clip: Clip, seconds: float, first: int) -> float:
    """The command's word FRAMES is replaced. The first run also warms the caches."""
    frames, is_warm = first, False
    while True:
        words = [str(frames if word == "FRAMES" else word) for word in command]
        taken = seconds_of(
            lambda words=words: subprocess.run(words, stderr=subprocess.DEVNULL, check=True)  # type: ignore[misc]
        )
        wanted = min(round(frames * seconds / taken), clip.frames * REPEATS)
        wanted = round(wanted / clip.frames) * clip.frames if wanted > clip.frames else wanted
        if is_warm and (taken > 0.6 * seconds or wanted <= frames):
            return frames / taken
        frames, is_warm = max(wanted, frames), True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("camera", type=Path, help="footage; it is scaled to 1080p")
    parser.add_argument("picture", type=Path, help="something in it, at that size")
    parser.add_argument("smooth", type=Path, help="a patch of it that matches many places")
    parser.add_argument("screen", type=Path, help="a screen recording")
    parser.add_argument("text", type=Path, help="words in it")
    parser.add_argument("--program", type=Path, default=PROGRAM)
    parser.add_argument("--earlier", type=Path, help="a build to compare with")
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--threads", type=int, default=min(CORES, 4), help="of the CPU's rows")
    parser.add_argument("--only", default="", help="the rows whose names have this")
    given = parser.parse_args()
    rows: dict[str, list[float | None]] = {}
    with tempfile.TemporaryDirectory() as name:
        camera = prepare(given.camera, Path(name), "camera")
        screen = prepare(given.screen, Path(name), "screen")
        scaled = [
            Job("picture, scales", camera, given.picture, SCALES),
            Job("text, scales", screen, given.text, SCALES),
        ]
        exact = [
            Job("picture", camera, given.picture, []),
            Job("smooth", camera, given.smooth, []),
            *scaled,
        ]
        fast = [Job(f"{j.name}, fast", j.clip, j.template, j.options + FAST) for j in scaled]
        dot = [Job(f"{j.name}, dot", j.clip, j.template, j.options + DOT) for j in scaled]
        runs = [("gpu", job) for job in exact + fast + dot if has_gpu(given.program)]
        runs += [("cpu", job) for job in exact + fast]
        for kind, clip in (("camera", camera), ("screen", screen)):
            decode = ["ffmpeg", "-nostdin", "-i", clip.path, "-frames:v", "FRAMES", "-f", "null", "-"]
            rows[f"`ffmpeg -f null`, {kind}"] = [rate(decode, clip, given.seconds, 300), None, None]
        for backend, job in runs:
            if given.only not in f"{backend}, {job.name}":
                continue
            threads = ["--threads", given.threads] if backend == "cpu" else []
            common = [job.clip.path, "-t", job.template, "--hits", os.devnull, *job.options]
            common += [*threads, "--frames", "FRAMES"]
            script = Path(__file__).with_name("opencv_job.py")
            commands: list[list[object] | None] = [
                [given.program, *common, "--backend", backend],
                [given.earlier, *common, "--backend", backend] if given.earlier and job not in fast else None,
                [sys.executable, script, *common] if job in exact else None,
            ]
            first = 2 * (given.threads if threads else CORES)
            rows[f"{backend}, {job.name}"] = [
                rate(command, job.clip, given.seconds, first) if command else None
                for command in commands
            ]
    print_table(["frames a second", "lumafuse", "earlier build", "OpenCV script"], rows)


if __name__ == "__main__":
    main()
