"""libavdevice's v4l2 code, against tests/stand_ins/camera.c."""

import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from tools import decode, frame_times, read_lines, refused, run, start, wait_for

SMALL = "/dev/video77 --size 320x240 --backend cpu"


def test_the_best_mode_that_reaches_30_fps(camera):
    run("/dev/video77 --frames 5 -o out.mp4", env=camera)
    assert Path("mode").read_text() == "MJPG 1280x720"
    frames = decode("out.mp4")
    assert frames.shape == (5, 720, 1280, 3)
    assert np.abs(frames - (255, 0, 0)).max() <= 4
    assert (
        "/dev/video77  Stand-in camera  (opens as 1280x720 mjpeg at 30 fps)"
        in run("devices", env=camera).stdout.decode()
    )


@pytest.mark.parametrize(
    "wish, mode", [("--size 640x480", "YUYV 640x480"), ("--fps 5", "YUYV 1920x1080")]
)
def test_a_chosen_mode(camera, wish, mode):
    run(f"/dev/video77 {wish} --frames 2 --headless", env=camera)
    assert Path("mode").read_text() == mode


@pytest.mark.parametrize("backend", ["cpu", "gpu"])
def test_frames_keep_their_capture_times(camera, backend):
    run(f"{SMALL} --backend {backend} -f gray --frames 40 -o out.mkv --codec ffv1", env=camera)
    numbers = decode("out.mkv", "gray", "setrange=pc")[:, 0, 0, 0] - 16
    assert np.abs(frame_times("out.mkv") - numbers / 30).max() < 0.002


def test_a_slow_consumer_gets_the_newest_frames(camera):
    process = start(f"{SMALL} -o - --frames 20 --stats stats.json", camera, stdout=subprocess.PIPE)
    process.stdout.readline()
    numbers = []
    for _ in range(20):
        numbers.append(process.stdout.read(6 + 320 * 240 * 2)[6] - 16)
        time.sleep(0.15)
    assert process.stdout.read() == b""
    process.wait(30)
    assert process.returncode == 0
    assert numbers[-1] > 35
    assert read_lines("stats.json")[0]["drops"] >= numbers[-1] - 19


def test_stopping_is_the_normal_end(camera):
    process = start(f"{SMALL} -o out.mp4", camera)
    wait_for(lambda: list(Path().glob(".lumafuse-*")))
    time.sleep(0.5)
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 0
    assert len(frame_times("out.mp4")) > 0


def test_unplugging_keeps_the_recording(camera):
    process = start(f"{SMALL} -o out.mp4", camera)
    wait_for(lambda: list(Path().glob(".lumafuse-*")))
    time.sleep(0.5)
    Path("unplugged").touch()
    assert process.wait(30) == 1
    message = process.stderr.read()
    assert b"unplugged" in message and b"out.partial.mp4" in message
    assert len(frame_times("out.partial.mp4")) > 0


@pytest.mark.parametrize(
    "state, phrase", [("busy", "busy"), ("forbidden", "permission"), ("unplugged", "unplugged")]
)
def test_an_unusable_camera(camera, state, phrase):
    Path(state).touch()
    refused("/dev/video77 -o out.mp4", 1, "/dev/video77", phrase, env=camera)


def test_an_impossible_mode_lists_the_real_ones(camera):
    refused("/dev/video77 --size 123x456 -o out.mp4", 1, "640x480 at 30 fps", env=camera)


def test_the_window_waits_for_the_camera(camera, open_window):
    window = open_window("/dev/video77", camera)
    window.press("o")
    red = np.full((720, 1280, 3), (255, 0, 0))
    window.shows(red, 4)
    Path("unplugged").touch()
    wait_for(lambda: np.abs(window.pixels() - red).max() > 100)
    Path("unplugged").unlink()
    window.shows(red, 4)
    assert "unplugged" in window.finish()
