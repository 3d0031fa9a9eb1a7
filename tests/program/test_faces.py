"""Finding, following and sparing faces."""

from pathlib import Path

import numpy as np
import pytest
from portrait import filtered, make_clip_of
from tools import decode, ffmpeg, hits, run, save_image, texture, wait_for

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


def test_a_face_is_covered_while_the_model_misses_it(models):
    make_clip_of("drawbox=60:60:150:130:gray:fill:enable='lt(n,2)+between(n,5,7)'")
    found = hits("clip.mkv --find faces --all-boxes")
    assert [hit["frame"] for hit in found] == list(range(10)) and {hit["id"] for hit in found} == {
        1
    }
    assert {hit["state"] for hit in found} > {"found"}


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
    (hit,) = hits("wide.png --find faces")
    window = open_window("wide.png -f fill=white:on=hits")
    window.press("n")
    wait_for(lambda: window.pixels()[200:285, 610:695].min() > 250)
    window.xdo(f"mousemove --window {window.id} {hit['x'] + 20} {hit['y'] - 12} click 1")
    wait_for(lambda: window.pixels()[200:285, 610:695].min() < 100)
    status = window.status()
    assert status["faces"] and len(status["spared"]) == 1
    window.finish()
