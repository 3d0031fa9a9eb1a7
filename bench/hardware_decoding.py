"""Times a search with --hwaccel beside ffmpeg's decoding alone, start-up included.

The clip is scaled, with the picture, to 1080p H.264 and to 4K 10-bit HEVC, and repeated. The hits
must be those of software decoding.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from common import PROGRAM, ffmpeg, print_table, seconds_of

CLIP_FRAMES = 120


@dataclass
class Video:
    name: str
    height: int
    encoding: str
    repeats: int


VIDEOS = [
    Video("1080p H.264", 1080, "-c:v libx264 -preset fast -pix_fmt yuv420p", 100),
    Video(
        "4K 10-bit HEVC",
        2160,
        "-c:v libx265 -preset ultrafast -x265-params log-level=none -pix_fmt yuv420p10le",
        30,
    ),
]


@dataclass
class Run:
    fps: float
    cores: float
    messages: str


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(frames: int, *command: object) -> Run:
    with tempfile.TemporaryFile("w+") as messages:
        before = processor_seconds()
        seconds = seconds_of(
            lambda: subprocess.run(
                list(map(str, command)), stdin=subprocess.DEVNULL, stderr=messages, check=True
            )
        )
        messages.seek(0)
        return Run(frames / seconds, (processor_seconds() - before) / seconds, messages.read())


def make_inputs(options: argparse.Namespace, video: Video, repeats: int, folder: Path) -> None:
    """long.mp4, and picture.png at the same scale."""
    probe = "ffprobe -v error -select_streams v:0 -show_entries stream=height -of csv=p=0"
    zoom = video.height / int(subprocess.check_output([*probe.split(), options.clip]))
    short = folder / "short.mp4"
    part = ["-an", "-frames:v", CLIP_FRAMES, "-vf", f"scale=-2:{video.height}"]
    ffmpeg("-stream_loop", -1, "-i", options.clip, *part, *video.encoding.split(), short)
    ffmpeg("-stream_loop", repeats - 1, "-i", short, "-c", "copy", folder / "long.mp4")
    ffmpeg("-i", options.picture, "-vf", f"scale=iw*{zoom}:ih*{zoom}", folder / "picture.png")


def compare(options: argparse.Namespace, video: Video, folder: Path) -> bool:
    repeats = max(round(video.repeats * options.length), 1)
    make_inputs(options, video, repeats, folder)
    long, picture = folder / "long.mp4", folder / "picture.png"
    frames = CLIP_FRAMES * repeats
    hits, expected, other = (folder / f"{name}.jsonl" for name in ("hits", "expected", "other"))
    search = [options.program, long, "-t", picture, "-y"]
    hwaccel = ["--hwaccel", options.hwaccel, "--segments", "1"]  # ffmpeg uses one engine too
    decode = ["ffmpeg", "-v", "error", "-hwaccel", options.hwaccel]
    discard = ["-i", long, "-f", "null", "-"]
    measure(1, *search, *hwaccel, "--frames", 1, "--hits", hits)  # builds and tunes the kernels
    runs = {
        "ffmpeg": measure(frames, *decode, *discard),
        "ffmpeg, frames left on the GPU": measure(
            frames, *decode, "-hwaccel_output_format", options.hwaccel, *discard
        ),
        "lumafuse": measure(frames, *search, *hwaccel, "--hits", hits),
        "lumafuse --no-follow": measure(frames, *search, *hwaccel, "--no-follow", "--hits", other),
        "lumafuse, software": measure(frames, *search, "--hits", expected),
    }
    print_table(
        [f"{video.name}, {frames} frames", "fps", "% of ffmpeg", "cores"],
        {name: [r.fps, 100 * r.fps / runs["ffmpeg"].fps, r.cores] for name, r in runs.items()},
    )
    print(runs["ffmpeg"].messages + runs["lumafuse"].messages, end="")
    lines = expected.read_text().splitlines()
    same = hits.read_text().splitlines() == lines
    print(f"The {len(lines)} hits {'are the same' if same else 'DIFFER'}.\n")
    return same and bool(lines) and "decoder: software" not in runs["lumafuse"].messages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("picture", type=Path, help="what to search for in it")
    parser.add_argument("--hwaccel", choices=["cuda", "vaapi"], default="cuda")
    parser.add_argument("--length", type=float, default=1, help="a factor for the videos' length")
    parser.add_argument("--program", type=Path, default=PROGRAM)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        agreed = [compare(options, video, Path(folder)) for video in VIDEOS]
    if not all(agreed):
        sys.exit("The hardware did not decode it all, or the hits do not confirm its frames.")


if __name__ == "__main__":
    main()
