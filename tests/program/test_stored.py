"""The files in tests/stored/ mean what they meant when their version was released."""

import os
import shutil
import subprocess

import numpy as np
import pytest
from tools import (
    BUILD,
    ROOT,
    decode,
    environment,
    hits,
    make_clip,
    make_moving_clip,
    read_lines,
    run,
    save_image,
    texture,
)


def test_a_preset_of_version_1():
    shutil.copytree(ROOT / "tests/stored/1", ".", dirs_exist_ok=True)
    make_moving_clip(seconds=0.2)
    options = "-f invert,threshold=adaptive:5:-3:on=rest:pad=2,./everything.cl=2:1:0.75:0x102030,highlight=width=1"
    options += " -t patch.png --method ssd --min-score 0.93 --max-hits 9 --region 2,4,150,100 --scales 0.9:1.1"
    options += " --match-color --keep-score 0.9 --hold 0.5 --lead 0 --all-boxes"
    for use in ["clip.mkv -o -", "clip.mkv --hits -", "--save-preset -"]:
        assert run(f"{use} --preset preset.json").stdout == run(f"{use} {options}").stdout != b""


@pytest.mark.parametrize("name", ["boxes.csv", "boxes.jsonl"])
def test_boxes_of_version_1(name):
    make_clip("clip.mkv", seconds=0.4)
    run(["clip.mkv", "--boxes", ROOT / "tests/stored/1" / name, "--hits", "hits.jsonl"])
    assert [tuple(line.values()) for line in read_lines("hits.jsonl")] == [
        (0, 0, "logo, new.png", 10, 20, 30, 40, 0.912345, 1.25, "found", 1),
        (1, 0.04, "=name.png", -4, 20, 30, 40, 0.7, 1, "held", 2),
        (2, 0.08, "box", 5, 6, 8, 8, 1, 1, "found", 7),
        (3, 0.12, "face", 0, 0, 10, 10, 1, 1, "found", 3),
        (4, 0.16, "face", 10, 5, 10, 15, 1, 1, "found", 3),
        (5, 0.2, "face", 20, 10, 10, 20, 1, 1, "found", 3),
    ]


def test_a_preset_with_settings_for_a_template():
    shutil.copy(ROOT / "tests/stored/2/templates.json", ".")
    make_moving_clip(seconds=0.2)
    options = "-t patch.png --method shape --min-score 0.7 --scales 0.9:1.1 --angles -10:10"
    assert hits("clip.mkv --preset templates.json") == hits(f"clip.mkv {options}") != []


def test_boxes_with_corners_and_spans():
    make_clip("clip.mkv", seconds=0.4)
    shutil.copy(ROOT / "tests/stored/2/boxes.jsonl", ".")
    found = hits("clip.mkv --boxes boxes.jsonl")
    assert [(hit["frame"], hit["template"]) for hit in found] == [
        (0, "box"),
        (2, "name"),
        (3, "name"),
    ]
    run("clip.mkv --boxes boxes.jsonl -f fill=white --frames 1 -o out.pgm")
    shown = decode("out.pgm", "gray")[0, ..., 0]
    assert shown[40, 12] == shown[22, 25] == 255 and shown[22, 12] < 255


@pytest.mark.parametrize("name", ["boxes.csv", "boxes.jsonl"])
def test_boxes_with_shapes_and_sparing(name):
    make_clip("clip.mkv", seconds=0.2)
    shutil.copy(ROOT / "tests/stored/3" / name, ".")
    found = hits(f"clip.mkv --boxes {name}")
    assert [(hit["shape"], hit["spared"]) for hit in found] == [("ellipse", False), ("box", True)]
    run(f"clip.mkv --boxes {name} -f fill=white --frames 1 -o out.pgm")
    shown = decode("out.pgm", "gray")[0, ..., 0]
    assert shown[40, 30] == 255 and shown[21, 11] < 255 and shown[60, 100] < 255


def test_a_filter_file_of_version_1():
    shutil.copy(ROOT / "tests/stored/1/everything.cl", ".")
    gray = texture(48, 32) // 4 * 2
    save_image("in.png", gray)
    save_image("patch.png", gray[8:24, 12:32])

    def shown(chain, more=""):
        run(f"in.png -f {chain} {more} -y -o out.pgm")
        return decode("out.pgm", "gray")[0, :, :, 0]

    y, x = np.indices(gray.shape)

    def near(right, down):
        return gray[np.clip(y + down, 0, 31), np.clip(x + right, 0, 47)]

    row_means = [[row[max(i - 20, 0) : i + 21].mean() for i in range(48)] for row in gray]
    expected = [x + 2 * y + 16, 127, gray // 2, gray + 7, gray, shown("threshold=otsu"), 64]
    expected += [near(3, -2), near(-1000, 1), np.floor(np.array(row_means) + 0.5)]
    expected += [sum(near(i % 3 - 1, i // 3 - 1) for i in range(9)) // 9]
    for part, values in enumerate(expected):
        assert (shown(f"everything.cl={part}") == values).all(), part
    gray[8:24, 12:32] = 12 + 8 + 16
    assert (shown("everything.cl=11", "-t patch.png") == gray).all()


def test_a_preset_with_files_and_text():
    shutil.copytree(ROOT / "tests/stored/2", "kept")
    make_clip("clip.mkv", seconds=0.2)
    chain = (
        "chromakey=#20c040:kept/stamp.pam:0.5:0.1:0.5,lut=kept/look.cube:0.75,gaussian=1.5,median=2"
    )
    chain += ",denoise=30,trail=0.5,zoom=1.5:0.25:0.75,flip=both,motion=2"
    chain += ",overlay=kept/stamp.pam:3:4:bottom-right:8:0.9"
    chain += """,text='Grüße, "a": b=c':x=2:y=6:anchor=top"""
    chain += ":size=12:color=yellow:backing=0.25:time=video"
    expected = run(["clip.mkv", "-o", "-", "-f", chain]).stdout
    assert run("clip.mkv -o - --preset kept/preset.json").stdout == expected
    run("--preset kept/preset.json --save-preset kept/again.json")
    shutil.move("kept", "moved")
    assert run("clip.mkv -o - --preset moved/again.json").stdout == expected


def test_filter_files_of_version_2():
    shutil.copytree(ROOT / "tests/stored/2", "kept")
    frames = np.array([texture(48, 32, seed, 1) // 4 * 2 for seed in range(3)])
    for i, frame in enumerate(frames):
        save_image(f"in{i}.png", frame)

    def shown(chain):
        run(f"in%d.png -f kept/{chain} -y -o out%d.pgm")
        return decode("out%d.pgm", "gray")[..., 0]

    y, x = np.indices((32, 48))
    texels = np.pad([[70, 90], [95, 75]], ((0, 30), (0, 46)))
    once = frames[0] // 2 + 7
    expected = {
        "passes": frames[:, 0, np.minimum(x + 3, 47)] // 2 + frames // 2,
        "input": frames[[0, 0, 1]][:, np.maximum(y - 1, 0), np.minimum(x + 1, 47)],
        "output": np.array([once, once // 2 + 7, (once // 2 + 7) // 2 + 7]),
        "frame": np.arange(3).reshape(3, 1, 1),
        "texel": texels,
        "between": 60,
        "cube": 255 - frames,
        "size": 22,
    }
    for part, values in expected.items():
        assert (shown(f"passes.cl={part}") == values).all(), part
    assert (shown("kernel.cl") == frames[:, y ^ 3, x ^ 7] + 3).all()


def test_a_program_built_for_the_first_library_runs_with_this_one():
    make_moving_clip(seconds=0.2)
    command = [BUILD / "tests/first_find", "clip.mkv", "patch.png"]
    folders = f"{BUILD / 'library'}:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":")
    printed = subprocess.check_output(
        command, env=environment({"LD_LIBRARY_PATH": folders}), text=True
    )
    expected = [
        "{time:.3f} s: {w}x{h} at {x},{y}, score {score:.3f}".format(**hit)
        for hit in hits("clip.mkv -t patch.png")
    ]
    assert printed.splitlines() == expected != []


@pytest.mark.parametrize("name", ["project.lumafuse", "project-hashed.lumafuse"])
def test_a_project_of_version_1(open_studio, name):
    shutil.copytree(ROOT / "tests/stored/3", ".", dirs_exist_ok=True)
    os.utime("project.mp4")  # as after a copy, so that the stored hash is compared
    expected = read_lines("project-hits.txt")
    assert hits(f"{name} --all-boxes") == expected
    studio = open_studio(f"{name} --backend cpu")
    status = studio.status()
    assert status["review"]["complete"] and status["templates"] == ["selection"]
    assert status["filters"] == "fill=0xffffff,highlight" and len(status["spared"]) == 1
    studio.send("save again.lumafuse")
    studio.quit()
    assert hits("again.lumafuse --all-boxes") == expected
