"""Times exports of lumafuse beside the ffmpeg command, and measures their memory.

With a display and a GPU, it also gives the frame time into the window's shared texture.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from common import ENCODING, PROGRAM, ffmpeg, has_gpu, lumafuse_json, print_table, seconds_of

FRAMES, REPEATS = 900, 10
# What gray,threshold does to limited-range video.
LUT = "lutyuv=y='if(gte(val,126),235,16)':u=128:v=128"


def run(*arguments: object) -> tuple[float, float]:
    """Seconds, and the most resident memory in MB."""
    usage = []

    def wait() -> None:
        process = subprocess.Popen(list(map(str, arguments)), stderr=subprocess.DEVNULL)
        _, status, used = os.wait4(process.pid, 0)
        if status != 0:
            raise RuntimeError(f"failed: {arguments}")
        usage.append(used.ru_maxrss / 1024)

    return seconds_of(wait), usage[0]


def median_seconds(*arguments: object, runs: int = 1) -> float:
    return statistics.median(run(*arguments)[0] for _ in range(runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help="real footage; it is scaled to 1080p and repeated")
    parser.add_argument("--program", type=Path, default=PROGRAM)
    given = parser.parse_args()
    program, null = given.program, os.devnull
    backends = ["gpu", "cpu"] if has_gpu(program) else ["cpu"]
    rows: dict[str, list[float | None]] = {}
    with tempfile.TemporaryDirectory() as folder:
        short, long, template, output = (
            Path(folder) / name for name in ("short.mp4", "long.mp4", "template.png", "out.mp4")
        )
        ffmpeg(
            "-stream_loop",
            -1,
            "-i",
            given.clip,
            "-an",
            "-s",
            "1920x1080",
            "-pix_fmt",
            "yuv420p",
            "-frames:v",
            FRAMES,
            "-preset",
            "fast",
            short,
        )
        ffmpeg("-stream_loop", REPEATS - 1, "-i", short, "-c", "copy", long)
        ffmpeg("-i", short, "-vf", "crop=64:64:1200:100", "-frames:v", 1, template)
        search = ["-t", template, "--hits", null]
        rows["export, ffmpeg with lutyuv: fps"] = [
            FRAMES
            / median_seconds("ffmpeg", "-nostdin", "-y", "-i", short, "-vf", LUT, *ENCODING, output)
        ]
        for backend in backends:
            rows[f"export of gray,threshold, {backend}: fps"] = [
                FRAMES
                / median_seconds(
                    program, short, "-f", "gray,threshold", "-y", "-o", output, "--backend", backend
                )
            ]
        on_cpu = [*search, "-f", "gray,highlight", "-o", null, "--backend", "cpu"]
        rows["start to end of one frame, cpu: s"] = [
            median_seconds(program, short, *on_cpu, "--frames", 1, runs=5)
        ]
        for clip, frames in ((short, FRAMES), (long, FRAMES * REPEATS)):
            rows[f"resident memory, cpu, {frames} frames: MB"] = [run(program, clip, *on_cpu)[1]]
        if os.environ.get("DISPLAY") and "gpu" in backends:
            stats = lumafuse_json(
                program,
                short,
                "-t",
                template,
                "-f",
                "gray,threshold,highlight",
                "--frames",
                150,
                "--stats",
                "-",
            )
            rows[f"window, search and chain, {stats['route']} texture: ms"] = [
                stats["stages"]["frame"]["median"]
            ]
    print_table(["1080p H.264", "result"], rows)


if __name__ == "__main__":
    main()
