"""Other people's machines: their GPUs and drivers, FFmpeg versions and keyboards."""

import os
import struct
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from desktop import numbered_clip
from tools import (
    decode,
    ffmpeg,
    make_moving_clip,
    preload,
    refused,
    run,
    save_image,
    texture,
    wait_for,
)

INTEL, AMD = "0x8086", "0x1002"
NO_OPENCL = {"OCL_ICD_VENDORS": "/nonexistent"}
HEADING = "GPUs without usable OpenCL:\n"


def claiming(**claims):
    return {**preload("opencl_faults"), **claims}


@pytest.fixture
def new_gpu(tmp_path, monkeypatch):
    """The OpenCL device as a GPU that has never been tuned. It logs its launches."""
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    monkeypatch.setenv("POCL_CACHE_DIR", str(cache / "pocl" / "kcache"))
    monkeypatch.setenv("POCL_WORK_GROUP_SPECIALIZATION", "0")
    monkeypatch.setenv("POCL_EXTRA_BUILD_FLAGS", "-cl-opt-disable")
    return claiming(GPU_VENDOR=INTEL, XDG_CACHE_HOME=str(tmp_path), LAUNCH_LOG="launches")


def launches(arguments, env):
    """Each kernel's name and first row, in an export that must equal the CPU's."""
    Path("launches").write_text("")
    arguments += " --frames 1 -o -"
    result = run(arguments, env=env)
    assert "warning" not in result.stderr
    assert result.stdout == run(f"{arguments} --backend cpu").stdout
    return [(name, int(row)) for name, row in map(str.split, Path("launches").open())]


def test_only_what_is_used_is_tuned_and_only_once(new_gpu):
    make_moving_clip()

    def counts(arguments):
        return Counter(name for name, _ in launches(f"clip.mkv {arguments}", new_gpu))

    first = counts("-f gray,threshold")
    assert list(first) == ["pass0"] and first["pass0"] > 1
    assert counts("-f gray,threshold") == {"pass0": 1}
    searching = counts("-t patch.png --expect present -f gray,threshold")
    assert searching["find_peaks"] > 1 and searching["pass0"] == 1
    # It is not launched at all if the transform has won.
    assert counts("-t patch.png --expect present -f gray,threshold")["find_peaks"] <= 1
    assert counts("-f sharpen")["pass0"] > counts("-f sharpen")["pass0"]


@pytest.mark.needs_pocl
def test_a_slow_gpu_gets_short_launches(new_gpu):
    picture = texture(320, 240)
    save_image("scene.png", picture)
    save_image("patch.png", picture[100:164, 200:264])
    arguments = "scene.png -t patch.png -f highlight"
    slow = {**new_gpu, "SLOWER": "20000"}
    launches(arguments, slow)
    made = launches(arguments, slow)
    assert made.count(("correlate", 0)) == 64 // 16
    assert {"correlate", "find_peaks", "pass0"} <= {name for name, row in made if row > 0}


def test_the_cpu_plays_while_a_gpu_is_tuned(new_gpu, open_studio):
    make_moving_clip()
    # The first launch, which is one of tuning, waits for a reader of its log.
    os.mkfifo("launches")
    studio = open_studio("clip.mkv -f gray,threshold", new_gpu)
    studio.plays()
    assert studio.status()["backend"] == "cpu"
    with open("launches", "r+b", buffering=0):
        wait_for(lambda: studio.status()["backend"] == "gpu")
        studio.quit()


def test_a_device_that_cannot_build_the_kernels_is_listed_but_not_used():
    make_moving_clip()
    clover = claiming(GPU_VENDOR=AMD, OPENCL_C="1.1", LAUNCH_LOG="launches")
    lines = run("devices", env=clover).stdout.decode().splitlines()
    assert lines[1].startswith("  0  ") and "(GPU, " in lines[1]
    assert lines[2] == "     not used: its driver is older than OpenCL C 1.2"
    assert "warning" not in run("clip.mkv -f invert -o out.y4m", env=clover).stderr
    assert not Path("launches").exists()
    for choice in ["--backend gpu", "--device 0"]:
        refused(f"clip.mkv -f invert -o other.y4m {choice}", 1, "OpenCL C 1.2", env=clover)


@pytest.mark.parametrize(
    "drivers, claims, advice",
    [
        ("i915", {}, ["Intel (i915): install intel-opencl-icd, or install mesa-opencl-icd and"]),
        ("i915", {"GPU_VENDOR": INTEL}, []),
        ("i915 nvidia", {"GPU_VENDOR": INTEL}, ["NVIDIA (nvidia): install nvidia-opencl-icd"]),
        ("amdgpu amdgpu", {"GPU_VENDOR": AMD, "OPENCL_C": "1.1"}, ["RUSTICL_ENABLE=radeonsi"]),
        ("panfrost", NO_OPENCL, ["RUSTICL_ENABLE=panfrost"]),
        ("panfrost", {"GPU_VENDOR": "0"}, []),
        ("virtio-pci", {}, []),
    ],
)
def test_a_gpu_without_opencl_gets_advice(drivers, claims, advice):
    for number, driver in enumerate(drivers.split(), 200):
        Path(f"renderD{number}/device").mkdir(parents=True)
        Path(f"renderD{number}/device/driver").symlink_to(f"../../bus/pci/drivers/{driver}")
    listing = run("devices", env=claiming(DRM_FOLDER=".", **claims)).stdout.decode()
    _, heading, rest = listing.partition(HEADING)
    assert bool(heading) == bool(advice)
    assert all(words in line for words, line in zip(advice, rest.splitlines(), strict=True))


@pytest.mark.parametrize("colours", ["bt709:out_range=tv", "bt709:out_range=pc"])
def test_turning_422_video_keeps_its_colours(colours):
    ffmpeg(
        f"-f lavfi -i color=0x20c040:s=64x48:d=0.1,format=rgb24 -vf scale=out_color_matrix={colours}"
        f" -pix_fmt yuv422p10le -colorspace bt709 -color_range {colours[-2:]} -qp 0 level.mp4"
    )
    data = Path("level.mp4").read_bytes()
    matrix = data.index(b"tkhd") + 44
    quarter_turn = struct.pack(">5i", 0, 1 << 16, 0, -1 << 16, 0)
    Path("turned.mp4").write_bytes(data[:matrix] + quarter_turn + data[matrix + 20 :])
    for name in ["level", "turned"]:
        run(f"{name}.mp4 --backend cpu -o {name}.mkv --codec ffv1")
    turned = decode("turned.mkv")[0]
    assert turned.shape == (64, 48, 3)
    assert np.abs(turned - decode("level.mkv")[0, 0, 0]).max() <= 1
    assert np.abs(turned - (0x20, 0xC0, 0x40)).max() <= 3


@pytest.fixture
def use_layout(display):
    def use(layout):
        subprocess.run(["setxkbmap", "-display", display, layout], check=True)

    yield use
    use("us")


# X's numbers for the keys, which say where they are and not what they type.
ALT_GR, SHIFT, DIGIT_1, KEY_P, KEY_X = 108, 50, 10, 33, 53
LAYOUTS = {
    "ru": {"[": 34, "]": 35, ".": 60, "a": 38, "q": 24},
    "fr": {"[": f"{ALT_GR}+14", "]": f"{ALT_GR}+20", ".": f"{SHIFT}+59", "a": 24, "q": 38},
    "cz": {"[": f"{ALT_GR}+41", "]": f"{ALT_GR}+42", ".": 60, "a": 38, "q": 24},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_keys_on_other_layouts(layout, use_layout, open_window):
    numbered_clip(1)
    save_image("patch.png", texture(32, 24))
    use_layout(layout)
    keys = LAYOUTS[layout]
    window = open_window("numbers.mkv --backend cpu -t patch.png -f invert", NO_OPENCL)
    # With AltGr a key only types: the Czech brackets are on f and g, and the backslash on q.
    window.press(f"{ALT_GR}+{keys['q']}")

    def changes(key, member):
        before = window.status()[member]
        window.press(key)
        wait_for(lambda: window.status()[member] != before, 20)
        return window.status()[member]

    limit = window.status()["min_score"]
    assert changes(keys["["], "min_score") < limit
    assert changes(keys["]"], "min_score") == pytest.approx(limit)
    assert changes(keys["."], "paused")
    assert changes(DIGIT_1, "filters") == "gray,invert"
    assert changes(f"{KEY_P} {KEY_X}", "filters") in ["gray", "invert"]
    assert changes(f"{keys['a']} Return", "filters").count(",") == 1
    window.finish(keys["q"])


def test_a_key_that_types_a_bracket_does_nothing_else(use_layout, open_window):
    numbered_clip(1)
    save_image("patch.png", texture(32, 24))
    use_layout("us(dvp)")
    window = open_window("numbers.mkv --backend cpu -t patch.png -f invert", NO_OPENCL)
    limit = window.status()["min_score"]
    window.press(DIGIT_1 + 1)
    wait_for(lambda: window.status()["min_score"] < limit, 20)
    assert window.status()["filters"] == "invert"
    window.quit()
