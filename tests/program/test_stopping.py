"""However a run is stopped, and whatever it is asked to write, no file is lost."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from tools import (
    ffmpeg,
    frame_times,
    make_clip,
    make_moving_clip,
    refused,
    start,
    wait_for,
    waiting_places,
)

ENDLESS = "--input-format lavfi testsrc2=s=160x120 --backend cpu"


@pytest.mark.parametrize(
    "arguments, phrase",
    [
        ("file:clip.mkv -o clip.mkv", "is the input"),
        ("clip.mkv -t folder --frames 1 -o folder/deep/patch.png", "is a template"),
        ("f%02d.png --frames 1 -o f03.png", "is the input"),
        ("f%02d.png -o ./f%02d.png", "is the input"),
        ("f03.png -o f%02d.png", "is the input"),
        ("clip.mkv -t f03.png -o f%02d.png", "is a template"),
        ("clip.mkv --boxes boxes.csv --hits boxes.csv", "has the boxes"),
        ("list.ffconcat -o clip.mkv", "part of the input"),
    ],
)
def test_nothing_that_is_read_is_replaced(arguments, phrase):
    make_moving_clip(seconds=0.2)
    ffmpeg("-i clip.mkv f%02d.png")
    os.renames("patch.png", "folder/deep/patch.png")
    Path("boxes.csv").write_text("frame,x,y,w,h\n0,0,0,9,9\n")
    Path("list.ffconcat").write_text("ffconcat version 1.0\nfile clip.mkv\n")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    refused(f"{arguments} -y --backend cpu", 2, phrase)
    assert before == {path: path.read_bytes() for path in Path().rglob("*.*")}


def is_writing():
    return any(path.stat().st_size for path in Path().glob(".*"))


def test_a_file_that_appears_meanwhile_is_kept():
    make_clip("in.y4m")
    process = start("- -o out.y4m --backend cpu", stdin=subprocess.PIPE)
    process.stdin.write(Path("in.y4m").read_bytes())
    wait_for(is_writing)
    Path("out.y4m").write_text("new")
    assert b"out.partial.y4m" in process.communicate()[1] and process.returncode == 1
    assert Path("out.y4m").read_text() == "new"
    assert len(frame_times("out.partial.y4m")) == 25


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGQUIT, signal.SIGXCPU])
def test_every_way_to_stop_leaves_the_partial_file(number):
    process = start(f"{ENDLESS} --duration 100000 -o out.mp4")
    wait_for(is_writing)
    process.send_signal(number)
    assert process.wait(60) == 130
    assert os.listdir() == ["out.partial.mp4"] and len(frame_times("out.partial.mp4"))


def start_blocked(arguments):
    """Until its standard output, which nobody reads, is full."""
    process = start(f"{ENDLESS} --duration 100000 {arguments}", stdout=subprocess.PIPE)
    wait_for(lambda: any("pipe_w" in place for place in waiting_places(process)))
    return process


def test_a_blocked_report_leaves_the_video_playable():
    process = start_blocked("--box 0,0,9,9 -f fill --hits - -o out.mp4")
    process.terminate()
    assert process.wait(60) == 130
    assert os.listdir() == ["out.partial.mp4"] and len(frame_times("out.partial.mp4"))


def test_a_second_signal_ends_the_program():
    process = start_blocked("--box 0,0,9,9 -f fill --hits hits.csv -o -")
    while process.poll() is None:
        process.send_signal(signal.SIGINT)
        time.sleep(0.1)
    assert process.returncode == 130
    assert os.listdir() == ["hits.partial.csv"]


@pytest.mark.harmful_kernel
def test_a_kernel_that_never_ends():
    Path("spin.cl").write_text(
        'FILTER(spin, "Stays on white", 0) { for (volatile int y = p.y; y > 200;) {} return p; }'
    )
    ffmpeg(r"-f lavfi -i color=s=320x240:d=1,geq=16+219*gte(N\\,10):128:128 in.y4m")
    process = start("in.y4m -f ./spin.cl -o out.y4m")
    try:
        wait_for(lambda: sum(path.stat().st_size for path in Path().glob(".*")) > 9 * 320 * 360)
        process.terminate()
        assert process.wait(60) == 130
    finally:
        process.kill()
    assert sorted(os.listdir()) == ["in.y4m", "out.partial.y4m", "spin.cl"]
    assert len(frame_times("out.partial.y4m")) == 10
