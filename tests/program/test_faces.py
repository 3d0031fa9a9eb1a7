"""Finding, following and sparing faces."""

import json
from pathlib import Path

import numpy as np
import pytest
from portrait import filtered, make_clip_of
from test_hardware_video import DIRECT, device
from tools import (
    decode,
    ffmpeg,
    hits,
    preload,
    raw_frames,
    refused,
    run,
    save_frames,
    save_image,
    texture,
    wait_for,
)

FACE = np.s_[80:165, 90:175]  # of the portrait, from the brows to the chin


@pytest.mark.parametrize("shape", ["box", "ellipse"])
def test_the_head_is_covered(models, shape):
    (hit,) = hits(f"one.png --find faces --face-shape {shape} --expect present")
    assert hit["template"] == "face" and hit["y"] < 30
    run(f"one.png --find faces --face-shape {shape} -f fill=0x00ff00 -o out.png")
    is_covered = np.abs(decode("out.png")[0] - [0, 255, 0]).max(axis=2) < 8
    assert is_covered[FACE].all() and not is_covered[260:].any()
    assert is_covered[hit["y"] + hit["h"] - 3, hit["x"] + 3] == (shape == "box")


@pytest.mark.parametrize(
    ("graph", "centre"),
    [
        ("scale=44:52,pad=1920:1080:1500:700:gray", (1523, 720)),
        ("scale=1280:1500", (660, 600)),
        ("crop=124:300:132:0,pad=400:300", (5, 120)),
        ("format=gray", (132, 120)),
        ("format=yuv420p10", (132, 120)),
    ],
    ids=["small", "large", "halved", "gray", "deep"],
)
def test_faces_of_any_kind(models, graph, centre):
    ffmpeg(f"-i one.png -vf {graph} -c:v ffv1 clip.mkv")
    hit, *others = hits("clip.mkv --find faces")
    assert all(other["h"] < hit["h"] / 8 for other in others)  # such as a button, much enlarged
    assert hit["x"] < centre[0] < hit["x"] + hit["w"] and hit["y"] < centre[1] < hit["y"] + hit["h"]


def covers(hit, x, y, reach=0):
    return (
        hit["x"] <= x - reach
        and x + reach <= hit["x"] + hit["w"]
        and hit["y"] <= y - reach
        and y + reach <= hit["y"] + hit["h"]
    )


def small_portrait(degrees=0):
    """160x160, with the face in the middle, 45 pixels high, and the cap 38 pixels from there."""
    return f"crop=240:240:12:0,scale=96:96,pad=160:160:32:32:gray,rotate={degrees}*PI/180:c=gray"


def test_a_head_is_covered_at_any_angle(models):
    angles = np.array([0, 50, 90, 135, 180, 200, 250, 300])
    parts = "".join(f"[0]{small_portrait(each)}[{each}d];" for each in angles)
    graph = parts + "".join(f"[{each}d]" for each in angles) + f"hstack={len(angles)}"
    ffmpeg(f'-i one.png -filter_complex "{graph}" turned.png')
    found = sorted(hits("turned.png --find faces"), key=lambda hit: hit["x"])
    assert len(found) == len(angles)
    for index, (hit, angle) in enumerate(zip(found, np.radians(angles), strict=True)):
        x, y = 160 * index + 80, 80
        assert covers(hit, x, y, 22) and covers(hit, x + 38 * np.sin(angle), y - 38 * np.cos(angle))
        assert max(hit["w"], hit["h"]) < 100


def test_a_face_is_found_in_poor_light(models):
    ffmpeg(f"-i one.png -vf {small_portrait()} plain.png")
    plain = decode("plain.png")[0]
    is_head = (np.hypot(*(np.indices((160, 160)) - 80)) < 34)[..., None]
    against_the_light = np.where(is_head, 0.06 * plain, 220)
    for name, levels in [
        ("dark", 0.04 * plain),
        ("washed", 215 + 0.08 * plain),
        ("mixed", np.hstack([0.04 * plain, np.full((160, 160, 3), 250)])),
        ("backlit", against_the_light),
    ]:
        save_image(f"{name}.png", np.rint(levels))
        (hit,) = hits(f"{name}.png --find faces")
        assert covers(hit, 80, 80, 22), name


def test_faces_on_the_seams_of_tiles_are_found_once(models):
    """The tiles of this picture meet at about x = 1050."""
    for left in [950, 990]:
        ffmpeg(f"-i one.png -vf {small_portrait()},crop=160:96,pad=2100:96:{left}:0:gray wide.png")
        (hit,) = hits("wide.png --find faces")
        assert covers(hit, left + 80, 48, 22)


def assert_same_hits(found, expected):
    """A device's floats may differ a little."""
    assert len(found) == len(expected)
    for hit in found:
        assert any(
            hit["frame"] == other["frame"]
            and hit["state"] == other["state"]
            and all(abs(hit[key] - other[key]) <= 2 for key in "xywh")
            and abs(hit["score"] - other["score"]) < 0.02
            for other in expected
        ), hit


def test_a_device_finds_the_same_faces_and_needs_no_runtime(models):
    # So many faces overflow the device's first list of boxes.
    make_clip_of(f"{small_portrait(15)},crop=64:64,scale=48:48,eq=0.2,tile=6x4", 2)
    expected = hits("clip.mkv --find faces --backend cpu")
    assert len(expected) == 48
    (models / "libonnxruntime.so").unlink()
    assert_same_hits(hits("clip.mkv --find faces --backend gpu --stats stats.json"), expected)
    stages = json.loads(Path("stats.json").read_text())["stages"]
    assert all(stages[name]["median"] > 0 for name in ["upload", "model", "download"])
    refused("clip.mkv --find faces --backend cpu -f fill -o out.mp4", 1, "get-models")


@pytest.mark.parametrize(
    ("call", "first"),
    [("clCreateBuffer", 3), ("clEnqueueReadBuffer", 5), ("clFinish", 6)],
)
def test_the_cpu_takes_over_from_a_device(models, call, first):
    make_clip_of(f"{small_portrait()},crop=64:64", 8)
    env = {**preload("opencl_faults"), "FAILING_CALL": call, "FAILING_FROM": str(first)}
    result = run("clip.mkv --find faces --backend gpu --hits -", env=env)
    assert "continuing on the CPU" in result.stderr
    found = [json.loads(line) for line in result.stdout.splitlines()]
    assert [hit["frame"] for hit in found if covers(hit, 32, 32, 22)] == list(range(8))


@pytest.mark.needs_pocl
def test_a_decoded_frame_stays_on_the_device(models):
    ffmpeg(
        f"-loop 1 -i one.png -vf {small_portrait()},crop=96:96,pad=96:300 -frames:v 3 -pix_fmt yuv420p clip.mkv"
    )
    found = hits(f"clip.mkv --find faces {DIRECT}", env=device())
    assert [hit["frame"] for hit in found if covers(hit, 48, 48, 22)] == [0, 1, 2]
    assert 0 < sum(map(int, Path("log").read_text().split())) < len(raw_frames("clip.mkv"))


def test_a_face_is_covered_while_the_model_misses_it(models):
    make_clip_of("drawbox=60:60:150:130:gray:fill:enable='lt(n,2)+between(n,5,7)'")
    found = hits("clip.mkv --find faces --all-boxes")
    assert [hit["frame"] for hit in found] == list(range(10)) and {hit["id"] for hit in found} == {
        1
    }
    assert {hit["state"] for hit in found} > {"found"}


def test_a_face_on_its_side_is_covered_between_the_passes_that_find_it(models):
    turned = f"{small_portrait(90)},crop=96:96,pad=256:128:0:16:gray,scroll=-0.01"
    make_clip_of(f"{turned},drawbox=c=gray:t=fill:enable='lt(n,3)'", 24)
    found = hits("clip.mkv --find faces --all-boxes")
    for frame in range(3, 24):
        assert any(
            hit["frame"] == frame and covers(hit, 48 + 2.56 * frame, 64, 20) for hit in found
        )


def test_a_head_that_the_model_loses_is_followed_both_ways(models):
    """Before and after the middle of the clip, the face dissolves into hair."""
    ffmpeg(f"-i one.png -vf {small_portrait()} -pix_fmt gray small.png")
    face = decode("small.png", "gray")[0, 48:112, 48:112, 0]
    hair, is_head = 20 + texture(64, 64, 1, 3) // 5, np.hypot(*(np.indices((64, 64)) - 32)) < 30
    frames, places = [], [(80 + round(70 * np.sin(index / 7)), 20) for index in range(60)]
    for index, (x, y) in enumerate(places):
        share = np.clip((abs(index - 30) - 3) / 8, 0, 1)
        frames.append(150 + texture(224, 96, 2, 8) // 4)
        frames[-1][y : y + 64, x : x + 64][is_head] = (share * hair + (1 - share) * face)[is_head]
    save_frames("clip.mkv", frames)
    found = hits("clip.mkv --find faces --all-boxes")
    assert all(19 < hit["frame"] < 41 for hit in found if hit["state"] == "found")
    for index, (x, y) in enumerate(places):
        assert any(hit["frame"] == index and covers(hit, x + 32, y + 32, 20) for hit in found), (
            index
        )
    # Long after the model has seen it, the box could be on anybody.
    spared = min(hit["id"] for hit in found if hit["frame"] == 30)
    result, (x, y) = filtered(f"clip.mkv --find faces -f fill --spare {spared}"), places[-1]
    assert result[-1, y + 20 : y + 44, x + 20 : x + 44].max() < 8


def test_a_large_face_is_found_behind_a_mask_or_dark_glasses(models):
    for box in ["88:128:90:44:0x96c8dc", "88:88:90:24:black"]:
        ffmpeg(f"-i one.png -vf drawbox={box}:fill covered.png")
        assert covers(hits("covered.png --find faces")[0], 132, 120, 40)


def test_expectations_and_the_report(models):
    save_image("none.png", texture(256, 300))
    assert "no face was found" in run("none.png --find faces --expect present", 3).stderr
    assert "face should be absent" in run("one.png --find faces --expect absent", 3).stderr
    said = run("one.png --find faces --face-score 1 -f fill -o out.png --report page.html").stderr
    assert "face scores 0." in said and "--box" in Path("page.html").read_text()


def test_an_id_is_spared(models):
    make_clip_of("split,hstack")
    left = min(hits("clip.mkv --find faces --frames 1"), key=lambda hit: hit["x"])["id"]
    result, source = filtered(f"clip.mkv --find faces -f fill --spare {left}"), decode("clip.mkv")
    assert (result[:, :, :256] == source[:, :, :256]).all()
    assert result[:, :, 256:][:, *FACE].max() < 8
    assert "--spare 9 has no effect" in run("clip.mkv --find faces -f fill --spare 9 -o -").stderr


def test_faces_beside_templates_and_in_a_preset(models):
    save_image("patch.png", decode("one.png")[0, 220:260, 100:160])
    options = "-t patch.png --find faces --face-score 0.6 --face-shape ellipse"
    run(f"{options} --save-preset mine.json")
    found = hits("one.png --preset mine.json")
    assert found == hits(f"one.png {options}")
    assert [hit["template"] for hit in found] == ["patch.png", "face"]
    assert len(hits("one.png --preset mine.json --find nothing")) == 1


def test_a_click_spares_a_face(models, open_window):
    ffmpeg("-i one.png -vf pad=856:480:520:120 wide.png")
    window = open_window("wide.png -f fill=white:on=hits")
    window.press("n")

    def where(colour):
        return np.argwhere((window.pixels() == colour).all(2))

    wait_for(lambda: len(where(255)) > 5000 and len(where((0, 255, 0))))
    y, x = where((0, 255, 0)).mean(0).round()
    window.xdo(f"mousemove --window {window.id} {x:.0f} {y:.0f} click 1")
    wait_for(lambda: len(where(255)) < 1000)
    status = window.status()
    assert status["faces"] and len(status["spared"]) == 1
    window.finish()
