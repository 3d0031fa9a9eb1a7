"""Running lumafuse, and making and reading media with FFmpeg's own commands."""

import json
import os
import re
import shlex
import shutil
import struct
import subprocess
import time
import zlib
from functools import cache
from pathlib import Path

import fork_server
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LUMAFUSE_BUILD", ROOT / "build")).resolve()
MODELS = ROOT / "build/models"
# Grace Hopper, by the US Navy.
PORTRAIT = "/usr/share/matplotlib/mpl-data/sample_data/grace_hopper.jpg"
PROGRAM = BUILD / "lumafuse"
FORK_SERVER = BUILD / "tests" / "libfork_server.so"
BACKENDS = ["reference", "cpu", "gpu"]
ONLY_POCL = "pocl.icd"  # for OCL_ICD_VENDORS
MADE_CLIPS = {}


def words(arguments):
    return shlex.split(arguments) if isinstance(arguments, str) else [str(a) for a in arguments]


def environment(more):
    env = {**os.environ, **(more or {})}
    env["LD_PRELOAD"] = f"{env.get('LD_PRELOAD', '')} {preload('keep_loaded')['LD_PRELOAD']}"
    return env


def start(arguments, env=None, **more):
    more.setdefault("stderr", subprocess.PIPE)
    return subprocess.Popen([PROGRAM, *words(arguments)], env=environment(env), **more)


def run(arguments, status=0, env=None, **more):
    result = subprocess.run(
        [PROGRAM, *words(arguments)],
        env=environment(env),
        capture_output=True,
        timeout=200,
        **more,
    )
    result.stderr = result.stderr.decode(errors="replace")
    assert result.returncode == status, result.stderr
    return result


def refused(arguments, status, *phrases, **more):
    """The run fails with one line that has all the phrases, and leaves no file behind."""
    before = set(os.listdir())
    message = run(arguments, status, **more).stderr
    assert message.count("\n") == 1, message
    assert all(phrase in message for phrase in phrases), message
    assert set(os.listdir()) == before


@cache
def device_kinds(drivers=None):
    """Of all OpenCL devices that the program sees: CPU, GPU or accelerator."""
    listing = run("devices", env=drivers and {"OCL_ICD_VENDORS": drivers}).stdout.decode()
    return set(re.findall(r"\((\w+), \d+ compute units", listing))


def needs_program(name):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")


def needs_model(file):
    if not (MODELS / file).exists():
        pytest.skip(f"build/models has no {file}; see .ci/run")


def waiting_places(process):
    """The kernel's functions in which its threads sleep, the main thread's first."""
    if not Path("/proc/self/wchan").exists():
        process.kill()
        pytest.skip("this kernel does not tell where a thread sleeps")
    folder = Path(f"/proc/{process.pid}")
    return [file.read_text() for file in [folder / "wchan", *folder.glob("task/*/wchan")]]


def preload(name):
    return {"LD_PRELOAD": str(BUILD / "tests" / f"lib{name}.so")}


def ffmpeg(arguments, input=b"", **more):
    command = ["ffmpeg", "-v", "error", "-y", *words(arguments)]
    if more:
        return subprocess.check_output(command, input=input, **more)
    return fork_server.check_output(command, input, FORK_SERVER)


def probe(path, *more):
    command = ["ffprobe", "-v", "quiet", "-of", "json", "-show_streams", "-show_format", *more]
    return json.loads(fork_server.check_output([*command, f"file:{path}"], b"", FORK_SERVER))


def video_stream(path):
    return next(s for s in probe(path)["streams"] if s["codec_type"] == "video")


def frame_times(path):
    entries = ["-select_streams", "v:0", "-show_entries", "frame=best_effort_timestamp_time"]
    return np.array(
        [float(f["best_effort_timestamp_time"]) for f in probe(path, *entries)["frames"]]
    )


def decode(path, pixel_format="rgb24", filters="null"):
    """All frames as ffmpeg shows them: frame, row, column, channel."""
    arguments = [
        "-i",
        f"file:{path}",
        "-vf",
        filters,
        "-fps_mode",
        "passthrough",
        "-pix_fmt",
        pixel_format,
    ]
    arguments += ["-sws_flags", "bicubic+accurate_rnd+full_chroma_int"]
    data = ffmpeg([*arguments, "-c:v", "pam", "-f", "image2pipe", "-"])
    header = data[: data.index(b"ENDHDR\n") + 7]
    width, height, channels, top = (int(header.split()[i]) for i in (2, 4, 6, 8))
    sample = np.dtype(">u2" if top > 255 else "u1")
    layout = [("header", f"V{len(header)}"), ("pixels", sample, (height, width, channels))]
    return np.frombuffer(data, layout)["pixels"].astype(int)


def raw_frames(path):
    return ffmpeg(["-i", path, "-fps_mode", "passthrough", "-f", "rawvideo", "-"])


def png_chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def save_image(path, pixels):
    """A PNG is written here, since starting ffmpeg takes longer than most tests."""
    height, width = pixels.shape[:2]
    colour_type = {1: 0, 3: 2, 4: 6}[pixels.size // (width * height)]
    rows = np.pad(pixels.astype("u1").reshape(height, -1), ((0, 0), (1, 0)))
    data = b"\x89PNG\r\n\x1a\n"
    data += png_chunk(b"IHDR", struct.pack(">IIBB3x", width, height, 8, colour_type))
    data += png_chunk(b"IDAT", zlib.compress(rows.tobytes(), 1)) + png_chunk(b"IEND", b"")
    if str(path).endswith(".png"):
        Path(path).write_bytes(data)
    else:
        ffmpeg(["-i", "-", "-update", 1, f"file:{path}"], input=data)


def save_frames(path, frames):
    """Gray ones, ten a second."""
    height, width = frames[0].shape
    data = np.stack(frames).astype("u1").tobytes()
    ffmpeg(f"-f rawvideo -pix_fmt gray -s {width}x{height} -r 10 -i - -c:v ffv1 {path}", input=data)


def texture(width, height, seed=0, grain=4):
    """Seeded detail that survives compression."""
    blocks = np.random.default_rng(seed).integers(0, 256, (height // grain + 1, width // grain + 1))
    return np.kron(blocks, np.ones((grain, grain), int))[:height, :width]


def make_clip(path, more="", size="160x120", seconds=1):
    arguments = words(f"-f lavfi -i testsrc2=s={size}:r=25:d={seconds} {more}")
    inputs = [Path(word).read_bytes() for word in arguments if os.path.isfile(word)]
    key = (path, *arguments, *inputs)
    if key in MADE_CLIPS:
        Path(path).write_bytes(MADE_CLIPS[key])
        return
    ffmpeg([*arguments, f"file:{path}"])
    if os.path.isfile(path):
        MADE_CLIPS[key] = Path(path).read_bytes()


def make_moving_clip(path="clip.mkv", size="160x120", seconds=1, more="-crf 12"):
    """patch.png, 32x24, is at (10 + 2 n, 40) in frame n."""
    save_image("patch.png", texture(32, 24))
    make_clip(
        path, f"-i patch.png -filter_complex overlay=10+2*round(t*25):40 {more}", size, seconds
    )


def fed_frames(width, height):
    """What the stand-in for a virtual camera has got."""
    data = np.fromfile("fed", "u1")
    size = width * height * 3 // 2
    return data[: len(data) // size * size].reshape(-1, height * 3 // 2, width).astype(int)


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def hits(arguments, **more):
    return [json.loads(line) for line in run(f"{arguments} --hits -", **more).stdout.splitlines()]


def wait_for(condition, seconds=60):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, "timed out"
        time.sleep(0.05)
    return result
