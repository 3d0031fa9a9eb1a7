"""What the benchmark scripts share."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

PROGRAM = Path(__file__).parents[1] / "build" / "lumafuse"
ENCODING = ["-preset", "veryfast", "-crf", "18"]  # with which FFmpeg encodes as lumafuse does
CORES = len(os.sched_getaffinity(0))


def ffmpeg(*arguments: object, data: bytes = b"", timeout: float | None = None) -> bytes:
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(
        command, input=data, stdout=subprocess.PIPE, check=True, timeout=timeout
    ).stdout


def lumafuse_json(program: Path, *arguments: object) -> Any:  # noqa: ANN401
    return json.loads(subprocess.check_output([program, *map(str, arguments)]))


def send(socket: Path, *words: str) -> Any:  # noqa: ANN401
    """The answer, or None if the command fails."""
    result = subprocess.run([PROGRAM, "send", socket, *words], capture_output=True)
    return json.loads(result.stdout) if result.returncode == 0 else None


def has_gpu(program: Path) -> bool:
    return b"(GPU," in subprocess.check_output([program, "devices"])


def seconds_of(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def median_ms(action: Callable[[Any], object], inputs: Sequence[object]) -> float:
    """Once over the inputs, after a run that warms up."""
    action(inputs[-1])
    times = []
    for item in inputs:
        start = time.perf_counter()
        action(item)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def side_by_side_ms(action: Callable[[Any], object], inputs: Sequence[object]) -> float:
    """The time for each input when every core works on inputs of its own, after a warm-up."""

    def work(core: int) -> None:
        for item in inputs[core::CORES]:
            action(item)

    with ThreadPoolExecutor(CORES) as pool:
        rounds = [seconds_of(lambda: list(pool.map(work, range(CORES)))) for _ in range(3)]
    return 1000 * min(rounds) / len(inputs)


def print_table(
    columns: Sequence[str], rows: dict[str, list[float | None]], digits: int = 3
) -> None:
    print("| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")
    for name, values in rows.items():
        cells = ["-" if value is None else f"{float(f'{value:.{digits}g}'):g}" for value in values]
        print("| " + " | ".join([name, *cells]) + " |", flush=True)
    print()
