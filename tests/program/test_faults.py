"""Mistakes get one clear line, and no fault loses work."""

import os
import pty
import resource
import signal
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest
from tools import (
    ffmpeg,
    frame_times,
    make_clip,
    make_moving_clip,
    preload,
    read_lines,
    refused,
    run,
    save_image,
    start,
    texture,
    wait_for,
    waiting_places,
)

ENDLESS = "--input-format lavfi testsrc2=s=160x120"
ON_GPU = "clip.mkv -t patch.png -f gray,highlight -o - --backend gpu"


@pytest.mark.parametrize(
    "arguments, status, phrases",
    [
        ("missing.mp4 -o out.mp4", 1, ["missing.mp4", "No such file"]),
        (". -o out.mp4", 2, ["would both be written to out.mp4", "{name}"]),
        ("clip.mkv -t missing.png -o out.mp4", 1, ["missing.png", "No such file"]),
        ("clip.mkv -f grya -o out.mp4", 2, ["grya", "gray, threshold, threshold=otsu"]),
        ("clip.mkv -f threshold=256 -o out.mp4", 2, ["256", "0 to 255"]),
        ("clip.mkv -f threshold=12x -o out.mp4", 2, ["12x"]),
        ("clip.mkv -f highlight=colr=red -o out.mp4", 2, ["colr", "color, width"]),
        ("clip.mkv -f highlight=redd -o out.mp4", 2, ["redd"]),
        ("clip.mkv -f blur=on=hits -o out.mp4", 2, ["template"]),
        ("clip.mkv -t patch.png -f blur=on=some -o out.mp4", 2, ["hits, rest, person"]),
        ("clip.mkv -t patch.png --scales 2:1", 2, ["--scales"]),
        ("clip.mkv -t patch.png --scales 0.1:0.2 -o out.mp4", 1, ["floor"]),
        ("clip.mkv -t patch.png --region 500,0,9,9 -o out.mp4", 1, ["region"]),
        ("clip.mkv -t patch.png --keep-score 0.9", 2, ["--keep-score"]),
        ("clip.mkv -t patch.png -f blur --max-hits 1 -o out.mp4", 1, ["--max-hits"]),
        ("clip.mkv -o out.mp4 -f " + "gray," * 65, 2, ["64"]),
        ("clip.mkv --backend cuda", 2, ["cuda", "auto|gpu|cpu|reference"]),
        ("clip.mkv --min-score 80", 2, ["--min-score", "80"]),
        ("clip.mkv --min-score nan", 2, ["--min-score"]),
        ("clip.mkv --frames", 2, ["--frames"]),
        ("clip.mkv --shiny", 2, ["--shiny"]),
        ("clip.mkv out.mp4", 2, ["-o"]),
        ("clip.mkv -o out.xyz", 2, ["out.xyz", "mp4"]),
        ("clip.mkv -o out.mp4 --codec nope", 2, ["nope"]),
        ("clip.mkv -o out.webm --codec h264", 2, ["cannot hold"]),
        ("clip.mkv -o out.mov --codec vp9", 2, ["cannot hold", "prores"]),
        ("clip.mkv -o out.mp4 --encoder-option speed=1", 2, ["speed=1"]),
        ("clip.mkv -o out.png", 2, ["--frames 1", "%04d"]),
        ("clip.mkv -t patch.png -o - --hits -", 2, ["standard output"]),
        ("clip.mkv -t patch.png -o out.mp4 --hits ./out.mp4", 2, ["out.mp4"]),
        ("clip.mkv --hits hits.jsonl", 2, ["template"]),
        ("clip.mkv --device nothing -o out.mp4", 2, ["nothing"]),
        ("clip.mkv --start 60 -o out.mp4", 1, ["60"]),
        ("clip.mkv -o nowhere/out.mp4", 1, ["nowhere/out.mp4", "No such file"]),
        ("clip.mkv -t patch.png -o out.mp4 --hits /dev/full", 1, ["No space"]),
        ("clip.mkv -o /dev/full", 1, ["No space"]),
        ("clip.mkv", 1, ["no display"]),
    ],
)
def test_mistakes(arguments, status, phrases):
    make_moving_clip(seconds=0.2)
    refused(arguments, status, *phrases)


@pytest.mark.parametrize(
    "pixels, phrase",
    [
        (np.full((20, 20), 90), "flat"),
        (texture(161, 20), "larger than"),
        (texture(3, 30), "4x4"),
        (texture(2900, 2900), "8388608"),
    ],
)
def test_unusable_templates(pixels, phrase):
    make_clip("clip.mkv", seconds=0.2)
    save_image("bad.png", pixels)
    refused("clip.mkv -t bad.png -o out.mp4 --hits hits.csv", 1, "bad.png", phrase)


def test_inputs_without_usable_video():
    Path("empty.mp4").touch()
    Path("notes.txt").write_text("words\n" * 500)
    Path("notes.mp4").write_text("words\n" * 500)
    ffmpeg("-f lavfi -i sine=d=0.1 sound.wav")
    save_image("wide.png", texture(16400, 4))
    for name, phrase in [
        ("empty.mp4", "empty"),
        ("notes.txt", "no video"),
        ("notes.mp4", "not a video"),
        ("sound.wav", "no video"),
        ("wide.png", "16384"),
    ]:
        refused(f"{name} -o out.mp4", 1, name, phrase)


def test_existing_files_are_safe():
    make_moving_clip()
    Path("old.mp4").write_text("old")
    os.symlink("clip.mkv", "soft.mkv")
    os.link("clip.mkv", "hard.mkv")
    refused("clip.mkv -o old.mp4", 1, "old.mp4", "-y")
    refused("clip.mkv -t patch.png --hits old.mp4", 1, "old.mp4", "-y")
    for alias in ["./clip.mkv", "soft.mkv", "hard.mkv"]:
        refused(f"clip.mkv -y -o {alias}", 2, "is the input")
    full_disk = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))}
    refused("clip.mkv -y -o old.mp4 --backend cpu", 1, "too large", **full_disk)
    assert Path("old.mp4").read_text() == "old"
    run("clip.mkv -y -o old.mp4")
    assert len(frame_times("old.mp4")) == 25


def test_a_closed_pipe():
    process = start(f"{ENDLESS} -o -", stdout=subprocess.PIPE)
    process.stdout.read(10)
    process.stdout.close()
    assert process.wait(60) == 1
    assert b"Broken pipe" in process.stderr.read()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_export_is_playable(number):
    Path("out.mp4").write_text("old")
    terminal, errors = pty.openpty()
    process = start(f"{ENDLESS} --duration 100000 -y -o out.mp4", stderr=errors)
    shown = b""
    while b" left" not in shown:
        shown += os.read(terminal, 4096)
    assert b"fps" in shown and b"%" in shown
    process.send_signal(number)
    while b"backend" not in shown:
        shown += os.read(terminal, 4096)
    assert process.wait(60) == 130
    count = len(frame_times("out.partial.mp4"))
    assert b"out.partial.mp4" in shown and f": {count} frames in".encode() in shown
    assert Path("out.mp4").read_text() == "old"


def test_a_silent_pipe_can_be_interrupted():
    process = start("- -o out.mp4 --backend cpu", stdin=subprocess.PIPE)
    wait_for(
        lambda: (
            len(os.listdir(f"/proc/{process.pid}/fd")) > 3 and "poll" in waiting_places(process)[0]
        )
    )
    process.send_signal(signal.SIGINT)
    assert process.wait(20) == 130


def test_network_inputs():
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/clip.ts"
        Path("list.m3u8").write_text(
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n"
        )
        refused("list.m3u8 -o out.mp4", 1, "list.m3u8")
        server.setblocking(False)
        pytest.raises(BlockingIOError, server.accept)
        server.settimeout(30)
        process = start(f"{address} -o out.mp4")
        with server.accept()[0]:
            process.send_signal(signal.SIGINT)
            assert process.wait(8) == 130
        refused(f"{address} -o out.mp4", 1, "timed out")


def test_without_opencl_auto_runs_on_the_cpu(tmp_path):
    make_clip("clip.mkv")
    none = {"OCL_ICD_VENDORS": str(tmp_path)}
    assert (
        "no OpenCL device" in run("clip.mkv -f gray -o out.mp4 --stats stats.json", env=none).stderr
    )
    assert read_lines("stats.json")[0]["backend"] == "cpu"
    refused("clip.mkv -o other.mp4 --backend gpu", 1, "no OpenCL device", env=none)


@pytest.mark.parametrize(
    "call, separate, moments",
    [
        ("clCreateCommandQueue", True, [2, 3]),
        ("clCreateBuffer", True, [1, 20]),
        ("clCreateKernel", True, [1, 9]),
        ("clSetKernelArg", True, [300]),
        ("clEnqueueNDRangeKernel", True, range(22, 29)),
        ("clEnqueueWriteBuffer", True, [9, 10]),
        ("clEnqueueReadBuffer", True, [9, 10]),
        ("clFlush", True, [5]),
        ("clFinish", True, [9, 10]),
        ("clEnqueueMapBuffer", False, [1, 5]),
        ("clEnqueueUnmapMemObject", False, [5]),
    ],
)
def test_an_opencl_error_moves_the_work_to_the_cpu(call, separate, moments):
    make_moving_clip()
    expected = run(f"{ON_GPU} --hits expected.jsonl")
    if not separate and "(OpenCL CPU)" not in expected.stderr:
        pytest.skip("this device maps no frames")
    for moment in moments:
        env = {**preload("opencl_faults"), "FAILING_CALL": call, "FAILING_FROM": str(moment)}
        result = run(
            f"{ON_GPU} --hits hits.jsonl -y",
            env={**env, **({"SEPARATE_MEMORY": "1"} if separate else {})},
        )
        assert "continuing on the CPU" in result.stderr and call in result.stderr
        assert result.stdout == expected.stdout
        assert read_lines("hits.jsonl") == read_lines("expected.jsonl")


def test_the_heap_stands_in_for_pinned_memory():
    make_moving_clip()
    env = {**preload("opencl_faults"), "FAILING_CALL": "pinning", "FAILING_FROM": "1"}
    assert run(ON_GPU, env=env).stdout == run(f"{ON_GPU} --backend cpu").stdout


def test_overlapped_frames_come_out_in_order():
    make_moving_clip()
    overlapped = run(ON_GPU, env={**preload("opencl_faults"), "SEPARATE_MEMORY": "1"})
    assert "backend gpu" in overlapped.stderr
    assert overlapped.stdout == run(f"{ON_GPU} --backend cpu").stdout


def test_a_failed_build_shows_its_log(tmp_path):
    make_clip("clip.mkv")
    env = {
        **preload("opencl_faults"),
        "FAILING_CALL": "clBuildProgram",
        "FAILING_FROM": "1",
        "XDG_CACHE_HOME": str(tmp_path),
    }
    messages = run("clip.mkv -f gray -o out.mp4 --backend gpu", env=env).stderr
    assert "does not compile" in messages and "error" in messages


def test_the_cache_survives_damage_and_sharing(tmp_path):
    make_clip("clip.mkv", seconds=0.2)
    command, env = (
        "clip.mkv -f threshold -o - --backend gpu",
        {"XDG_CACHE_HOME": str(tmp_path / "cache"), "POCL_CACHE_DIR": str(tmp_path / "pocl")},
    )
    expected = run(f"{command} --backend cpu").stdout
    together = [start(command, env, stdout=subprocess.PIPE) for _ in range(2)]
    assert [process.communicate()[0] for process in together] == [expected] * 2
    entries = list(Path("cache/lumafuse").iterdir())
    times = [entry.stat().st_mtime_ns for entry in entries]
    run(command, env=env)
    assert entries and times == [entry.stat().st_mtime_ns for entry in entries]
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:20])
    for folder in [env["XDG_CACHE_HOME"], "/dev/null/cache"]:
        result = run(command, env={**env, "XDG_CACHE_HOME": folder})
        assert result.stdout == expected and "warning" not in result.stderr
    assert max(entry.stat().st_size for entry in entries) > 20
