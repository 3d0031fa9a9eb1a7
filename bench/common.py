"""What the benchmark scripts share."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

PROGRAM = Path(__file__).parents[1] / "build" / "lumafuse"


def ffmpeg(*arguments: object, data: bytes = b"", timeout: float | None = None) -> bytes:
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(
        command, input=data, stdout=subprocess.PIPE, check=True, timeout=timeout
    ).stdout


def lumafuse_json(program: Path, *arguments: object) -> Any:  # noqa: ANN401
    return json.loads(subprocess.check_output([program, *map(str, arguments)]))


def has_gpu(program: Path) -> bool:
    return b"(GPU," in subprocess.check_output([program, "devices"])


def seconds_of(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def median_ms(action: Callable[[Any], object], inputs: Sequence[object]) -> float:
    """Once over the inputs, after a run that warms up."""
    action(inputs[0])
    times = []
    for item in inputs:
        start = time.perf_counter()
        action(item)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def print_table(
    columns: Sequence[str], rows: dict[str, list[float | None]], digits: int = 3
) -> None:
    print("| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")
    for name, values in rows.items():
        cells = ["-" if value is None else f"{float(f'{value:.{digits}g}'):g}" for value in values]
        print("| " + " | ".join([name, *cells]) + " |", flush=True)
    print()
