import os
import subprocess

import numpy as np
import pytest
from desktop import SCREEN, SCREEN_FILES, Window
from remote import Remote
from tools import MODELS, ONLY_POCL, PORTRAIT, device_kinds, ffmpeg, preload, save_image, texture


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", f"{tmp_path}-data")
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)


@pytest.fixture(autouse=True)
def suitable_device(request, monkeypatch):
    if request.node.get_closest_marker("harmful_kernel") and device_kinds() != {"CPU"}:
        # The program prefers any GPU that it sees, and that may be shared or drive the screen.
        pytest.skip("such a kernel could take a GPU down")
    if request.node.get_closest_marker("needs_pocl"):
        if not device_kinds(ONLY_POCL):
            pytest.skip("PoCL is not installed")
        monkeypatch.setenv("OCL_ICD_VENDORS", ONLY_POCL)


@pytest.fixture(scope="session")
def display(tmp_path_factory):
    """A private X server, unless $LUMAFUSE_TEST_DISPLAY names one that has a real GPU."""
    if given := os.environ.get("LUMAFUSE_TEST_DISPLAY"):
        yield given
        return
    folder = tmp_path_factory.mktemp("screen")
    command = f"Xvfb -displayfd 1 -screen 0 {SCREEN[1]}x{SCREEN[0]}x24 -noreset -nocursor".split()
    command += ["-fbdir", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        name = ":" + server.stdout.readline().strip()
        SCREEN_FILES[name] = folder / "Xvfb_screen0"
        yield name
        server.terminate()


@pytest.fixture
def running():
    """Programs that are killed after the test."""
    programs = []
    yield lambda program: programs.append(program) or program
    for program in programs:
        program.process.kill()
        program.process.communicate()


@pytest.fixture
def open_window(display, running):
    return lambda arguments, env=None: running(Window(display, arguments, env or {}))


@pytest.fixture
def open_studio(running):
    """Without a window."""
    return lambda arguments, env=None: running(Remote(f"{arguments} --headless", env))


@pytest.fixture
def camera(tmp_path):
    """The environment in which /dev/video77 exists."""
    ffmpeg("-f lavfi -i color=red:s=1280x720 -frames:v 1 -pix_fmt yuvj422p frame.jpg")
    return {**preload("camera"), "CAMERA_FOLDER": str(tmp_path)}


@pytest.fixture
def scene():
    picture = np.dstack([texture(864, 480, seed, 8) for seed in range(3)])
    save_image("scene.png", picture)
    save_image("patch.png", picture[200:264, 600:680])


@pytest.fixture
def data_folder(scratch_folder, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("data")
    monkeypatch.setenv("XDG_DATA_HOME", str(folder))
    ffmpeg(f"-i {PORTRAIT} -s 256x300 one.png")
    return folder / "lumafuse/models"


@pytest.fixture
def models(data_folder):
    """They are in build/models, or not tested."""
    if not MODELS.exists():
        pytest.skip("run: python3 tests/get_models.py")
    data_folder.mkdir(parents=True)
    for file in MODELS.iterdir():
        (data_folder / file.name).symlink_to(file)
    return data_folder
