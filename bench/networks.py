"""Times the networks at 1080p, alone and in whole runs, beside cuDNN, ONNX Runtime and FFmpeg.

It needs a GPU, and PyTorch with CUDA for cuDNN. The clip should show faces.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from common import CORES, PROGRAM, ffmpeg, lumafuse_json, median_ms, print_table, seconds_of
from torch.nn import functional

CLIP_FRAMES = 120
NETWORKS = {
    "yunet.onnx": (255, (1, 3, 1088, 1920)),
    "selfie_segmentation.onnx": (1, (1, 3, 256, 256)),
}

# YuNet's operators. Each takes a node's attributes, and then its inputs.
OPERATORS: dict[str, Callable[..., Any]] = {
    "Conv": lambda given, x, weights, bias: functional.conv2d(
        x,
        weights,
        bias,
        given.get("strides", 1),
        given.get("pads", [0])[0],
        1,
        given.get("group", 1),
    ),
    "Relu": lambda _, x: x.relu(),
    "Sigmoid": lambda _, x: x.sigmoid(),
    "Add": lambda _, x, y: x + y,
    "MaxPool": lambda given, x: functional.max_pool2d(x, given["kernel_shape"], given["strides"]),
    "Resize": lambda _, x, scales: functional.interpolate(x, scale_factor=scales[2:]),
    "Transpose": lambda given, x: x.permute(given["perm"]),
    "Reshape": lambda _, x, shape: x.reshape(shape),
    "Identity": lambda _, x: x,
}


def on_device(values: Any) -> Any:  # noqa: ANN401
    tensor = torch.tensor(values).cuda().half()
    return tensor.contiguous(memory_format=torch.channels_last) if tensor.ndim == 4 else tensor


def cudnn_ms(path: Path, shape: tuple[int, ...]) -> float:
    """Layer by layer in half precision, replayed as a CUDA graph so that Python costs nothing."""
    torch.backends.cudnn.benchmark = True
    graph = onnx.load(path).graph
    weights = {name for node in graph.node if node.op_type == "Conv" for name in node.input}
    values = {"input": on_device(np.random.default_rng(1).uniform(0, 255, shape))}
    for constant in graph.initializer:
        array = onnx.numpy_helper.to_array(constant)
        values[constant.name] = on_device(array) if constant.name in weights else array.tolist()

    def run() -> None:
        for node in graph.node:
            given = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
            inputs = [values[name] for name in node.input if name]
            values[node.output[0]] = OPERATORS[node.op_type](given, *inputs)

    run()
    recording = torch.cuda.CUDAGraph()
    with torch.cuda.graph(recording):
        run()
    return median_ms(lambda _: (recording.replay(), torch.cuda.synchronize()), range(100))


def runtime_ms(path: Path, shape: tuple[int, ...]) -> float:
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = CORES
    session = onnxruntime.InferenceSession(path, settings, ["CPUExecutionProvider"])
    picture = np.random.default_rng(1).random(shape, np.float32)
    return median_ms(lambda _: session.run(None, {"input": picture}), range(20))


def compare_networks(program: Path, models: Path) -> None:
    rows: dict[str, list[float | None]] = {}
    for file, (white, shape) in NETWORKS.items():
        timer, given = program.parent / "tests/time_network", "input=" + "x".join(map(str, shape))
        own = [
            lumafuse_json(timer, models, file, form, white, given)["ms"]
            for form in ("tuned", "portable")
        ]
        cudnn = cudnn_ms(models / file, shape) if file == "yunet.onnx" else None
        rows[file] = [*own, cudnn, runtime_ms(models / file, shape)]
    print_table(["the bare network, ms", "lumafuse", "portable", "cuDNN", "ONNX Runtime"], rows)


def run_quietly(*command: object) -> None:
    subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, check=True)


def peak_megabytes(*command: object) -> float:
    """A small process starts it, since a child's peak counts what its parent held."""
    starter = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(subprocess.check_output([sys.executable, "-c", starter, *map(str, command)])) / 1000


def compare_runs(start: list[object], clip: Path, frames: int, folder: Path) -> None:
    short, long, stats = folder / "short.mp4", folder / "long.mp4", folder / "stats.json"
    part = ["-an", "-frames:v", CLIP_FRAMES, "-vf", "scale=1920:1080", "-pix_fmt", "yuv420p"]
    ffmpeg("-stream_loop", -1, "-i", clip, *part, "-preset", "fast", short)
    ffmpeg("-stream_loop", frames // CLIP_FRAMES, "-i", short, "-c", "copy", long)

    def measure(count: int, *job: object) -> list[float | None]:
        command = [*start, long, *job, "--frames"]
        # This builds and tunes the kernels too.
        run_quietly(*command, min(count, 300), "--stats", stats)
        stages = json.loads(stats.read_text())["stages"]
        fps = count / seconds_of(lambda: run_quietly(*command, count))
        return [fps, *(stages[name]["median"] for name in ("frame", "model", "host"))]

    faces, blur = ["--find", "faces", "--hits", "-"], ["-f", "blur=on=background", "-o", "-"]
    on_cpu, few = ["--backend", "cpu"], frames // 40
    decoding = seconds_of(lambda: ffmpeg("-i", long, "-frames:v", frames, "-f", "null", "-"))
    rows: dict[str, list[float | None]] = {
        "ffmpeg, decoding alone": [frames / decoding, None, None, None],
        "faces": measure(frames, *faces),
        "faces, --hwaccel cuda": measure(frames, *faces, "--hwaccel", "cuda"),
        "faces, portable form": measure(frames, *faces, "--gpu-instructions", "portable"),
        "faces, CPU": measure(few, *faces, *on_cpu),
        "blurred background": measure(frames, *blur),
        "blurred background, CPU": measure(4 * few, *blur, *on_cpu),
    }
    print_table(["whole runs", "fps", "frame, ms", "model, ms", "host, ms"], rows)


def compare_memory(start: list[object], clip: Path, folder: Path) -> None:
    large = folder / "large.y4m"
    ffmpeg("-i", clip, "-frames:v", 1, "-vf", "scale=7680:4320", "-pix_fmt", "yuv420p", large)
    job = [*start, large, "--find", "faces", "--hits", "-", "--backend"]
    sizes: list[float | None] = [peak_megabytes(*job, backend) for backend in ("gpu", "cpu")]
    print_table(["resident memory, MB", "GPU", "CPU"], {"faces in one 8K frame": sizes})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--models", type=Path, default=PROGRAM.parent / "models")
    parser.add_argument("--frames", type=int, default=2400)
    parser.add_argument("--program", type=Path, default=PROGRAM)
    options = parser.parse_args()
    compare_networks(options.program, options.models)
    start = [options.program, "--models", options.models, "-y"]
    with tempfile.TemporaryDirectory() as folder:
        compare_runs(start, options.clip, options.frames, Path(folder))
        compare_memory(start, options.clip, Path(folder))


if __name__ == "__main__":
    main()
