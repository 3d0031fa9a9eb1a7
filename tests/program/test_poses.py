"""--angles and --perspective, and filters on four corners."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from poses import card, corners_at, covered, distance, ground, lay
from tools import BACKENDS, decode, ffmpeg, hits, refused, run, save_frames, save_image

CARD = card()
ANY = "scene.png -t card.png --angles -180:180"


@pytest.fixture(autouse=True)
def template(scratch_folder):
    save_image("card.png", CARD)


def save_scene(*places, picture=CARD):
    scene = ground()
    for corners in places:
        scene = lay(scene, picture, corners)
    save_image("scene.png", scene)
    return scene


@pytest.mark.parametrize("method", ["ncc", "ssd", "shape"])
def test_centres_and_angles_are_exact(method):
    chance = np.random.default_rng(0)
    poses = [((160, 120) + chance.uniform(-40, 40, 2), chance.uniform(-179, 179)) for _ in range(8)]
    save_frames("clip.mkv", [lay(ground(), CARD, corners_at(CARD, *pose)) for pose in poses])
    found = hits(f"clip.mkv -t card.png --angles -180:180 --no-follow --method {method}")
    for hit, (centre, angle) in zip(found, poses, strict=True):
        assert np.hypot(*(hit["cx"], hit["cy"]) - centre) < 0.1 and abs(hit["angle"] - angle) < 0.2
        assert distance(hit, corners_at(CARD, centre, angle)) < 0.4
        low, high = np.min(hit["corners"], axis=0), np.max(hit["corners"], axis=0)
        assert np.abs(np.r_[low, high - low] - [hit[key] for key in "xywh"]).max() < 2


def test_an_upright_hit_has_the_corners_of_its_bounds():
    save_scene(corners_at(CARD, (148, 132)))
    (hit,) = hits(ANY)
    assert [hit[key] for key in "xywh"] == [100, 100, 96, 64]
    assert distance(hit, corners_at(CARD, (148, 132))) < 0.05
    assert list(hit)[:-4] == list(hits("scene.png -t card.png")[0])
    assert list(hit)[-4:] == ["angle", "cx", "cy", "corners"]


def test_angles_keep_to_their_range():
    save_scene(corners_at(CARD, (80, 80), 20), corners_at(CARD, (230, 150), 170))
    for angles, expected in {
        "0:30": [20],
        "160:200": [170],
        "-60:-5": [],
        "-200:30": [20, 170],
    }.items():
        assert (
            sorted(round(hit["angle"]) for hit in hits(f"scene.png -t card.png --angles {angles}"))
            == expected
        )
    refused("scene.png -t card.png --angles 30:-30", 2, "the smaller first")


def test_close_neighbours_are_told_apart_by_their_outlines():
    strip = card(150, 24)
    save_image("card.png", strip)
    save_scene(
        *(corners_at(strip, (140 + 20 * n, 140 - 20 * n), 45) for n in range(3)), picture=strip
    )
    assert sorted(round(hit["cx"]) for hit in hits(ANY)) == [140, 160, 180]


def test_angles_with_sizes_and_a_mask():
    y, x = np.indices(CARD.shape)
    is_opaque = (x < 60) | (y < 30)
    save_image("card.png", np.dstack([CARD] * 3 + [255 * is_opaque]))
    places = [corners_at(CARD, (70, 70), -50, 0.8), corners_at(CARD, (215, 140), 110, 1.4)]
    save_scene(*places, picture=np.where(is_opaque, CARD, 255 - CARD))
    found = sorted(hits(f"{ANY} --scales 0.7:1.5"), key=lambda hit: hit["scale"])
    assert all(distance(hit, own) < 1 for hit, own in zip(found, places, strict=True))


def test_colours_count_when_turned():
    scene = save_scene(corners_at(CARD, (80, 80), 20), corners_at(CARD, (230, 150), -70))
    tint = np.where(np.arange(320) < 160, 1, -1)
    save_image(
        "scene.png",
        np.dstack([scene * 0.7 + 38 + 38 * tint, scene * 0.7 + 38, scene * 0.7 + 38 - 38 * tint]),
    )
    save_image("card.png", np.dstack([CARD * 0.7 + 76, CARD * 0.7 + 38, CARD * 0.7]))
    assert len(hits(ANY)) == 2
    assert [round(hit["angle"]) for hit in hits(f"{ANY} --match-color")] == [20]


def test_angles_are_those_seen_in_anamorphic_video():
    save_scene(corners_at(CARD, (160, 120), 30))
    ffmpeg("-i scene.png -vf scale=240:240,setsar=4/3 -c:v ffv1 clip.mkv")
    (hit,) = hits("clip.mkv -t card.png --angles -180:180")
    assert abs(hit["angle"] - 30) < 0.3 and abs(hit["cx"] - 120) < 0.2


@pytest.mark.parametrize(
    "options", ["--angles -180:180 --scales 0.9:1.1", "--method shape", "--perspective"]
)
def test_all_backends_agree(options):
    save_scene(corners_at(CARD, (80, 80)), corners_at(CARD, (230, 150), 70))
    arguments = f"scene.png -t card.png {options} --hits -"
    results = {run(f"{arguments} --backend {backend}").stdout for backend in BACKENDS}
    results |= {
        run(f"{arguments} --backend cpu --simd {simd}").stdout for simd in ["portable", "avx2"]
    }
    assert len(results) == 1 and results != {b""}


def test_any_side_is_found_and_nothing_else():
    large = card(150, 110)
    save_image("card.png", large)
    places = [
        corners_at(large, (160, 120), 47 * n, 0.8 + 0.1 * (n % 4), tilt)
        for n, tilt in enumerate(range(-60, 61, 20))
    ]
    scenes = [lay(ground(), large, own) for own in places] + [
        lay(ground(), card(150, 110, 7), places[3])
    ]
    save_frames("clip.mkv", scenes)
    found = hits("clip.mkv -t card.png --perspective --no-follow")
    assert all(distance(hit, own) < 1.5 for hit, own in zip(found, places, strict=True))


@pytest.fixture
def passing():
    """It tilts and dims, passes behind a bar, is gone for two frames, and goes on."""
    places = [corners_at(CARD, (70 + 8 * n, 120), 2 * n, 1, 2 * n) for n in range(22)]
    frames = [lay(ground(), CARD * (1 - n / 50), own) for n, own in enumerate(places)]
    frames[16:18] = [ground()] * 2
    for frame in frames:
        frame[:, 125:150] = 60
    save_frames("clip.mkv", frames)
    return places


@pytest.mark.threads
def test_it_is_followed_and_a_held_box_moves_on(passing):
    found = hits("clip.mkv -t card.png --perspective --all-boxes --backend cpu")
    assert {hit["id"] for hit in found} == {1}
    assert [hit["frame"] for hit in found if hit["state"] == "held"] == [16, 17]
    for hit, own in zip(found, passing, strict=True):
        assert distance(hit, own) < (10 if hit["state"] == "held" else 2)


def test_a_fill_covers_the_corners_and_not_their_bounds(passing):
    run("clip.mkv -t card.png --perspective -f fill=white -o out.mkv --codec ffv1")
    for frame, own in zip(decode("out.mkv", "gray")[..., 0], passing, strict=True):
        inside = covered(own, frame.shape)
        assert (frame[inside] == 255).all()
        assert not (frame == 255)[
            ~covered(own.mean(axis=0) + (own - own.mean(axis=0)) * 1.7, frame.shape)
        ].any()


@pytest.mark.parametrize("name", ["boxes.jsonl", "boxes.csv"])
def test_corners_come_back_from_a_file(passing, name):
    first = run(f"clip.mkv -t card.png --perspective -f fill=black --all-boxes --hits {name} -o -")
    assert run(f"clip.mkv --boxes {name} -f fill=black -o -").stdout == first.stdout
    if name.endswith("csv"):
        assert len(json.loads(next(csv.DictReader(open(name)))["corners"])) == 4


def test_corners_that_make_no_sense_are_refused():
    save_scene()
    line = {"frame": 0, "x": 0, "y": 0, "w": 9, "h": 9}
    for corners, phrase in [
        ([[0, 0], [9, 9], [9, 0], [0, 9]], "convex"),
        ([[0, 0], [9, 0], [9, 9]], "four"),
        ([[0, 0], [90, 0], [90, 9], [0, 9]], "change both"),
    ]:
        Path("boxes.jsonl").write_text(json.dumps({**line, "corners": corners}))
        refused("scene.png --boxes boxes.jsonl -f fill -o out.png", 1, "boxes.jsonl:1", phrase)


def test_an_overlay_is_pinned_to_the_corners():
    corners = corners_at(CARD, (160, 120), 25, 1.5, 40)
    save_scene(corners)
    save_image("poster.png", card(seed=5))
    expected = lay(ground(), card(seed=5), corners)
    for backend in BACKENDS:
        run(
            f"scene.png -t card.png --perspective -f overlay=poster.png:on=hits --backend {backend} -y -o out.pgm"
        )
        error = np.abs(decode("out.pgm", "gray")[0, ..., 0] - expected)
        assert error[covered(corners, error.shape)].mean() < 6
