"""libavdevice's v4l2 code, against tests/stand_ins/camera.c."""

import signal
import time
from pathlib import Path

import numpy as np
import pytest
from tools import (
    decode,
    fed_frames,
    ffmpeg,
    frame_times,
    make_clip,
    read_lines,
    refused,
    run,
    save_image,
    start,
    texture,
    video_stream,
    wait_for,
)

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


def test_any_mode_in_a_stepwise_range(camera):
    Path("stepwise").touch()
    run("/dev/video77 --size 500x282 --fps 50 --frames 3 -o out.mkv --backend cpu", env=camera)
    assert Path("mode").read_text() == "YUYV 500x282"
    assert np.allclose(np.diff(frame_times("out.mkv")), 0.02)
    refused("/dev/video77 --size 1920x1080 -o out.mp4", 1, "1600x1080", env=camera)


@pytest.mark.parametrize(
    "state, colours", [("usual", ["smpte170m", "tv"]), ("full-709", ["bt709", "pc"])]
)
def test_colours_are_the_drivers(camera, state, colours):
    Path(state).touch()
    run("/dev/video77 --fps 5 --frames 1 -o out.mkv --codec ffv1 --backend cpu", env=camera)
    assert [video_stream("out.mkv")[key] for key in ["color_space", "color_range"]] == colours


def test_a_multi_planar_camera_is_listed(camera):
    Path("multi-planar").touch()
    assert "Stand-in camera  (opens as 1280x720" in run("devices", env=camera).stdout.decode()


def test_a_camera_without_usable_buffers_times_out(camera):
    Path("garbled").touch()
    assert "no usable picture" in run(f"{SMALL} -o out.mp4", 1, env=camera).stderr


@pytest.mark.parametrize("backend", ["cpu", "gpu"])
def test_frames_keep_their_capture_times(camera, backend):
    run(f"{SMALL} --backend {backend} -f gray --frames 40 -o out.mkv --codec ffv1", env=camera)
    numbers = decode("out.mkv", "gray", "setrange=pc")[:, 0, 0, 0] - 16
    assert np.abs(frame_times("out.mkv") - numbers / 30).max() < 0.002


def test_a_slow_consumer_gets_the_newest_frames(camera, open_studio):
    export = open_studio(f"{SMALL} -o - --frames 20 --stats stats.json", camera)
    started = int(Path("started").read_text()) / 1e6
    wait_for(lambda: time.monotonic() > started + 50 / 30)  # until the camera has made frame 50
    output = export.process.stdout
    output.readline()
    numbers = [output.read(6 + 320 * 240 * 2)[6] - 16 for _ in range(20)]
    assert output.read() == b""
    export.ends()
    assert numbers[-1] > 45
    assert read_lines("stats.json")[0]["drops"] >= numbers[-1] - 19


@pytest.mark.threads
def test_stopping_is_the_normal_end(camera, open_studio):
    export = open_studio(f"{SMALL} -o out.mp4", camera)
    export.plays()
    export.process.send_signal(signal.SIGINT)
    export.ends()
    assert len(frame_times("out.mp4")) >= 3


def test_unplugging_keeps_the_recording(camera, open_studio):
    export = open_studio(f"{SMALL} -o out.mp4", camera)
    export.plays()
    Path("unplugged").touch()
    message = export.ends(1)
    assert "unplugged" in message and "out.partial.mp4" in message
    assert len(frame_times("out.partial.mp4")) >= 3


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


def test_a_virtual_camera_gets_the_filtered_webcam(camera):
    run(f"{SMALL} -f invert --frames 10 -o /dev/video78", env=camera)
    assert Path("fed_format").read_text() == "YU12 320x240 30 fps"
    frames = fed_frames(320, 240)
    assert frames.size == Path("fed").stat().st_size and len(frames) == 10
    assert frames[0, 0, 0] > 200 and (np.diff(frames[:, 0, 0]) < 0).all()
    assert (frames[:, :240] == frames[:, :1, :1]).all() and (frames[:, 240:] == 128).all()
    assert (
        "/dev/video78  Stand-in loopback  (a virtual camera"
        in run("devices", env=camera).stdout.decode()
    )


def test_a_virtual_camera_gets_limited_range_at_the_wanted_size(camera):
    run("/dev/video77 --frames 2 --output-size 640x -o /dev/video78", env=camera)
    frame = fed_frames(640, 360)[1]
    assert np.abs(frame[[0, 360, 450], 0] - (81, 90, 240)).max() <= 1


def test_a_file_reaches_a_virtual_camera_at_its_own_pace(camera):
    make_clip("clip.mkv", "-vf format=yuv444p10,crop=161:121 -c:v ffv1", "200x200")
    Path("padded").touch()
    began = time.monotonic()
    assert "padded" in run("clip.mkv -f fill=white -o /dev/video78", env=camera).stderr
    assert time.monotonic() - began > 0.9
    assert Path("fed_format").read_text() == "YU12 162x122 25 fps"
    frames = fed_frames(162 + 32, 122)
    assert len(frames) == 25 and (frames[:, :122, :162] == 235).all()


@pytest.mark.parametrize(
    "state, phrase", [("absent", "modprobe"), ("taken", "another program"), ("locked", "640x480")]
)
def test_an_unusable_virtual_camera(camera, state, phrase):
    for name in [state, "fed", "fed_format"]:
        Path(name).touch()
    refused("frame.jpg -o /dev/video78", 1, "/dev/video78", phrase, env=camera)
    refused("frame.jpg -o /dev/video78 --crf 3", 2, "raw frames", env=camera)
    refused("/dev/video78 -o /dev/video78", 2, "is the input", env=camera)


def test_the_window_steers_a_virtual_camera_and_mirrors_only_itself(camera, open_window):
    ffmpeg(
        "-f lavfi -i color=white:s=1280x720,drawbox=w=640:t=fill -frames:v 1 -pix_fmt yuvj422p frame.jpg"
    )
    window = open_window(
        "/dev/video77 --mirror -o /dev/video78 --output-size 64x36 --window --stats s.json", camera
    )
    window.press("o")
    window.shows(decode("frame.jpg")[0][:, ::-1])
    assert list(fed_frames(64, 36)[-1, 0, [0, 63]]) == [16, 235]
    window.press("p a i n v Return")
    wait_for(lambda: list(fed_frames(64, 36)[-1, 0, [0, 63]]) == [235, 16])
    window.finish()
    stages = read_lines("s.json")[0]["stages"]
    assert stages["delay"]["median"] > stages["frame"]["median"]


def test_the_screen_is_an_input(display, open_window):
    if b"no input format" in start("--input-format x11grab :none --headless").communicate()[1]:
        pytest.skip("the FFmpeg that lumafuse is linked with cannot grab screens")
    picture = np.dstack([texture(864, 480, seed, 8) for seed in range(3)])
    save_image("scene.png", picture)
    save_image("patch.png", picture[200:264, 600:680])
    window = open_window("scene.png")
    window.press("o")
    window.shows(picture)
    grab = f"--input-format x11grab {display}+100,100 --size 700x300 --fps 10"
    run(f"{grab} --frames 3 -t patch.png -f fill=red --hits hits.jsonl -o %d.png")
    assert [(hit["x"], hit["y"]) for hit in read_lines("hits.jsonl")] == [(500, 100)] * 3
    picture[200:264, 600:680] = (255, 0, 0)
    assert np.abs(decode("3.png")[0] - picture[100:400, 100:800]).max() <= 2
    window.finish()
