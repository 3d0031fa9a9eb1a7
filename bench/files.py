"""Times whole files beside FFmpeg, and compares x264's presets."""

import argparse
import os
import re
import subprocess
import tempfile
from pathlib import Path

from common import ENCODING, PROGRAM, ffmpeg, has_gpu, print_table, seconds_of

RATE, GROUP, PRESET_FRAMES = 30, 60, 149
PRESETS = ["superfast", "veryfast", "faster", "medium"]
Rows = dict[str, list[float | None]]


def seconds_for(*command: object) -> float:
    words = list(map(str, command))
    quiet = subprocess.DEVNULL
    return seconds_of(lambda: subprocess.run(words, stdin=quiet, stderr=quiet, check=True))


def make_clip(source: Path, frames: int, path: Path) -> Path:
    """As a camera writes it, with a keyframe every two seconds."""
    once = path.with_stem("once")
    encoding = ["-pix_fmt", "yuv420p", "-preset", "veryfast", "-crf", 20, "-g", GROUP]
    ffmpeg("-i", source, "-an", "-r", RATE, "-s", "1920x1080", *encoding, once)
    ffmpeg("-stream_loop", -1, "-i", once, "-c", "copy", "-frames:v", frames, path)
    return path


def time_jobs(given: argparse.Namespace, folder: Path) -> Rows:
    clip, output = make_clip(given.camera, given.frames, folder / "clip.mp4"), folder / "out.mp4"
    seconds = given.frames / RATE
    decode: list[object] = ["-i", clip, "-f", "null", "-"]
    encode: list[object] = ["-i", clip, *ENCODING, output]
    listing = ["--hits", os.devnull]
    scales = ["-t", given.picture, "--scales", "0.5:2", *listing]
    faces = ["--find", "faces", *(["--models", given.models] if given.models else [])]
    box = ["--box", f"100,100,300,300@{0.5 * seconds}-{0.54 * seconds}", "-f", "fill", "-o", output]
    jobs: dict[str, tuple[list[object], list[object]]] = {
        "list a picture at `--scales 0.5:2`": (scales, decode),
        "the same with `--search fast`": ([*scales, "--search", "fast"], decode),
        "list it with `--perspective`": (["-t", given.picture, "--perspective", *listing], decode),
        "hide faces into an MP4": ([*faces, "-f", "blur", "-o", output], encode),
        "hide a box in 4% of the frames": (box, encode),
        "the same with `--codec copy`": (
            [*box, "--codec", "copy"],
            ["-i", clip, "-c", "copy", output],
        ),
    }
    if has_gpu(given.program):
        on_gpu = ["-hwaccel", "cuda", "-hwaccel_output_format", "cuda", *decode]
        cuda = ["--hwaccel", "cuda"]
        jobs["list the picture with NVDEC"] = ([*scales, *cuda], on_gpu)
        jobs["that with `--search fast`"] = ([*scales, *cuda, "--search", "fast"], on_gpu)
        jobs["list faces with NVDEC"] = ([*faces, *listing, *cuda], on_gpu)
    rows: Rows = {}
    peers: dict[str, float] = {}
    for name, (ours, theirs) in jobs.items():
        if given.without and re.search(given.without, name):
            continue
        seconds_for(given.program, clip, "-y", *ours, "--frames", 2)  # fills the caches
        if str(theirs) not in peers:
            peers[str(theirs)] = seconds_for("ffmpeg", "-y", *theirs)
        own = seconds_for(given.program, clip, "-y", *ours)
        rows[name] = [given.frames / own, given.frames / peers[str(theirs)]]
    return rows


def compare_presets(program: Path, source: Path, folder: Path) -> Rows:
    rows: Rows = {}
    output = folder / "preset.mkv"
    for preset in PRESETS:
        more = [
            "--frames",
            PRESET_FRAMES,
            "--drop",
            "sound",
            "--encoder-option",
            f"preset={preset}",
        ]
        seconds = seconds_for(program, source, *more, "-y", "-o", output)
        graph = "[0]settb=1/30,setpts=N[a];[1]settb=1/30,setpts=N[b];[a][b]psnr=shortest=1"
        command = ["ffmpeg", "-i", output, "-i", source, "-an", "-lavfi", graph, "-f", "null", "-"]
        log = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
        psnr = float(re.findall(r"average:([\d.]+)", log.stderr)[0])
        rows[preset] = [PRESET_FRAMES / seconds, output.stat().st_size / 1e6, psnr]
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("camera", type=Path, help="footage; it is scaled to 1080p for the jobs")
    parser.add_argument("picture", type=Path, help="something in it, at that size")
    parser.add_argument("screen", type=Path, nargs="?", help="a recording, to compare the presets")
    parser.add_argument("--without", metavar="PATTERN", help="the jobs to leave out")
    parser.add_argument("--program", type=Path, default=PROGRAM)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--frames", type=int, default=10_000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        print_table(["frames a second", "lumafuse", "FFmpeg"], time_jobs(given, Path(name)))
        for source in [given.camera, given.screen] if given.screen else []:
            rows = compare_presets(given.program, source, Path(name))
            print_table([source.name, "frames a second", "MB", "PSNR, dB"], rows)


if __name__ == "__main__":
    main()
