"""Mistakes, warnings, threads, signals, and what the package needs of its system."""

import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lumafuse
import numpy as np
import pytest
from poses import card, corners_at, ground, lay
from tools import ROOT, ffmpeg, save_image, texture

LONG_SEARCH = "lumafuse.find(noise, noise[:60, :200], scales=(0.2, 20), min_score=0.1, threads=1)"
PREAMBLE = "import lumafuse, numpy as np\nnoise = np.random.default_rng(0).integers(0, 256, (6000, 6000), 'u1')\n"


@pytest.mark.parametrize(
    "wrong",
    [
        None,
        3,
        b"x",
        [[1, 2]],
        np.uint8(3),
        np.zeros((9, 9)),
        np.zeros((9, 9), bool),
        np.zeros((9, 9), "u2"),
        np.zeros((9, 9), object),
    ]
    + [
        np.zeros(shape, "u1")
        for shape in [(), (9,), (0, 9), (9, 0, 3), (9, 9, 2), (9, 9, 0), (2, 9, 9, 3), (20000, 1)]
    ]
    + [np.broadcast_to(np.uint8(0), (2**33, 2**20))],
    ids=lambda wrong: str(getattr(wrong, "shape", wrong)),
)
def test_wrong_images_are_refused(scene, button, wrong):
    for layout in ["rgb", "nv12", "i420"]:
        for attempt in [
            lambda **more: lumafuse.find(wrong, button, **more),
            lambda **more: lumafuse.find(scene, wrong, **more),
            lambda **more: lumafuse.apply(wrong, "gray", **more),
        ]:
            with pytest.raises((TypeError, ValueError)):
                attempt(layout=layout)


def test_mistakes_name_the_keyword(scene, button):
    for options, phrase in [
        ({"min_score": 2}, "^min_score takes a number above 0"),
        ({"scales": (2, 1)}, "the smaller first"),
        ({"threshold": 0.8}, "no option 'threshold'"),
        ({"output": "out.mp4"}, "no option 'output'"),
        ({"layout": "cmyk"}, "layout"),
        ({"method": "ncc\0"}, "null"),
    ]:
        with pytest.raises(ValueError, match=phrase):
            lumafuse.find(scene, button, **options)
    with pytest.raises(ValueError, match="is flat"):
        lumafuse.find(scene, button * 0)
    with pytest.raises(ValueError, match="no template"):
        lumafuse.find(scene, [])
    with pytest.raises(ValueError, match="grey2"):
        lumafuse.apply(scene, "grey2")
    with pytest.raises(FileNotFoundError, match="none.png"):
        lumafuse.Finder("none.png")
    with pytest.raises(FileNotFoundError, match="none.mp4"):
        lumafuse.open("none.mp4")
    ffmpeg("-loop 1 -i scene.png -frames:v 2 two.mkv")
    with pytest.raises(ValueError, match="several frames"):
        lumafuse.find("two.mkv", button)
    processor = lumafuse.Processor(button)
    with pytest.raises(ValueError, match="without filters"):
        processor.apply(scene, 1)
    with pytest.raises(ValueError, match="must rise"):
        processor.send(scene, 1)
    with pytest.raises(TypeError):
        pickle.dumps(processor)


def test_a_cap_is_said_and_withholds_what_it_hides(scene, button):
    twice = np.hstack([scene, scene])
    with pytest.warns(lumafuse.LumafuseWarning, match="max_hits") as caught:
        assert len(lumafuse.find(twice, button, max_hits=1)) == 1
    assert caught[0].filename == __file__
    with pytest.warns(lumafuse.LumafuseWarning), pytest.raises(RuntimeError, match="unhidden"):
        lumafuse.apply(twice, "fill", button, max_hits=1)


def test_threads_may_share_a_finder(scene, button):
    finder = lumafuse.Finder(button)
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda shift: finder.find(np.roll(scene, shift, 1))[0].x, range(60))
    assert list(found) == list(range(100, 160))


def test_other_threads_run_meanwhile():
    """A switch is never forced, so the other thread runs only if the lock is given up."""
    image, ticks, stop = texture(1500, 1500).astype("u1"), [], threading.Event()
    finder = lumafuse.Finder(image[:64, :64], backend="cpu", scales=(0.8, 1.2))

    def tick():
        while not stop.wait(0.001):
            ticks.append(0)

    usual = sys.getswitchinterval()
    sys.setswitchinterval(100)
    threading.Thread(target=tick).start()
    finder.find(image)
    during = len(ticks)
    stop.set()
    sys.setswitchinterval(usual)
    assert during > 0


@pytest.mark.parametrize("work", [LONG_SEARCH, "lumafuse.open('silent')"], ids=["search", "pipe"])
def test_ctrl_c_stops_it(work):
    """Neither would end before the test's own limit."""
    os.mkfifo("silent")
    script = f"{PREAMBLE}print(flush=True)\n{work}"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        child.stdout.readline()
        time.sleep(0.5)
        child.send_signal(signal.SIGINT)
        try:
            assert child.communicate(timeout=30)[1].endswith(b"KeyboardInterrupt\n")
        finally:
            child.kill()


@pytest.mark.parametrize(
    "python",
    [sys.executable, os.environ.get("LUMAFUSE_OTHER_PYTHON", sys.executable)],
    ids=["wheel", "git"],
)
def test_it_needs_no_driver_and_no_sdl(python):
    script = "import lumafuse; print(next(lumafuse.open('scene.png', 'button.png')).hits[0].x, 'libSDL' in open('/proc/self/maps').read())"
    os.mkdir("no_drivers")
    result = subprocess.run(
        [python, "-c", script], env={"OCL_ICD_VENDORS": "no_drivers"}, capture_output=True
    )
    assert (result.stdout, result.stderr) == (b"100 False\n", b"")


def test_devices_are_loaded_when_they_are_needed():
    assert len(list(lumafuse.open("testsrc=d=1:r=3", input_format="lavfi"))) == 3


def test_it_is_typed():
    Path("user.py").write_text(
        "import lumafuse\nx: str = lumafuse.find('a', 'b', min_score=0.8)[0].x\nlumafuse.find('a', 'b', limit=1)\n"
    )
    report = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "user.py"], capture_output=True, text=True
    ).stdout
    assert re.findall(r"user.py:(\d): error", report) == ["2", "3"]


def test_the_typed_options_are_the_librarys():
    with pytest.raises(ValueError) as refusal:
        lumafuse.Processor(none=1)
    offered = str(refusal.value).split("are: ")[1].replace("-", "_").split(", ")
    typed = {name.removesuffix("_") for name in lumafuse.Options.__annotations__}
    assert set(offered) == {"filters", "template", *typed}


def test_the_examples_in_the_docs(scene, capsys, monkeypatch):
    from PIL import Image, ImageGrab

    save_image("part.png", card())
    save_image("belt.png", lay(ground(), card(), corners_at(card(), (150.5, 120), 33)))
    ffmpeg("-loop 1 -i scene.png -frames:v 3 -crf 10 talk.mp4")
    screens = iter([scene[::-1], scene])
    monkeypatch.setattr(ImageGrab, "grab", lambda: Image.fromarray(next(screens)))
    page = (ROOT / "docs/scripting.md").read_text()
    for example in re.findall(r"```python\n(.*?)```", page, re.S):
        exec(example, {})
    assert capsys.readouterr().out.splitlines()[:4] == [
        "100 60 48 32 1.0",
        "click at 124.0 76.0",
        "150.5, 120.0: 33 degrees",
        "0 0.0 1 (240, 320, 3)",
    ]
    assert np.fromfile("clean.rgb", "u1").reshape(3, 240, 320, 3)[:, 60:92, 100:148].max() == 0


def test_sparing_ends_when_a_failure_renews_the_ids(scene, button):
    processor = lumafuse.Processor(button, "fill", spare=1)
    assert np.array_equal(processor.apply(scene), scene)
    with pytest.raises(ValueError, match="larger than"):
        processor.apply(scene[:8, :8])
    with pytest.warns(lumafuse.LumafuseWarning, match="nothing is spared from frame 1 on"):
        assert processor.apply(np.roll(scene, 100, 1))[60:92, 200:248].max() == 0


def test_frames_keep_their_form_after_an_exception(scene, button):
    processor = lumafuse.Processor(button, "gray", max_hits=1)
    with warnings.catch_warnings(action="error"), pytest.raises(lumafuse.LumafuseWarning):
        processor.apply(np.hstack([scene, scene]))
    for image in [scene[..., 0], scene]:
        assert processor.apply(image).shape == image.shape
