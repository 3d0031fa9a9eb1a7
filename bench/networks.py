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
    "text_detection.onnx": (1, (1, 3, 1088, 1920)),
}


def padded(given: dict[str, Any], x: Any) -> Any:  # noqa: ANN401
    """For a window of 2x2 that keeps the size."""
    return functional.pad(x, (0, 1, 0, 1)) if given.get("auto_pad") == b"SAME_UPPER" else x


# The operators of the two detectors. Each takes a node's attributes, and then its inputs.
OPERATORS: dict[str, Callable[..., Any]] = {
    "Conv": lambda given, x, weights, bias=None: functional.conv2d(
        padded(given, x),
        weights,
        bias,
        given.get("strides", 1),
        given.get("pads", [0, 0])[:2],
        1,
        given.get("group", 1),
    ),
    "ConvTranspose": lambda given, x, weights: functional.conv_transpose2d(
        x, weights, stride=given["strides"]
    ),
    "Mul": lambda _, x, y: x * y,
    "Div": lambda _, x, y: x / y,
    "Erf": lambda _, x: x.erf(),
    "HardSigmoid": lambda given, x: (given["alpha"] * x + given["beta"]).clamp(0, 1),
    "GlobalAveragePool": lambda _, x: x.mean((2, 3), keepdim=True),
    "ReduceMean": lambda given, x: x.mean(given["axes"], keepdim=True),
    "Concat": lambda given, *parts: torch.cat(parts, given["axis"]),
    "Relu": lambda _, x: x.relu(),
    "Sigmoid": lambda _, x: x.sigmoid(),
    "Add": lambda _, x, y: x + y,
    "MaxPool": lambda given, x: functional.max_pool2d(
        padded(given, x), given["kernel_shape"], given["strides"]
    ),
    "Resize": lambda _, x, *more: functional.interpolate(x, scale_factor=more[-1][2:]),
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
    plain = [node for node in graph.node if node.op_type in ("Resize", "Reshape")]
    numbers = {name for node in plain for name in node.input[1:]}
    values = {graph.input[0].name: on_device(np.random.default_rng(1).uniform(0, 255, shape))}
    for constant in graph.initializer:
        array = onnx.numpy_helper.to_array(constant)
        values[constant.name] = array.tolist() if constant.name in numbers else on_device(array)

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
    inputs = {session.get_inputs()[0].name: picture}
    return median_ms(lambda _: session.run(None, inputs), range(10))


def compare_networks(program: Path, models: Path) -> None:
    rows: dict[str, list[float | None]] = {}
    for file, (white, shape) in NETWORKS.items():
        timer = program.parent / "tests/time_network"
        given = onnx.load(models / file).graph.input[0].name + "=" + "x".join(map(str, shape))
        own = [
            lumafuse_json(timer, models, file, form, white, given)["ms"]
            for form in ("tuned", "portable")
        ]
        cudnn = None if file.startswith("selfie") else cudnn_ms(models / file, shape)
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
    # It plays forward and then backward, so that a target is not lost at a cut when it repeats.
    graph = (
        f"trim=end_frame={CLIP_FRAMES // 2},scale=1920:1080,split[a][b];[b]reverse[c];[a][c]concat"
    )
    encoding = ["-an", "-pix_fmt", "yuv420p", "-preset", "fast"]
    ffmpeg("-i", clip, "-filter_complex", graph, *encoding, short)
    ffmpeg("-stream_loop", frames // CLIP_FRAMES, "-i", short, "-c", "copy", long)

    def measure(count: int, *job: object) -> list[float | None]:
        command = [*start, long, *job, "--frames"]
        # This builds and tunes the kernels too.
        run_quietly(*command, min(count, 300), "--stats", stats)
        stages = json.loads(stats.read_text())["stages"]
        fps = count / seconds_of(lambda: run_quietly(*command, count))
        return [fps, *(stages[name]["median"] for name in ("frame", "model", "host"))]

    faces, blur = ["--find", "faces", "--hits", "-"], ["-f", "blur=on=background", "-o", "-"]
    track = ["--track", "760,200,400,400@0", "--hits", "-"]
    on_cpu, few = ["--backend", "cpu"], frames // 100
    decoding = seconds_of(lambda: ffmpeg("-i", long, "-frames:v", frames, "-f", "null", "-"))
    rows: dict[str, list[float | None]] = {
        "ffmpeg, decoding alone": [frames / decoding, None, None, None],
        "faces": measure(frames, *faces),
        "faces, --hwaccel cuda": measure(frames, *faces, "--hwaccel", "cuda"),
        "faces, portable form": measure(frames, *faces, "--gpu-instructions", "portable"),
        "faces, CPU": measure(few, *faces, *on_cpu),
        "blurred background": measure(frames, *blur),
        "blurred background, CPU": measure(4 * few, *blur, *on_cpu),
        "a target": measure(frames, *track),
        "a target, CPU": measure(4 * few, *track, *on_cpu),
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
    parser.add_argument("--frames", type=int, default=10_000)
    parser.add_argument("--program", type=Path, default=PROGRAM)
    options = parser.parse_args()
    compare_networks(options.program, options.models)
    start = [options.program, "--models", options.models, "-y"]
    with tempfile.TemporaryDirectory() as folder:
        compare_runs(start, options.clip, options.frames, Path(folder))
        compare_memory(start, options.clip, Path(folder))


if __name__ == "__main__":
    main()
