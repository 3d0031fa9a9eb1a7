"""Faces, and filters on people or behind them. The models are in build/models, or not tested."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from tools import (
    BACKENDS,
    MODELS,
    PORTRAIT,
    ROOT,
    decode,
    ffmpeg,
    hits,
    refused,
    run,
    save_image,
    texture,
    wait_for,
)

# The portrait's face at 256x300, from the brows to the chin.
FACE, CHEEKS = np.s_[80:165, 90:175], np.s_[100:145, 105:160]


@pytest.fixture(autouse=True)
def data_folder(scratch_folder, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("data")
    monkeypatch.setenv("XDG_DATA_HOME", str(folder))
    ffmpeg(f"-i {PORTRAIT} -s 256x300 one.png")
    return folder / "lumafuse/models"


@pytest.fixture
def models(data_folder):
    if not MODELS.exists():
        pytest.skip("run: build/lumafuse get-models --models build/models")
    data_folder.mkdir(parents=True)
    for file in MODELS.iterdir():
        (data_folder / file.name).symlink_to(file)
    return data_folder


def make_clip_of(graph, frames=10):
    ffmpeg(
        f'-loop 1 -i one.png -filter_complex "{graph}" -frames:v {frames} -pix_fmt yuv420p -c:v ffv1 clip.mkv'
    )


def filtered(arguments):
    run(f"{arguments} -o out.mkv --codec ffv1 -y")
    return decode("out.mkv")


@pytest.mark.parametrize("wish", ["--find faces -f fill", "-f blur=on=background"])
def test_without_models_the_command_is_named(wish):
    refused(f"one.png {wish} -o out.png", 1, "'lumafuse get-models'")
    refused(f"one.png {wish} -o out.png --models mine", 1, "'lumafuse get-models --models mine'")


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ("--spare 0", "ids such as"),
        ("--spare 1,,2", "ids such as"),
        ("--face-score 0.1", "0.3 to 1"),
        ("--find cats", "faces"),
        ("-f blur=on=person:pad=3", "pad"),
    ],
)
def test_wrong_usage(arguments, phrase):
    refused(f"one.png {arguments} -o out.png", 2, phrase)


@pytest.mark.parametrize("wish", ["--find faces -f fill", "-f blur=on=background"])
def test_no_frame_goes_out_with_the_wrong_model(models, wish):
    for file, other in [("yunet", "selfie_segmentation"), ("selfie_segmentation", "yunet")]:
        for ending in [".onnx", ".onnx.sha256"]:
            (models / f"{file}{ending}").unlink()
            (models / f"{file}{ending}").symlink_to(MODELS / f"{other}{ending}")
    result = run(f"one.png {wish} -o -", 1)
    assert "has failed" in result.stderr and b"FRAME" not in result.stdout
    for file in models.glob("*.onnx"):
        file.unlink()
        file.write_text("no model")
    refused(f"one.png {wish} -o out.png", 1, "may be damaged")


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
    (hit,) = hits("clip.mkv --find faces")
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


def test_a_stored_preset(models):
    shutil.copy(ROOT / "tests/stored/2/people.json", ".")
    options = "-f blur=on=background,fill --find faces --face-score 0.6 --face-shape ellipse"
    assert run("one.png --preset people.json -o -").stdout == run(f"one.png {options} -o -").stdout


def test_person_and_background_share_the_picture(models):
    make_clip_of("null", 1)
    person = filtered("clip.mkv -f fill=black,fill=white:on=person")[0, ..., 1]
    background = filtered("clip.mkv -f fill=black,fill=white:on=background")[0, ..., 1]
    assert np.abs(person + background - 255).max() <= 4
    assert person[CHEEKS].min() > 250 and person[:150, 230:].max() < 5
    save_image("beach.png", np.full((9, 16, 3), [0, 255, 0]))
    result = filtered("clip.mkv -f overlay=beach.png:on=background")[0]
    assert np.abs(result[:150, 230:] - [0, 255, 0]).max() < 8
    assert (result[CHEEKS] == decode("clip.mkv")[0][CHEEKS]).all()


def test_all_backends_give_the_same_bytes(models):
    make_clip_of("scroll=0.01", 3)
    arguments = "clip.mkv --find faces --face-shape ellipse -f blur=on=background,pixelate -o -"
    assert len({run(f"{arguments} --backend {each}").stdout for each in BACKENDS}) == 1


def test_a_users_filter_goes_by_the_person(models):
    make_clip_of("null", 1)
    Path("dark.cl").write_text(
        'FILTER(dark, "Black", 0)\n{\n    return white_if(false, at.levels);\n}\n'
    )
    result, source = filtered("clip.mkv -f ./dark.cl=on=person")[0], decode("clip.mkv")[0]
    assert result[CHEEKS].max() < 5 and (result[:150, 230:] == source[:150, 230:]).all()


def test_a_blurred_background_has_no_halo(models):
    """Behind her is a flat colour, so whatever else shows there comes from her."""
    make_clip_of("null", 1)
    share = filtered("clip.mkv -f fill=black,fill=white:on=person")[0] / 255
    save_image("one.png", np.where(share > 0.5, decode("one.png")[0], [70, 190, 230]))
    make_clip_of("null", 1)
    share = filtered("clip.mkv -f fill=black,fill=white:on=person")[0, ..., 1]
    source = decode("clip.mkv")[0]
    is_behind = (share == 0) & (np.abs(source - [70, 190, 230]).max(axis=2) < 5)
    spill, plain = (
        np.abs(filtered(f"clip.mkv -f {chain}")[0] - source)[is_behind].mean()
        for chain in ["blur=12:on=background", "blur=12"]
    )
    assert spill < plain / 4


def test_the_models_time_is_a_part_of_the_frames(models):
    # Of one frame, since medians do not add up.
    make_clip_of("null", 1)
    run("clip.mkv -f blur=on=background -o - --stats stats.json")
    stages = {
        name: times["median"]
        for name, times in json.loads(Path("stats.json").read_text())["stages"].items()
    }
    assert stages["model"] > 0
    assert stages.pop("frame") == pytest.approx(sum(stages.values()), rel=1e-3)


def test_the_studio_goes_on_without_models(open_studio):
    studio = open_studio("one.png -f blur")
    studio.refuses("faces on", "get-models")
    studio.refuses("set-filter blur on background", "get-models")
    assert (studio.status()["filters"], studio.status()["faces"]) == ("blur", False)
    studio.quit()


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
