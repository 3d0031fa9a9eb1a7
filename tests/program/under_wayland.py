"""The window as a Wayland client. It needs Weston, so only scripts/test-wayland runs it."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from desktop import SCREEN, SCREEN_FILES, exported
from remote import Remote
from tools import wait_for


@pytest.fixture
def weston(display, tmp_path):
    """The environment of its clients, who could reach X too."""
    env = {"DISPLAY": display, "XDG_RUNTIME_DIR": str(tmp_path)}
    command = "weston --backend=x11-backend.so --use-pixman --no-config --socket=nested"
    command += f" --width={SCREEN[1]} --height={SCREEN[0]} --log=weston.log"
    with subprocess.Popen(command.split(), env={**os.environ, **env}) as server:
        wait_for(Path("nested").exists)
        yield {**env, "WAYLAND_DISPLAY": "nested"}
        server.terminate()


def xdo(display, command):
    env = {**os.environ, "DISPLAY": display}
    return subprocess.run(["xdotool", *command.split()], env=env, capture_output=True).stdout


def screen(display):
    pixels = np.memmap(SCREEN_FILES[display], "u1", "r")[-np.prod(SCREEN) * 4 :]
    return pixels.reshape(*SCREEN, 4)[..., 2::-1].astype(int)


def find(picture, display):
    """Where the compositor shows the whole picture, as x and y."""
    shown = screen(display)
    height, width, _ = picture.shape
    close = np.ones((SCREEN[0] - height + 1, SCREEN[1] - width + 1), bool)
    rows, columns = close.shape
    for y, x in [(0, 0), (height - 1, width - 1)]:
        close &= np.abs(shown[y : y + rows, x : x + columns] - picture[y, x]).max(2) <= 2
    for y, x in np.argwhere(close)[:100]:
        if np.abs(shown[y : y + height, x : x + width] - picture).max() <= 2:
            return x, y
    return None


@pytest.mark.parametrize("more", ["--backend cpu", "--backend gpu --gles"])
def test_pictures_keys_and_the_mouse(scene, display, weston, running, more):
    studio = running(Remote(f"scene.png -f gray {more}", weston))
    studio.send("overlay off")
    gray = exported("scene.png -f gray")
    # Weston draws the pointer itself, so it waits on the panel.
    xdo(display, "mousemove 800 0")
    wait_for(lambda: find(gray, display))
    assert not xdo(display, f"search --pid {studio.process.pid}")
    wait_for(lambda: studio.status()["backend"] in more)
    xdo(display, "key 1")
    plain = exported("scene.png")
    x, y = wait_for(lambda: find(plain, display))
    drag = f"mousemove {x + 600} {y + 200} mousedown 1 sleep 0.1 mousemove {x + 680} {y + 264}"
    xdo(display, f"{drag} sleep 0.1 mouseup 1 mousemove 800 0")
    marked = exported("scene.png -t patch.png")
    wait_for(lambda: find(marked, display))
    xdo(display, "key f")
    wait_for(lambda: screen(display)[0, :700].max() == 0)
    xdo(display, "key q")
    assert "warning" not in studio.ends()


def test_x_serves_when_the_compositor_is_gone(scene, open_window):
    window = open_window("scene.png --backend cpu", {"WAYLAND_DISPLAY": "/nonexistent"})
    window.press("o")
    window.shows(exported("scene.png"))
    window.finish()
