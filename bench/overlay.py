"""Prints the stages of the demo's two jobs on both backends, as the window's timings show them.

The device plays, and the CPU is timed beside it; then the CPU plays. Each figure is the median of
what the window showed meanwhile. Arguments go to lumafuse: with an input or a chain, that is timed
in place of the demo's jobs. It needs a display.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from common import PROGRAM, print_table, send

STAGES = ["frame", "upload", "search", "model", "filter", "download", "host"]
SECONDS, PATIENCE_SECONDS = 4, 120


def watch(socket: Path, backend: str) -> dict[str, list[float | None]]:
    """A row for each backend, while that one plays."""
    shown: list[Any] = []
    end = time.monotonic() + PATIENCE_SECONDS
    send(socket, "backend", backend)
    while len(shown) < 4 * SECONDS:
        if time.monotonic() > end:
            sys.exit(f"there are no times of both backends: {send(socket, 'status')}")
        time.sleep(0.25)
        status = send(socket, "status")
        if status and status["backend"] == backend and all(status["ms"].values()):
            shown.append(status["ms"])
    return {
        f"{name}, while {backend} plays": [
            statistics.median(ms[name][stage] for ms in shown) for stage in STAGES
        ]
        for name in ["gpu", "cpu"]
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "socket")
        with subprocess.Popen([PROGRAM, *sys.argv[1:], "--control", socket]) as player:
            try:
                while not send(socket, "status") and player.poll() is None:
                    time.sleep(0.1)
                for job in ["heavy", "light"] if send(socket, "demo", "heavy") else ["given"]:
                    if job == "light":
                        send(socket, "demo", job)
                    print_table([job, *STAGES], watch(socket, "gpu") | watch(socket, "cpu"))
            finally:
                player.terminate()


if __name__ == "__main__":
    main()
