"""The fast search, reuse and detecting ahead change how long a run takes, not what it reports."""

import json

import numpy as np
import pytest
from tools import BACKENDS, ffmpeg, read_lines, run, save_image, texture

PATCH = texture(96, 80, 1, 16)
PLACES = [(3 + 5 * n, 2 + 3 * n) for n in range(8)]


@pytest.fixture
def clip():
    """The patch moves through every phase of a reduction, and is drowned in the last frames."""
    frames = []
    for n, (x, y) in enumerate(PLACES * 2):
        picture = texture(400, 240, 2, 3) // 2 + 64
        noise = np.random.default_rng(n).normal(0, 8 if n < 13 else 75, PATCH.shape)
        picture[y : y + 80, x : x + 96] = np.clip(PATCH + noise, 0, 255)
        frames.append(picture)
    data = np.stack(frames).astype("u1").tobytes()
    ffmpeg("-f rawvideo -pix_fmt gray -s 400x240 -r 25 -i - -c:v ffv1 clip.mkv", input=data)
    save_image("patch.png", PATCH)


def hits(arguments):
    lines = run(f"clip.mkv -t patch.png --all-boxes --hits - {arguments}").stdout.splitlines()
    return [json.loads(line) for line in lines]


@pytest.mark.parametrize("more", ["", "--method ssd", "--scales 0.9:1.1 --region 1,1,390,230"])
def test_the_fast_search_reports_the_exact_hits_on_every_backend(clip, more):
    exact = hits(f"--backend cpu {more}")
    assert [(box["x"], box["y"]) for box in exact[:8]] == PLACES
    for backend in BACKENDS:
        assert hits(f"--search fast --backend {backend} {more}") == exact


def test_the_fast_search_finds_what_no_reduction_keeps():
    lines = np.full((120, 160), 255)
    lines[40:72, 51:99] = 255 * (texture(48, 32, 5, 1) > 128)
    save_image("scene.png", lines)
    save_image("lines.png", lines[40:72, 51:99])
    hit = json.loads(run("scene.png -t lines.png --search fast --hits -").stdout)
    assert (hit["x"], hit["y"], hit["score"]) == (51, 40, 1)


def test_the_fast_search_finds_slanted_lines_in_every_phase():
    y, x = np.mgrid[:40, :40]
    across = [np.abs(x + y - at) for at in (9, 26, 37, 58)] + [np.abs(x - y - 11)]
    lines = np.minimum(np.min(across, axis=0) * 100, 220)
    places = [(10 + 61 * (n % 2), 10 + 61 * (n // 2)) for n in range(4)]
    picture = np.full((130, 130), 220)
    for left, top in places:
        picture[top : top + 40, left : left + 40] = lines
    save_image("scene.png", picture)
    save_image("lines.png", lines)
    listed = run("scene.png -t lines.png --search fast --hits -").stdout.splitlines()
    assert [(hit["x"], hit["y"]) for hit in map(json.loads, listed)] == places


def test_reused_work_is_reported(clip):
    message = run("clip.mkv -t patch.png --backend cpu --headless --stats stats.json").stderr
    share = read_lines("stats.json")[0]["reused"]
    assert 0.3 < share < 0.9
    assert f"{100 * share:.0f}% of the search reused" in message
    run("clip.mkv -t patch.png --backend cpu --frames 1 -y --headless --stats stats.json")
    assert read_lines("stats.json")[0]["reused"] == 0


@pytest.mark.parametrize("more", ["--search fast", "--max-hits 1"])
def test_detecting_ahead_changes_nothing(clip, more):
    def outcome(hardware):
        result = run(
            f"clip.mkv -t patch.png --scales 0.9:1.1 {more} -f highlight -o - --hits hits.csv -y"
            f" --all-boxes {hardware}"
        )
        with open("hits.csv") as listed:
            return result.stdout, listed.read(), result.stderr.splitlines()[:-1]

    assert outcome("--backend gpu --threads 12") == outcome("--backend cpu")


def test_a_preset_keeps_the_search_mode(clip):
    run("-t patch.png --search fast --save-preset fast.json")
    assert (
        json.loads(run("--preset fast.json --save-preset -").stdout)["search"]["search"] == "fast"
    )
    exact = json.loads(run("--preset fast.json --search exact --save-preset -").stdout)
    assert "search" not in exact["search"]
