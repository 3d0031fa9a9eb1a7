"""What is left of a region that is hidden at the automatic size."""

import json
from pathlib import Path

import numpy as np
import pytest
from tools import BACKENDS, decode, run, save_frames, save_image, texture

FILTERS = ["blur", "pixelate", "gaussian"]
# Rows of three pixels, from the top.
DIGITS = ["75557", "26227", "71747", "71717", "55711", "74717", "74757", "71111", "75757", "75717"]


def number_picture(digits):
    rows = [[int(bit) for d in digits for bit in f"{int(DIGITS[d][y]):03b}0"] for y in range(5)]
    return 250 - 230 * np.pad(np.kron(rows, np.ones((3, 3), int)), 3)


def hidden(frames, arguments):
    save_frames("in.mkv", frames)
    run(f"in.mkv {arguments} -y -o out.mkv --codec ffv1")
    return decode("out.mkv", "gray")[..., 0]


def times_picked(name):
    """Of 20 numbers, how many someone gets right who runs lumafuse on each: one for each result."""
    pictures = [number_picture(n) for n in np.random.default_rng(1).integers(0, 10, (20, 10))]
    height, width = pictures[0].shape
    boxes = " ".join(f"--box 0,{i * 2 * height},{width},{height}" for i in range(20))
    sheet = np.vstack([np.pad(picture, ((0, height), (0, 0))) for picture in pictures])
    results = hidden([sheet], f"{boxes} -f {name}")[0].reshape(20, 2 * height, width)
    return len({result.tobytes() for result in results})


@pytest.mark.parametrize("name", FILTERS)
def test_trying_candidates_does_not_find_a_number(name):
    assert times_picked(name) <= 3


def test_a_given_size_does_as_it_says():
    assert times_picked("pixelate=6") == 20
    picture = texture(64, 48)
    for name in ["blur=3", "gaussian=2"]:
        whole, part = (hidden([picture], f"{box} -f {name}") for box in ["", "--box 0,0,64,48"])
        assert np.array_equal(whole, part)


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("size", [(6, 6), (400, 12), (10, 300), (900, 900)])
def test_the_arrangement_of_the_pixels_makes_no_difference(name, size):
    picture = texture(*size, grain=max(min(size) // 5, 1)) // 8 + 130
    box = f"--box 0,0,{size[0]},{size[1]} -f {name}"
    assert np.array_equal(hidden([picture], box), hidden([picture[::-1, ::-1]], box))


@pytest.mark.parametrize("name", ["blur", "pixelate"])
def test_movement_and_flicker_add_nothing(name):
    frames = [texture(120, 60, 1) // 2 for _ in range(15)]
    for n, frame in enumerate(frames):
        frame[10:50, 3 * n : 3 * n + 40] = texture(40, 40, n) // 4 + 96 + 6 * (n % 3 - 1)
    Path("b.csv").write_text(
        "frame,x,y,w,h,id\n" + "".join(f"{n},{3 * n},10,40,40,1\n" for n in range(15))
    )
    results = [hidden(frames, f"--boxes b.csv -f {name} --backend {b}") for b in BACKENDS]
    assert all(np.array_equal(result, results[0]) for result in results)
    regions = [frame[10:50, 3 * n : 3 * n + 40] for n, frame in enumerate(results[0])]
    assert all(np.array_equal(region, regions[0]) for region in regions)
    assert regions[0].std() > 1


def test_the_colours_follow_a_fade_in_steps():
    result = hidden([np.full((32, 32), 20 + 10 * n) for n in range(22)], "--box 0,0,32,32 -f blur")
    assert len({frame.tobytes() for frame in result}) <= 4
    assert result[-1].mean() - result[0].mean() > 120


def test_an_earlier_filter_carries_nothing_in():
    first, second = texture(64, 64, 1) // 8 + 130, texture(64, 64, 1) // 8 + 130
    second[16:48, 16:48] = first[16:48, 16:48].T
    for chain in ["sharpen,blur", "invert,pixelate", "sobel=on=all,gaussian"]:
        results = [
            hidden([picture], f"--box 16,16,32,32 -f {chain}") for picture in (first, second)
        ]
        assert np.array_equal(*results), chain


@pytest.mark.parametrize("side", [8, 300])
def test_an_overlay_covers_each_region(side):
    colours = np.array([[(255, 0, 255), (0, 255, 0)], [(0, 255, 255), (255, 0, 0)]])
    sticker = np.dstack([colours, np.full((2, 2), 255)]).repeat(side, 0).repeat(side, 1)
    save_image("sticker.png", np.pad(sticker, ((4, 4), (6, 2), (0, 0))))
    save_image("in.png", np.full((100, 160, 3), 128))
    for backend in BACKENDS:
        boxes = "--box 4,6,90,80 --box 110,20,40,24"
        run(f"in.png {boxes} -f overlay=sticker.png:on=hits -y -o out.png --backend {backend}")
        result = decode("out.png")[0]
        assert np.abs(result[np.ix_([6, 85], [4, 93])] - colours).max() < 4
        assert np.abs(result[np.ix_([20, 43], [110, 149])] - colours).max() < 4
        assert (result[:, 96:108] == 128).all()


def test_a_stored_preset_hides_and_a_given_size_is_kept():
    step = {"filter": "gaussian", "sigma": 2}
    Path("old.json").write_text(json.dumps({"version": 1, "filters": [step]}))
    run("-f gaussian=2 --save-preset exact.json")
    picture, box = [texture(64, 48)], "--box 8,8,40,32"
    for preset, chain in [("old.json", "gaussian"), ("exact.json", "gaussian=2")]:
        assert np.array_equal(
            hidden(picture, f"{box} --preset {preset}"), hidden(picture, f"{box} -f {chain}")
        )
