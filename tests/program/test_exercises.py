"""The tutorial's filters, and the examples that use history, passes and local memory."""

import re
from pathlib import Path

import numpy as np
from tools import ROOT, decode, make_clip, run, save_image

EXAMPLES = ROOT / "examples/filters"


def save_the_tutorials_files():
    text = (ROOT / "docs/tutorial.md").read_text()
    for name, code in re.findall(r"Save \w+ as `(\S+)`:\n\n```c\n(.*?)```", text, re.DOTALL):
        Path(name).write_text(code)


def test_the_first_filter_darkens_stripes():
    save_the_tutorials_files()
    save_image("in.png", np.full((8, 4), 200))
    run("in.png -f ./mine.cl=amount=3 -o out.pgm")
    assert decode("out.pgm", "gray")[0, :, 0, 0].tolist() == [140] * 4 + [200] * 4


def test_moving_paints_what_has_changed():
    frames = np.full((2, 24, 40, 3), 100)
    frames[1, 4:8], frames[1, 12:16] = 113, 112
    for i, frame in enumerate(frames):
        save_image(f"in{i}.png", frame)
    save_the_tutorials_files()
    run("in%d.png -f moving.cl -o out%d.pgm")
    assert np.array_equal(decode("out%d.pgm", "gray") == 255, frames[..., :1] == 113)
    run(f"in%d.png -f {EXAMPLES}/moving.cl -o out%d.png")
    frames[1, 4:8] = (255, 0, 0)
    assert np.abs(decode("out%d.png") - frames).max() <= 1


def test_tiling_changes_nothing():
    make_clip("clip.y4m", "-vf scale=75:53", seconds=0.08)
    save_the_tutorials_files()

    def shown(chain):
        return run(f"clip.y4m -o - --box 10,12,21,17 -f {chain}").stdout

    assert shown("mean.cl") == shown("tiled.cl") != shown("mean.cl=on=rest")
    assert shown("mean.cl=on=rest") == shown(f"{EXAMPLES}/tiled_mean.cl=on=rest")


def test_glow_adds_blurred_light():
    picture = np.full((24, 40), 20)
    picture[10, 20], picture[2, 3] = 225, 170
    save_image("in.png", picture)
    run(f"in.png -f {EXAMPLES}/glow.cl=radius=2 -o out.pgm")
    picture[8:13, 18:23] += 9
    assert np.array_equal(decode("out.pgm", "gray")[0, :, :, 0], picture)
