"""Scales, following, hiding and the reports on them."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from tools import (
    BACKENDS,
    decode,
    ffmpeg,
    hits,
    read_lines,
    refused,
    run,
    save_frames,
    save_image,
    texture,
)

PATCH = texture(40, 32, 1)


def save_clip(frames, path="clip.mkv"):
    save_frames(path, frames)
    save_image("patch.png", PATCH)


def scene(*places, strength=1.0):
    """The patch at each place, drowned in noise until it scores about `strength`."""
    picture = texture(300, 220, 2, 2) // 2 + 64
    noise = np.random.default_rng(3).normal(0, 1, PATCH.shape) * PATCH.std()
    for x, y in places:
        mixed = strength * (PATCH - 128) + np.sqrt(1 - strength**2) * noise
        picture[y + 50 : y + 82, x + 50 : x + 90] = np.clip(128 + mixed / 2, 0, 255)
    return picture[50:170, 50:250]


def boxes(arguments):
    return hits(f"clip.mkv -t patch.png {arguments}")


@pytest.fixture
def story():
    """Absent for five frames, clear for three, faint for two, and then gone."""
    faint = [scene((66, 40), strength=0.72), scene((68, 40), strength=0.72)]
    save_clip([scene()] * 5 + [scene((x, 40)) for x in (60, 62, 64)] + faint + [scene()] * 6)


def test_the_four_states(story):
    states = ["lead"] * 2 + ["found"] * 3 + ["kept"] * 2 + ["held"] * 3
    places = [55, 57, 60, 62, 64, 66, 68, 68, 68, 68]
    for backend in BACKENDS:
        listed = boxes(f"--all-boxes --backend {backend}")
        assert [(b["frame"], b["state"], b["x"], b["id"]) for b in listed] == [
            (3 + n, state, x, 1) for n, (state, x) in enumerate(zip(states, places, strict=True))
        ]
    assert boxes("") == listed[2:7]
    assert [{**b, "id": 1} for b in boxes("--no-follow --all-boxes")] == listed[2:5]
    assert boxes("--all-boxes --hold 0 --lead 0 --keep-score 0.78") == listed[2:5]


@pytest.mark.parametrize("name", ["blur", "pixelate", "fill"])
def test_hiding_covers_all_states_and_nothing_else(story, name):
    outputs = set()
    for backend in BACKENDS:
        outputs.add(run(f"clip.mkv -t patch.png -f {name}=pad=2 -o - --backend {backend}").stdout)
    assert len(outputs) == 1
    run(f"clip.mkv -t patch.png -f {name}=pad=2 -o out.mkv --codec ffv1")
    before, after = decode("clip.mkv", "gray")[..., 0], decode("out.mkv", "gray")[..., 0]
    covered = np.zeros(before.shape, bool)
    for box in boxes("--all-boxes"):
        covered[box["frame"], 38:74, box["x"] - 2 : box["x"] + box["w"] + 2] = True
    assert np.array_equal(before[~covered], after[~covered])
    assert (before != after)[covered].mean() > 0.95
    run("out.mkv -t patch.png --expect absent --min-score 0.5")


def test_highlight_leaves_out_held_and_lead_boxes(story):
    def outlined(more):
        run(f"clip.mkv -t patch.png -f highlight=red -y -o out.mkv --codec ffv1 {more}")
        frames = decode("out.mkv")
        return list(np.flatnonzero((frames[..., 0] - frames[..., 1] > 200).any(axis=(1, 2))))

    assert outlined("") == list(range(5, 10))
    assert outlined("--all-boxes") == list(range(3, 13))


def test_a_box_follows_out_of_the_picture_and_in():
    save_clip([scene((x, 40)) for x in range(-16, 200, 8)])
    listed = boxes("--all-boxes --hold 0")
    assert [b["x"] for b in listed] == list(range(-16, 180, 8))
    assert [
        b["state"] for b in listed[:3] + listed[-3:]
    ] == "lead lead found found kept kept".split()


def test_ids_stay_with_their_instances():
    save_clip([scene((10 + 6 * n, 10), (140 - 6 * n, 70)) for n in range(20)])
    assert {(b["y"], b["id"]) for b in boxes("")} in ({(10, 1), (70, 2)}, {(10, 2), (70, 1)})


def test_intervals_join_short_gaps():
    save_clip([scene((60, 40)) if mark == "x" else scene() for mark in ".xx...x....xx"])
    run("clip.mkv -t patch.png --intervals seen.jsonl")
    spans = [
        (s["start"], s["end"], s["first_frame"], s["last_frame"]) for s in read_lines("seen.jsonl")
    ]
    assert spans == [(0.1, 0.7, 1, 6), (1.1, 1.3, 11, 12)]
    run("clip.mkv -t patch.png --intervals seen.csv --hold 0")
    lines = Path("seen.csv").read_text().splitlines()
    assert lines[0] == "template,start,end,first_frame,last_frame,best_score"
    assert [line.split(",")[1] for line in lines[1:]] == ["0.1", "0.6", "1.1"]


def test_expectations_and_advice(story):
    save_image("other.png", texture(40, 32, 9))
    run("clip.mkv -t patch.png --expect present")
    assert "0.50 s" in run("clip.mkv -t patch.png --expect absent", 3).stderr
    assert (
        "other.png was never found"
        in run("clip.mkv -t patch.png -t other.png --expect present", 3).stderr
    )
    advice = run("clip.mkv -t patch.png --start 0.8 -f fill -o out.mp4").stderr
    assert "best score was 0.7" in advice and "at 0.80 s" in advice and "--min-score 0.7" in advice
    assert (
        "0.80-1.00 s: patch.png scores 0.7" in advice and "--box 64,38,46,36@0.800-1.000" in advice
    )


@pytest.mark.parametrize("width", [33, 47, 64, 79, 101, 126])
def test_sizes_are_found_to_a_pixel(width):
    save_image("logo.png", texture(64, 48, 4, 8))
    save_image("ground.png", texture(240, 160, 5, 1) // 4 + 96)
    height = round(width * 0.75)
    ffmpeg(
        f"-i ground.png -i logo.png -filter_complex [1]scale={width}:{height}[s];[0][s]overlay=70:30:format=rgb scene.png"
    )
    results = {
        run(f"scene.png -t logo.png --scales 0.5:2 --hits - --backend {b}").stdout for b in BACKENDS
    }
    assert len(results) == 1
    hit = json.loads(results.pop())
    assert np.abs(np.array([hit[key] for key in "xywh"]) - (70, 30, width, height)).max() <= 1
    assert hit["scale"] == pytest.approx(hit["w"] / 64, abs=1e-6)


def test_the_floor_for_small_scales_is_announced(story):
    assert (
        "smaller sizes give false hits"
        in run("clip.mkv -t patch.png --scales 0.1:1 --frames 1 --headless").stderr
    )


def test_colours_can_be_required_to_match():
    detail = texture(32, 32) // 2 + 40
    red, blue = (
        np.dstack([detail + offset for offset in tint]) for tint in [(80, 0, 0), (-30, 30, 80)]
    )
    save_image("patch.png", red)
    save_image("scene.png", np.hstack([blue, red, np.dstack([detail] * 3)]))
    assert len(run("scene.png -t patch.png --hits -").stdout.splitlines()) == 3
    assert json.loads(run("scene.png -t patch.png --match-color --hits -").stdout)["x"] == 32


def test_a_folder_of_templates_each_in_its_colour():
    picture = texture(120, 60)
    os.mkdir("logos")
    refused("--headless -t logos", 1, "no images")
    save_image("logos/b.png", picture[10:40, 10:40])
    save_image("logos/a.png", picture[20:50, 70:100])
    Path("logos/notes.txt").write_text("not an image")
    save_image("scene.png", picture)
    run("scene.png -t logos --hits hits.jsonl -o out.png")
    assert [(h["template"], h["x"]) for h in read_lines("hits.jsonl")] == [
        ("logos/a.png", 70),
        ("logos/b.png", 10),
    ]
    result = decode("out.png")[0]
    assert np.abs(result[10, 10] - result[20, 70]).max() > 100


def test_hiding_covers_alpha():
    picture = np.dstack([texture(60, 40, seed) for seed in range(4)])
    save_image("in.png", picture)
    save_image("patch.png", picture[10:30, 20:40, :3])
    run("in.png -t patch.png -f fill -o out.png")
    picture[10:30, 20:40] = (0, 0, 0, 255)
    assert np.array_equal(decode("out.png", "rgba")[0], picture)
