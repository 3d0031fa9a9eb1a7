"""No name sends the terminal a command, or forges a line."""

import json
import os
import pty
import re
import subprocess
import tty
from pathlib import Path

import pytest
from remote import SOCKET
from tools import ffmpeg, make_moving_clip, run, save_image, start, texture

NAME = "a\x1b[2J\x7f\x9b\r\x08\nforged é"
NOT_UTF8 = os.fsdecode(b"a\x9b\xe2\x1b[2J\nforged")


def assert_harmless(shown):
    """Returns the text without the codes that redraw the progress line."""
    text = re.sub(
        r"^\r[^\r\n]*?\x1b\[K|(?<=\x1b\[K)\r[^\r\n]*?\x1b\[K", "", shown.decode(), flags=re.M
    )
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]|^forged", text, re.M), repr(text)
    assert "forged" in text
    return text


def on_a_terminal(arguments, status=0):
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    process = start(arguments, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):
        while True:
            shown += terminal.read(4096)
    assert process.wait() == status, shown
    return assert_harmless(shown)


@pytest.mark.parametrize("name", [NAME, NOT_UTF8], ids=["UTF-8", "other"])
def test_messages(name):
    save_image("in.png", texture(64, 48))
    for arguments, status in [
        ([name, "-o", "out.png"], 1),
        ([f"--{name}"], 2),
        (["in.png", "-f", f"lut='{name}.cube'", "-o", "out.png"], 1),
        (["in.png", "--backend", "cpu", "-o", f"{name}.png"], 0),
        (["get-models", "--models", name, "--wheels", name], 1),
        (["get-models", name], 2),
    ]:
        on_a_terminal(arguments, status)


def test_ffmpegs_log():
    ffmpeg(["-f", "lavfi", "-i", "color=d=0.1", "-metadata", f"title={NAME}", f"{NAME}.mkv"])
    Path("list.ffconcat").write_text("ffconcat version 1.0\nforged\x9b\x7f\x08\n")
    assert "[concat @" in on_a_terminal(["list.ffconcat", "--verbose", "-o", "out.mkv"], 1)
    on_a_terminal([f"{NAME}.mkv", "--verbose", "--backend", "cpu", "-o", f"{NAME}.mp4"])


def test_reports_and_presets_keep_their_meaning():
    make_moving_clip(seconds=0.1)
    Path("folder").mkdir()
    os.rename("patch.png", f"folder/{NAME}.png")
    search = ["clip.mkv", "--backend", "cpu", "-t", "folder"]
    for report in ["--hits", "--intervals"]:
        first = on_a_terminal([*search, report, "-"]).split("\n")[0]
        assert json.loads(first)["template"].endswith(f"{NAME}.png")
    assert_harmless(run([*search, "--hits", "-"]).stdout)
    preset = on_a_terminal(["-t", f"folder/{NAME}.png", "--save-preset", "-"])
    assert json.loads(preset)["templates"] == [f"folder/{NAME}.png"]


def test_filter_files():
    save_image("in.png", texture(64, 48))
    source = 'FILTER(mine, "forged\x1b\x9b", 0)\n{\n    first = 1;\n    return second;\n}\n'
    for name in ["a\x1bforged.cl", "a\nforged.cl"]:
        Path(name).write_text(source)
    on_a_terminal(["filters", "-f", "a\x1bforged.cl"])
    log = on_a_terminal(["in.png", "-f", "a\x1bforged.cl", "-o", "out.png"], 1)
    assert "\na\\x1bforged.cl:4:" in log
    assert "line break" in on_a_terminal(["in.png", "-f", "a\nforged.cl", "-o", "out.png"], 1)


def test_the_studio(open_studio):
    save_image("in.png", texture(64, 48))
    save_image(f"{NAME}.png", texture(64, 48))
    studio = open_studio("in.png --backend cpu")
    on_a_terminal(["send", SOCKET, "open", NAME], 1)
    run(["send", SOCKET, "open", f"{NAME}.png"])
    assert json.loads(on_a_terminal(["send", SOCKET, "status"]))["input"] == f"{NAME}.png"
    studio.send("export-command")
    command = assert_harmless(studio.process.stdout.readline())
    words = subprocess.check_output(["bash", "-c", f"printf '%s\\0' {command}"]).split(b"\0")
    assert words[1].decode() == f"{NAME}.png"
    studio.quit()
