"""Times whole searches of 1080p H.264 with `--hits` and following, start-up included.

Beside each run stand the decoder alone, an OpenCV script, and perhaps an earlier build. Each gets
as many frames as it does in about `--seconds`, in whole repeats of the clip if it gets through one.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from common import CORES, PROGRAM, ffmpeg, has_gpu, print_table, seconds_of

REPEATS, MOST_GROWTH = 200, 50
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
    codec, height, frames = subprocess.check_output([*probe, *entries, source], text=True).split(
        ","
    )
    # Encoding again would change which pixels stay the same from frame to frame.
    is_ready = (codec, height) == ("h264", "1080")
    encoding = ["-c", "copy"] if is_ready else ["-s", "1920x1080", "-pix_fmt", "yuv420p"]
    ffmpeg("-i", source, "-an", *encoding, short)
    ffmpeg("-stream_loop", REPEATS - 1, "-i", short, "-c", "copy", long)
    return Clip(long, int(frames))


def rate(command: list[object], clip: Clip, seconds: float, least: int) -> float:
    """Over at least that many frames, which take the place of the command's word FRAMES."""

    def run(frames: int) -> float:
        words = [str(frames if word == "FRAMES" else word) for word in command]
        return seconds_of(lambda: subprocess.run(words, stderr=subprocess.DEVNULL, check=True))

    run(1)  # fills the caches
    start_up, frames = run(1), least
    while (taken := run(frames)) < 0.7 * seconds and frames < clip.frames * REPEATS:
        frames = round(frames * seconds / max(taken - start_up, seconds / MOST_GROWTH))
        if frames > clip.frames:
            frames = min(round(frames / clip.frames), REPEATS) * clip.frames
    return frames / taken


def time_job(given: argparse.Namespace, job: Job, backend: str) -> list[float | None]:
    threads = given.threads if backend == "cpu" else CORES
    common = [job.clip.path, "-t", job.template, "--hits", os.devnull, *job.options]
    common += ["--threads", threads, "--frames", "FRAMES"]
    ours = [*common, "--backend", backend]
    script = [sys.executable, Path(__file__).with_name("opencv_job.py"), *common]
    has_earlier = given.earlier and "--search" not in job.options
    return [
        # What it can reuse varies along a clip.
        rate([given.program, *ours], job.clip, given.seconds, job.clip.frames),
        rate([given.earlier, *ours], job.clip, given.seconds, threads) if has_earlier else None,
        rate(script, job.clip, given.seconds, 2 * threads) if job.options == SCALES else None,
    ]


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
    given = parser.parse_args()
    rows: dict[str, list[float | None]] = {}
    with tempfile.TemporaryDirectory() as name:
        camera = prepare(given.camera, Path(name), "camera")
        screen = prepare(given.screen, Path(name), "screen")
        for kind, clip in (("camera", camera), ("screen", screen)):
            decode: list[object] = ["ffmpeg", "-nostdin", "-i", clip.path, "-frames:v", "FRAMES"]
            fps = rate([*decode, "-f", "null", "-"], clip, given.seconds, clip.frames)
            rows[f"`ffmpeg -f null`, {kind}"] = [fps, None, None]

        def scaled(suffix: str, more: list[str]) -> list[Job]:
            return [
                Job(f"picture, scales{suffix}", camera, given.picture, SCALES + more),
                Job(f"text, scales{suffix}", screen, given.text, SCALES + more),
            ]

        jobs = {"gpu": [], "cpu": scaled("", []) + scaled(", fast", FAST)}
        if has_gpu(given.program):
            plain = [
                Job("picture", camera, given.picture, []),
                Job("smooth", camera, given.smooth, []),
            ]
            jobs["gpu"] = plain + jobs["cpu"] + scaled(", dot", DOT)
        for backend, own in jobs.items():
            for job in own:
                row = rows[f"{backend}, {job.name}"] = time_job(given, job, backend)
                print(backend, job.name, row, file=sys.stderr)
    print_table(["frames a second", "lumafuse", "earlier build", "OpenCV script"], rows)


if __name__ == "__main__":
    main()
