"""Whole jobs in the window, by clicks alone. Each starts from the demo."""

import os
from pathlib import Path

import numpy as np
import pytest
from desktop import CHOICES, find_buttons
from tools import PORTRAIT, decode, ffmpeg, needs_model, wait_for

# Places in a window of 1280x720.
FIRST_FILE, TILES = (1000, 181), [(66, 215), (146, 215)]
GREEN = (95, 224, 160)
MOST_CLICKS = 8


class User:
    def __init__(self, window):
        self.window, self.clicks = window, 0
        self.fit()

    def fit(self):
        wait_for(lambda: self.window.status()["frames"])
        self.window.plays()
        self.window.xdo(
            f"windowsize --sync {self.window.id} 1280 720 windowmove --sync {self.window.id} 0 0"
        )
        wait_for(lambda: self.window.pixels()[690, 1255].any())

    def click(self, place):
        self.clicks += 1
        assert self.clicks <= MOST_CLICKS
        self.window.xdo(f"mousemove {place[0]} {place[1]} click 1")

    def drag(self, *corners):
        self.clicks += 1
        self.window.drag(*corners)

    def tool(self, name):
        self.click(find_buttons(self.window, 658, ["Camera", "Open"])[name])

    def choose(self, name):
        y = 686 if self.window.status()["review"] else 614
        self.click(find_buttons(self.window, y, CHOICES)[name])

    def open_video(self):
        self.tool("Open")
        self.click(FIRST_FILE)
        wait_for(lambda: self.window.status()["input"].endswith("a.mkv"))
        wait_for(lambda: self.window.pixels().shape != (720, 1280, 3))
        self.fit()

    def main_button(self):
        """The green one of the side panel."""
        rows = wait_for(
            lambda: np.flatnonzero((self.window.pixels()[:450, 1243] == GREEN).all(1)).tolist()
        )
        return 1220, rows[len(rows) // 2]

    def searched(self):
        wait_for(lambda: (self.window.status()["review"] or {}).get("complete"))
        return self.window.send("tracks")["tracks"]

    def export(self):
        self.choose("Export")
        self.click(self.main_button())
        self.window.hears("exported")
        return decode("a-edited.mkv")


@pytest.fixture
def start(open_window, tmp_path):
    (tmp_path / ".no_drivers").mkdir()
    bare = {"OCL_ICD_VENDORS": str(tmp_path / ".no_drivers"), "HOME": str(tmp_path)}
    return lambda env=None: User(open_window("", {**bare, **(env or {})}))


def is_changed(frames, x, y, size=40):
    """For each frame."""
    difference = np.abs(frames - decode("a.mkv"))[:, y : y + size, x : x + size]
    return difference.mean((1, 2, 3)) > 10


def test_all_faces_but_one_are_hidden(models, start):
    ffmpeg(
        "-loop 1 -r 10 -i one.png -filter_complex split[a][b];[b]hflip[b];[a][b]hstack -t 1 -pix_fmt yuv420p -c:v ffv1 a.mkv"
    )
    user = start()
    user.open_video()
    user.choose("Faces")
    found = user.searched()
    left, _ = sorted(found, key=lambda track: track["x"])
    user.click(TILES[found.index(left)])
    wait_for(lambda: user.window.status()["spared"] == [left["id"]])
    frames = user.export()
    assert not is_changed(frames, 110, 90).any() and is_changed(frames, 362, 90).all()
    assert not (np.abs(frames - GREEN).max(3) < 30).any()
    user.window.press("ctrl+z")
    wait_for(lambda: user.window.status()["spared"] == [])
    user.window.press("q")
    user.window.xdo("mousemove {} {} click 1".format(*user.main_button()))
    wait_for(lambda: user.window.status()["question"] is None)
    user.window.finish("Return")
    assert Path("a.lumafuse").exists()


def test_private_text_is_hidden(models, start):
    needs_model("text_detection.onnx")
    font = "fontfile=/usr/share/fonts/truetype/dejavu/DejaVuSansMono.ttf:fontsize=24"
    lines = (
        f"drawtext={font}:text=ann@example.org:x=20:y=20,drawtext={font}:text=Welcome:x=20:y=120"
    )
    ffmpeg(f"-f lavfi -i color=white:s=352x192:r=5:d=1 -vf {lines} -c:v ffv1 a.mkv")
    user = start()
    user.open_video()
    user.choose("Text")
    wait_for(lambda: user.window.status()["review"])
    frames = user.export()
    assert is_changed(frames, 30, 20, 24).all() and not is_changed(frames, 30, 120, 24).any()
    user.window.quit()


def test_a_thing_is_followed_and_corrected(models, start):
    needs_model("nanotrack_head.onnx")
    # The head stands at (40, 60), and in the second half, too far away to be followed, at (250, 60).
    graph = "[1]crop=240:280:140:100,scale=48:56[head];[0][head]overlay=x='40+210*gte(t,1)':y=60"
    back = "color=0x60a070:s=320x180:r=10:d=2,noise=alls=12"
    ffmpeg(["-f", "lavfi", "-i", back, "-i", PORTRAIT, "-lavfi", graph, "-c:v", "ffv1", "a.mkv"])
    user = start()
    user.open_video()

    def on_screen(x, y):
        """The picture is what is green, beside the timings and above the timeline."""
        pixels = user.window.pixels()[:500]
        green = (pixels[..., 1] > pixels[..., 0] + 25) & (pixels[..., 1] > pixels[..., 2] + 15)
        columns, rows = np.flatnonzero(green.sum(0) > 100), np.flatnonzero(green.sum(1) > 300)
        scale = (np.ptp(columns) + 1) / 320
        return round(columns[0] + x * scale), round(rows[0] + y * scale)

    user.choose("This")
    wait_for(lambda: user.window.status()["paused"])
    user.window.send("seek 0.2")
    user.drag(*on_screen(40, 60), *on_screen(88, 116))
    user.searched()
    user.click((26 + 1228 * 105 // 200, 590))
    wait_for(lambda: 1 <= user.window.status()["time"] < 1.1)
    (box,) = user.searched()
    x, y = box["x"] + box["w"] / 2, box["y"] + box["h"] / 2
    user.drag(*on_screen(x, y), *on_screen(274, 88))
    wait_for(lambda: len(user.searched()) == 2)
    frames = user.export()
    assert is_changed(frames, 44, 68)[:10].all() and is_changed(frames, 254, 68)[10:].all()
    assert not is_changed(frames, 44, 68)[10:].any()
    user.window.quit()


def test_a_camera_gets_its_background_blurred(models, camera, start):
    user = start(camera)
    user.tool("Camera")
    user.click((1000, 73))
    wait_for(lambda: user.window.status()["input"] == "/dev/video77")
    user.window.plays()
    user.window.xdo(f"windowmove --sync {user.window.id} 0 0")
    user.click(find_buttons(user.window, 642, CHOICES)["Background"])
    wait_for(lambda: user.window.status()["filters"] == "blur=on=background")
    assert user.window.status()["templates"] == []
    user.window.finish()


def test_a_missing_model_is_offered_and_then_used(models, start, tmp_path):
    """The getter is a stand-in that puts the model back."""
    os.rename(models / "yunet.onnx", ".kept")
    Path(".bin").mkdir()
    Path(".bin/python3").write_text(
        f'#!/bin/sh\ncase "$*" in *faces*--progress) echo 0.5; mv .kept {models}/yunet.onnx;; *) echo "1 MB";; esac\n'
    )
    Path(".bin/python3").chmod(0o755)
    user = start({"PATH": f"{tmp_path}/.bin:{os.environ['PATH']}"})
    user.choose("Faces")
    wait_for(lambda: user.window.status()["question"] == "models")
    user.click(user.main_button())
    wait_for(lambda: user.window.status()["faces"])
    assert user.window.status()["question"] is None
    user.window.finish()
