"""The control socket and `lumafuse send`."""

import json
import os
import socket
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from desktop import exported, numbered_clip
from remote import SOCKET, connect
from tools import (
    decode,
    ffmpeg,
    frame_times,
    make_moving_clip,
    refused,
    run,
    save_image,
    start,
    texture,
    wait_for,
)


def snapshot(studio):
    return decode(studio.send("snapshot")["file"])[0]


@pytest.mark.threads
def test_commands_do_what_options_would(open_studio):
    picture = np.dstack([texture(288, 160, seed) for seed in range(3)])
    save_image("scene.png", picture)
    save_image("patch.png", picture[60:92, 200:240])
    studio = open_studio("scene.png --backend cpu")
    run("-f invert,fill=red -t patch.png --min-score 0.9 --save-preset p.json")
    for command, options in [
        ("filters 'gamma=2,invert'", "-f gamma=2,invert"),
        ("add-filter sharpen 1", "-f sharpen,gamma=2,invert"),
        ("move-filter invert 1", "-f invert,sharpen,gamma=2"),
        ("remove-filter 2", "-f invert,gamma=2"),
        ("change-filter gamma value -5", "-f invert,gamma=1.5"),
        ("switch-filter invert", "-f gamma=1.5"),
        ("template patch.png", "-f gamma=1.5,highlight -t patch.png"),
        ("set-filter highlight color blue", "-f gamma=1.5,highlight=blue -t patch.png"),
        ("fuse off", "-f gamma=1.5,highlight=blue -t patch.png"),
        ("remove-template", "-f gamma=1.5"),
        ("preset p.json", "--preset p.json"),
    ]:
        studio.send(command)
        assert np.array_equal(snapshot(studio), exported(f"scene.png {options}")), command
    status = studio.status()
    assert (status["filters"], status["backend"]) == ("invert,fill=0xff0000", "cpu")
    assert (status["templates"], status["min_score"]) == (["patch.png"], 0.9)
    studio.quit()
    assert not Path(SOCKET).exists()


def test_send_from_another_folder(scene, open_studio):
    studio = open_studio("scene.png -f gray --backend cpu")
    os.mkdir("elsewhere")
    os.rename("patch.png", "elsewhere/patch.png")
    send = f"send ../{SOCKET}"
    run(f"{send} template patch.png", cwd="elsewhere")
    run(f"{send} backend gpu", cwd="elsewhere")
    status = json.loads(run(f"{send} status", cwd="elsewhere").stdout)
    assert (status["filters"], status["backend"]) == ("gray,highlight", "gpu")
    assert status["templates"] == [os.path.abspath("elsewhere/patch.png")]
    refused(f"send {SOCKET} filters grey,nothing", 2, "unknown filter 'nothing'")
    refused(f"send {SOCKET} dance", 2, "unknown command")
    refused(f"send {SOCKET} filters", 2, "filters takes CHAIN")
    refused(f"send {SOCKET} preset missing.json", 1, "cannot read missing.json")
    refused(f"send {SOCKET} overlay", 1, "needs a window")
    assert studio.status()["filters"] == "gray,highlight"
    run(f"send {SOCKET} quit")
    studio.ends()
    refused(f"send {SOCKET} status", 1, SOCKET)
    refused(f"send {SOCKET}", 2, "SOCKET COMMAND")


def test_a_filter_that_does_not_compile_is_an_error(scene, open_studio):
    Path("bad.cl").write_text('FILTER(bad, "", 0) { return oops; }')
    studio = open_studio("scene.png")
    studio.refuses("filters ./bad.cl", "bad.cl:1:")
    studio.refuses("snapshot", "bad.cl is not in effect")
    studio.send("remove-filter bad.cl")
    assert np.array_equal(snapshot(studio), decode("scene.png")[0])
    studio.quit()


@pytest.mark.threads
def test_moving_in_a_file_and_opening_another(scene, open_studio):
    numbered_clip(12, size="288x160")
    studio = open_studio("numbers.mkv --backend cpu")
    studio.send("pause on")
    for command, number in [("seek 7", 70), ("step", 71), ("seek -2.5", 46), ("seek 99", 119)]:
        studio.send(command)
        assert (snapshot(studio)[0, 0, 0], studio.status()["time"]) == (2 * number, number / 10)
    studio.refuses("open missing.mkv", "missing.mkv")
    studio.send("open scene.png")
    assert np.array_equal(snapshot(studio), decode("scene.png")[0])
    studio.refuses("seek 1", "cannot seek")
    studio.quit()


@pytest.mark.threads
def test_many_senders_at_once_lose_no_frame(open_studio):
    numbered_clip(2, size="288x160")
    save_image("patch.png", np.random.default_rng(1).integers(0, 256, (16, 16)))
    studio = open_studio("numbers.mkv --backend cpu --codec ffv1 --output-size 32x32")
    studio.send("record on")
    commands = ["template patch.png", "status", "snapshot", "fuse", "min-score up"]
    commands += ["switch-filter gray", "export-command", "save-preset"]
    with ThreadPoolExecutor(6) as senders:
        list(senders.map(studio.send, commands * 3))
    studio.plays(22)
    studio.quit()
    numbers = decode("lumafuse-0001.mkv", "gray")[:, 0, 0, 0] // 2
    assert len(numbers) >= 22 and (np.diff(numbers) % 20 == 1).all()


@pytest.mark.threads
def test_bad_requests_get_errors_and_hold_up_nothing(open_studio):
    make_moving_clip()
    os.mkfifo("never.json")
    studio = open_studio("clip.mkv --backend cpu")
    unfinished, stuck, silent = connect(), connect(), connect()
    unfinished.sendall(b'{"command": "sta')
    stuck.sendall(b'{"command": "preset", "arguments": ["never.json"]}\n')
    with connect() as connection:
        answers = connection.makefile()
        for request, phrase in [
            (b"status", "a request is like"),
            (b'{"command": 3}', "a request is like"),
            (b'{"command": "status", "extra": 1}', "extra"),
            (b'{"command": "filters", "arguments": "gray"}', "takes a list"),
            (b'{"command": "\xff\x00"}', "a request is like"),
            (b"[" * 60000, "a request is like"),
            (b'{"command": "' + b"x" * 3_000_000 + b'"}', "64 KiB"),
        ]:
            connection.sendall(request + b"\n")
            assert phrase in json.loads(answers.readline())["error"]
        connection.sendall(
            b'\r\n{"command": "min-score", "arguments": [0.5]}\r\n{"command":"status"}'
        )
        connection.shutdown(socket.SHUT_WR)
        assert [json.loads(line).get("min_score") for line in answers] == [None, 0.5]
    studio.plays()
    assert "not finished" in json.loads(unfinished.makefile().readline())["error"]
    studio.quit()
    for connection in [unfinished, stuck, silent]:
        connection.close()


def test_the_socket_is_its_owners_and_replaces_only_a_dead_one(scene, open_studio):
    Path("notes").write_text("mine")
    refused("scene.png --headless --backend cpu --control notes", 1, "not a socket")
    refused(f"scene.png --headless --backend cpu --control {'x' * 120}", 2, "107 bytes")
    assert Path("notes").read_text() == "mine"
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(SOCKET)
    mask = os.umask(0)
    try:
        studio = open_studio("scene.png --backend cpu")
    finally:
        os.umask(mask)
    assert stat.S_IMODE(os.stat(SOCKET).st_mode) == 0o600
    refused(f"scene.png --headless --backend cpu --control {SOCKET}", 1, "another program")
    studio.quit()


@pytest.mark.threads
def test_an_export_answers_but_cannot_be_changed(open_studio):
    os.mkfifo("pipe.y4m")
    header, frame = ffmpeg("-f lavfi -i color=s=16x16 -frames:v 1 -f yuv4mpegpipe -").split(
        b"\n", 1
    )
    with open("pipe.y4m", "r+b", buffering=0) as pipe:
        pipe.write(header + b"\n" + frame * 100)
        export = open_studio("pipe.y4m -f invert -o out.mkv --backend cpu")
        wait_for(lambda: export.status()["frames"] > 10)
        assert export.status()["filters"] == "invert"
        export.refuses("filters gray", "during an export")
        export.quit(130)
    assert len(frame_times("out.partial.mkv")) > 10


def test_a_file_named_send_is_an_input():
    make_moving_clip("send.mkv")
    os.rename("send.mkv", "send")
    assert start("send --headless --backend cpu").wait() == 0
