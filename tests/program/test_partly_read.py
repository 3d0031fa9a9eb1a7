"""Nothing is called absent from an input that was only partly read, and no picture is half used."""

from pathlib import Path

import numpy as np
import pytest
from tools import ffmpeg, make_clip, probe, refused, run, save_image, texture

ABSENT = "-t secret.png --expect absent --backend cpu"


@pytest.fixture(autouse=True)
def secret():
    save_image("secret.png", texture(32, 24))


@pytest.mark.parametrize(
    "name, more",
    [
        ("in.mkv", "-preset ultrafast"),
        ("in.mp4", "-preset ultrafast -movflags faststart"),
        ("in.ts", "-c:v mpeg2video"),
        ("in.avi", "-c:v mjpeg"),
        ("mpeg4.avi", "-c:v mpeg4 -bf 2 -g 1000"),
        ("in.jpg", "-frames:v 1"),
    ],
)
def test_absence_is_not_confirmed_in_a_damaged_file(name, more):
    make_clip(name, more)
    run(f"{name} {ABSENT}")
    data = Path(name).read_bytes()
    middle = len(data) * 2 // 3
    for damaged in [data[:middle], data[:middle] + b"\xff\0" * 300 + data[middle + 600 :]]:
        Path(name).write_bytes(damaged)
        refused(f"{name} {ABSENT}", 1, name, "damaged")


@pytest.mark.parametrize("filler", [b"\0", b"\x42", b"\xff"])
def test_a_hole_in_matroskas_last_cluster_is_noticed(filler):
    make_clip("in.mkv", "-preset ultrafast")
    data = Path("in.mkv").read_bytes()
    second_block = int(probe("in.mkv", "-show_packets")["packets"][1]["pos"]) - 3
    Path("in.mkv").write_bytes(data[:second_block] + filler * 64 + data[second_block + 64 :])
    refused(f"in.mkv {ABSENT}", 1, "damaged or cut short at 0.0")


def test_damage_after_the_wanted_part_does_not_count():
    make_clip("in.mkv", "-preset ultrafast")
    Path("in.mkv").write_bytes(Path("in.mkv").read_bytes()[:-3000])
    run(f"in.mkv {ABSENT} --duration 0.6")
    run(f"in.mkv {ABSENT} --frames 15")


def test_absence_is_not_confirmed_beside_another_video():
    make_clip("in.mkv", "-i secret.png -map 0 -map 1 -c:v ffv1", seconds=0.2)
    refused(f"in.mkv {ABSENT}", 1, "several videos", "0, 1", "--stream")
    run(f"in.mkv {ABSENT} --stream 0")
    run(f"in.mkv {ABSENT} --stream 1", 3)


def test_absence_is_not_confirmed_in_a_picture_that_was_shrunk():
    save_image("1.png", texture(40, 40, 1))
    save_image("2.png", np.pad(texture(32, 24), 300))
    refused(f"%d.png {ABSENT}", 1, "grows from 40x40 to 632x624")


def test_a_jpeg_that_is_cut_short_gets_a_warning():
    ffmpeg("-i secret.png whole.jpg")
    data = Path("whole.jpg").read_bytes()
    Path("longer.jpg").write_bytes(data + b"a maker's trailer")
    assert "warning" not in run("longer.jpg --headless --backend cpu").stderr
    Path("cut.jpg").write_bytes(data[:-100])
    assert "cut short" in run("cut.jpg --headless --backend cpu").stderr


@pytest.mark.parametrize("use", ["-t {}", "-f overlay={}"])
def test_a_picture_that_is_cut_short_or_moves_is_refused(use):
    ffmpeg("-i secret.png cut.jpg")
    Path("cut.jpg").write_bytes(Path("cut.jpg").read_bytes()[:-100])
    make_clip("moving.gif", size="16x16", seconds=0.2)
    for name, cause in [("cut.jpg", "damaged"), ("moving.gif", "moves")]:
        refused(f"secret.png {use.format(name)} -o out.png --backend cpu", 1, name, cause)
