"""--method shape, flat templates, each template's own settings, and erase."""

import json
from pathlib import Path

import numpy as np
from poses import card, corners_at, ground, lay
from tools import BACKENDS, decode, hits, refused, run, save_frames, save_image, texture

CARD = card()
Y, X = np.indices((48, 64))
# A ring with a bar: only its outline says anything.
LOGO = (abs(np.hypot(X - 24, Y - 24) - 17) < 4) | ((abs(Y - X / 2 - 6) < 3) & (X > 20) & (X < 61))


def places(arguments):
    return sorted((hit["frame"], hit["x"], hit["y"]) for hit in hits(f"{arguments} --no-follow"))


def with_logo(scene, opacity):
    scene = scene.astype(float)
    scene[100:148, 150:214] += (255 - scene[100:148, 150:214]) * LOGO * opacity
    return scene.round()


def test_either_side_may_be_lighter():
    half = np.where(np.arange(96) < 48, CARD, 255 - CARD)
    looks = [CARD, 255 - CARD, CARD // 4 + 20, half, card(seed=2)]
    save_frames("clip.mkv", [lay(ground(), look, corners_at(CARD, (148, 132))) for look in looks])
    save_image("card.png", CARD)
    assert places("clip.mkv -t card.png --method shape") == [(n, 100, 100) for n in range(4)]
    assert places("clip.mkv -t card.png") == [(0, 100, 100), (2, 100, 100)]


def test_an_edge_may_be_in_chroma_alone():
    scene = np.full((240, 320, 3), 80)
    scene[100:148, 150:214][LOGO] = (20, 80, 238)
    save_image("scene.png", scene)
    save_image("logo.png", 255 * LOGO)
    assert places("scene.png -t logo.png --method shape") == [(0, 150, 100)]


def test_an_exact_copy_of_fine_colours_scores_about_one():
    scene = np.dstack([texture(160, 120, seed) for seed in range(3)])
    save_image("scene.png", scene)
    save_image("part.png", scene[61:93, 51:99])
    (hit,) = hits("scene.png -t part.png --method shape")
    assert hit["score"] > 0.9


def test_a_template_that_is_only_an_outline_gets_shape():
    save_frames("clip.mkv", [with_logo(ground(), opacity) for opacity in (1, 0, 0.3)])
    save_image("logo.png", np.dstack([np.full_like(X, 255)] * 3 + [255 * LOGO]))
    assert places("clip.mkv -t logo.png") == [(0, 150, 100), (2, 150, 100)]
    assert "shape" in run("clip.mkv -t logo.png --hits -").stderr


def test_an_outline_that_ncc_ignores_gets_advice():
    save_image("scene.png", ground())
    save_image("logo.png", np.dstack([np.where(X < 32, 40, 220)] * 3 + [255 * LOGO]))
    assert "--method shape" in run("scene.png -t logo.png --hits -").stderr
    assert "--method shape" not in run("scene.png -t logo.png --method shape --hits -").stderr


def test_ssd_finds_black_frames():
    save_frames("clip.mkv", [ground(), ground() * 0 + 2, ground()])
    save_image("black.png", ground() * 0)
    for backend in BACKENDS:
        assert places(f"clip.mkv -t black.png --method ssd --backend {backend}") == [(1, 0, 0)]
    refused("clip.mkv -t black.png --hits out.csv", 1, "black.png", "ssd")
    refused("clip.mkv -t black.png --method shape --hits out.csv", 1, "black.png")


def test_each_template_of_a_preset_has_its_own_settings():
    scene = lay(ground(), 255 - CARD, corners_at(CARD, (68, 52)))
    scene = lay(scene, card(seed=2), corners_at(CARD, (230, 70), 40))
    save_image("scene.png", lay(scene, card(seed=3), corners_at(CARD, (148, 180), 0, 1.5)))
    for seed in (1, 2, 3):
        save_image(f"{seed}.png", card(seed=seed))
    templates = [
        {"file": "1.png", "method": "shape", "min-score": 0.7},
        {"file": "2.png", "angles": [0, 90]},
        {"file": "3.png", "scales": [1.2, 1.8]},
    ]
    Path("own.json").write_text(json.dumps({"version": 1, "templates": templates}))
    found = hits("scene.png --preset own.json")
    assert [(hit["template"], round(hit["cx"]), round(hit["angle"])) for hit in found] == [
        ("1.png", 68, 0),
        ("2.png", 230, 40),
        ("3.png", 148, 0),
    ]
    assert json.loads(run("--preset own.json --save-preset -").stdout)["templates"] == templates
    assert [
        hit["template"] for hit in hits("scene.png --preset own.json --method ncc --scales 1")
    ] == ["2.png"]
    Path("own.json").write_text(
        json.dumps({"version": 1, "templates": [{"file": "1.png", "hold": 1}]})
    )
    refused("scene.png --preset own.json --hits out.csv", 1, "own.json:1", '"hold"')


def test_erase_goes_by_the_outline():
    save_image("scene.png", with_logo(ground(), 0.5))
    save_image("logo.png", np.dstack([np.full_like(X, 255)] * 3 + [255 * LOGO]))

    def error(arguments):
        run(f"scene.png {arguments} -f erase -y -o out.pgm")
        return np.abs(decode("out.pgm", "gray")[0, ..., 0] - ground())

    by_outline = error("-t logo.png")
    assert by_outline[126:131, 169:177].max() == 0, "the inside of the ring stays"
    assert by_outline.sum() < (with_logo(ground(), 0.5) - ground()).sum() / 2
    assert by_outline.sum() < error("--box 150,100,64,48").sum() / 2
    refused("scene.png -f erase -o out.png", 2, "erase")
