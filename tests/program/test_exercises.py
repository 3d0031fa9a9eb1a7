"""The examples that use history, passes and local memory."""

import numpy as np
from tools import ROOT, decode, make_clip, run, save_image

EXAMPLES = ROOT / "examples/filters"


def test_moving_paints_what_has_changed():
    frames = np.full((2, 24, 40, 3), 100)
    frames[1, 4:8], frames[1, 12:16] = 113, 112
    for i, frame in enumerate(frames):
        save_image(f"in{i}.png", frame)
    run(f"in%d.png -f {EXAMPLES}/moving.cl -o out%d.png")
    frames[1, 4:8] = (255, 0, 0)
    assert np.abs(decode("out%d.png") - frames).max() <= 1


def test_tiling_changes_nothing():
    make_clip("clip.y4m", "-vf scale=75:53", seconds=0.08)
    source = run("clip.y4m -o -").stdout
    for where in ["", "=on=rest --box 10,12,21,17"]:
        plain, tiled = (
            run(f"clip.y4m -o - -f {EXAMPLES}/{name}.cl{where}").stdout
            for name in ("mean", "tiled_mean")
        )
        assert plain == tiled != source


def test_glow_adds_blurred_light():
    picture = np.full((24, 40), 20)
    picture[10, 20], picture[2, 3] = 225, 170
    save_image("in.png", picture)
    run(f"in.png -f {EXAMPLES}/glow.cl=radius=2 -o out.pgm")
    picture[8:13, 18:23] += 9
    assert np.array_equal(decode("out.pgm", "gray")[0, :, :, 0], picture)
