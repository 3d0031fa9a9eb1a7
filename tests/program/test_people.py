"""Filters on people or behind them, and what they share with faces."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from portrait import filtered, make_clip_of
from tools import (
    MODELS,
    ROOT,
    decode,
    preload,
    refused,
    run,
    save_image,
)

pytestmark = pytest.mark.usefixtures("data_folder")

CHEEKS, CHEST = np.s_[100:145, 105:160], np.s_[230:290, 70:190]  # of the portrait


@pytest.mark.parametrize(
    ("wish", "use"), [("--find faces -f fill", "faces"), ("-f blur=on=background", "people")]
)
def test_without_models_the_command_is_named(wish, use):
    refused(f"one.png {wish} -o out.png", 1, f"'lumafuse get-models {use}'")
    refused(f"one.png {wish} -o out.png --models mine", 1, f"get-models {use} --models mine'")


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


def assert_alike(one, other):
    """Networks compute in floats, so the edge of a matte may differ a little between backends."""
    assert one.shape == other.shape and (np.abs(one - other) > 24).mean() < 0.002


def test_all_backends_agree_and_only_the_cpu_needs_the_runtime(models):
    make_clip_of("pad=480:300:200:0:gray,scroll=0.01", 2)
    arguments = "clip.mkv --box 280,90,60,60 -f pixelate,blur=on=background --backend"
    reference, cpu = (filtered(f"{arguments} {each}") for each in ["reference", "cpu"])
    assert (reference == cpu).all()
    (models / "libonnxruntime.so").unlink()
    refused(f"{arguments} cpu -o refused.mkv", 1, "get-models")
    assert_alike(cpu, filtered(f"{arguments} gpu"))


@pytest.mark.parametrize(
    ("call", "moment"), [("clEnqueueMarkerWithWaitList", 4), ("clEnqueueBarrierWithWaitList", 3)]
)
def test_the_cpu_takes_the_matte_over(models, call, moment):
    """Two frames are under way when the matte's queue fails, or the chain's."""
    make_clip_of("null", 4)
    arguments = "clip.mkv -f fill=on=background -o out.mkv --codec ffv1 -y --backend"
    run(f"{arguments} cpu")
    expected = decode("out.mkv")
    faults = {"FAILING_CALL": call, "FAILING_FROM": str(moment), "SEPARATE_MEMORY": "1"}
    result = run(f"{arguments} gpu", env={**preload("opencl_faults"), **faults})
    assert "continuing on the CPU" in result.stderr and call in result.stderr
    assert_alike(decode("out.mkv"), expected)


def is_person(arguments="clip.mkv"):
    return filtered(f"{arguments} -f fill=black,fill=white:on=person")[..., 1] > 128


def lay_portraits(size, places, frames=1):
    """Places are expressions of FFmpeg's for the portrait's corner."""
    graph = f"color=0x8090a0:{size}:25[room0];[0]split={len(places)}"
    graph += "".join(f"[her{i}]" for i in range(len(places)))
    for i, place in enumerate(places):
        graph += f";[room{i}][her{i}]overlay={place}[room{i + 1}]"
    make_clip_of(f"{graph};[room{len(places)}]null", frames)


@pytest.mark.parametrize(
    ("size", "places"),
    [
        ("534x300", [(278, 0)]),
        ("1800x300", [(0, 0)]),
        ("1800x300", [(100, 0), (1500, 0)]),
        ("400x1800", [(72, 1500)]),
    ],
    ids=["side", "wide", "two", "tall"],
)
def test_people_are_kept_in_pictures_of_any_shape(models, size, places):
    lay_portraits(size, [f"{x}:{y}" for x, y in places])
    (person,) = is_person()
    for x, y in places:
        own = person[y : y + 300, x : x + 256]
        assert own[CHEEKS].all() and own[CHEST].all()
        own[:] = False
    assert person.mean() < 0.01


def test_the_focus_follows_and_finds_people(models):
    """One walks to the right, and another appears far from her in the fourth frame."""
    lay_portraits("1800x300", ["'round(t*25)*20':0", "1500:0:enable='gte(n,3)'"], 14)
    people = is_person()
    assert all(person[:, 20 * i :][CHEEKS].all() for i, person in enumerate(people))
    assert people[-4:, :, 1500:][:, *CHEEKS].all() and not people[:, :, 600:1450].any()


def test_people_are_found_in_the_first_frame_after_a_cut(models):
    rooms = "color=0x8090a0:1800x300:25,drawbox=0:0:900:300:0x203020:fill:enable='gte(n,3)'"
    make_clip_of(f"{rooms}[room];[room][0]overlay='if(lt(t,0.1),0,1200)':0", 4)
    people = is_person()
    assert people[2][CHEEKS].all() and people[3, :, 1200:][CHEEKS].all()


def test_people_are_found_again_right_after_a_jump(models):
    lay_portraits("1800x300", ["'if(lt(t,0.1),0,1200)':0"], 5)
    people = is_person()
    assert people[2][CHEEKS].all() and people[4, :, 1200:][CHEEKS].all()
    assert not people[3:, :, :1150].any()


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
