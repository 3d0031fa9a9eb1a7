"""An id, and so its sparing, stays with one instance; and boxes cover what moves on unseen."""

import re
from pathlib import Path

import numpy as np
import pytest
from tools import decode, hits, refused, run, save_frames, save_image, texture

PATCH = texture(32, 32, 1)
SEARCH = "clip.mkv -t patch.png"


def scene(*places, ground=2):
    picture = np.pad(texture(240, 120, ground, 12) * 3 // 4 + 20, 40)
    for x, y in places:
        picture[y + 40 : y + 72, x + 40 : x + 72] = PATCH
    return picture[40:-40, 40:-40].copy()


def save_clip(frames):
    save_frames("clip.mkv", frames)
    save_image("patch.png", PATCH)


def filled(arguments):
    said = run(f"{arguments} -f fill -y -o out.mkv --codec ffv1").stderr
    return decode("out.mkv", "gray")[..., 0] == 0, said


def test_sparing_ends_at_a_cut():
    save_clip([scene((50, 40))] * 4 + [scene((50, 40), ground=3)] * 4)
    covered, said = filled(f"{SEARCH} --spare 1")
    assert [frame[40:72, 50:82].all() for frame in covered] == [False] * 4 + [True] * 4
    assert re.search(r"sparing of patch.png 1 ends at 0.40 s, at a scene cut; .* as id 2", said)
    assert [hit["id"] for hit in hits(SEARCH)] == [1] * 4 + [2] * 4
    assert "sparing of" not in filled(f"{SEARCH} --spare 1,2")[1]


def test_sparing_ends_in_a_dissolve():
    first, second = scene((50, 40)), scene((50, 40), ground=3)
    save_clip([first + (second - first) * np.clip(n - 3, 0, 30) // 30 for n in range(36)])
    covered, _ = filled(f"{SEARCH} --spare 1")
    assert not covered[:4].any() and covered[12:, 40:72, 50:82].all()


def test_a_pan_is_no_cut():
    wide = texture(480, 120, 2, 30) * 3 // 4
    wide[40:72, 150:182] = PATCH
    save_clip([wide[:, 6 * n : 6 * n + 240] for n in range(20)])
    assert {hit["id"] for hit in hits(SEARCH)} == {1}


@pytest.mark.parametrize("speed", [5, 11, 17, 29])
def test_sparing_ends_where_two_cross(speed):
    places = range(4, 205, speed)
    save_clip([scene((104, 40), (x, 42)) for x in places])
    still = next(hit["id"] for hit in hits(SEARCH) if hit["x"] == 104)
    covered, said = filled(f"{SEARCH} --spare {still}")
    assert not covered[0, 40:72, 104:136].any()
    assert all(frame[42:74, x : x + 32].all() for frame, x in zip(covered, places, strict=True))
    assert covered[-1, 40:72, 104:136].all() and "confused" in said


def test_neighbours_keep_their_ids():
    save_clip([scene((20 + 3 * n, 40), (53 + 3 * n, 40)) for n in range(10)])
    assert {hit["id"] for hit in hits(SEARCH)} == {1, 2}


def test_a_box_changes_no_id_and_is_never_spared():
    save_clip([scene((50, 40))] * 2)
    found = hits(f"{SEARCH} --box 200,0,20,20 --frames 1")
    assert [hit["id"] for hit in found] == [1, 2_000_000_001]
    for search in [SEARCH, "clip.mkv"]:
        covered, said = filled(f"{search} --box 200,0,20,20 --spare 1,2000000001")
        assert covered[:, :20, 200:220].all() and not covered[:, 40:].any()
        assert "never spared" in said


def test_no_box_is_held_or_led_across_a_cut():
    save_clip([scene((20, 10))] * 4 + [scene((180, 80), ground=3)] * 4)
    listed = hits(f"{SEARCH} --all-boxes")
    assert [(hit["frame"], hit["state"]) for hit in listed] == [(n, "found") for n in range(8)]


def test_held_and_lead_boxes_cover_what_moves_on():
    """Only in the middle frames is it recognizable."""
    places = [(20 + 14 * n, 10 + 6 * n) for n in range(11)]
    save_clip([scene(place) if 2 <= n < 8 else scene() for n, place in enumerate(places)])
    covered, _ = filled(SEARCH)
    assert all(c[y : y + 32, x : x + 32].all() for c, (x, y) in zip(covered, places, strict=True))
    # It may have stopped as well.
    assert covered[10, 52:84, 118:150].all() and covered.mean() < 0.08


@pytest.mark.parametrize("name", ["b.csv", "b.jsonl"])
@pytest.mark.parametrize("more", ["--spare 1", "--angles -10:10 --box 0,90,30,20"])
def test_a_file_of_all_boxes_gives_the_same_frames(name, more):
    save_clip(
        [scene()] * 2 + [scene((20 + 5 * n, 10), (150, 70)) for n in range(3)] + [scene()] * 2
    )
    first = run(f"{SEARCH} {more} -f blur --all-boxes --hits {name} -o -").stdout
    assert run(f"clip.mkv --boxes {name} -f blur --hits again-{name} -o -").stdout == first
    assert Path(f"again-{name}").read_text() == Path(name).read_text()


def test_sizes_that_cannot_be_searched_are_not_vouched_for():
    save_clip([scene()])
    for wish in ["-f fill -o out.mp4", "--expect absent"]:
        message = run(f"{SEARCH} --scales 0.2:1 {wish}", 1).stderr
        assert "searched only from scale 0.50" in message and not Path("out.mp4").exists()
    run(f"{SEARCH} --scales 0.5:1 --expect absent")


def test_a_complete_row_that_begins_with_a_hash_is_no_silent_comment():
    save_clip([scene()])
    Path("b.csv").write_text('name,frame,x,y,w,h\n# "a remark, and so on\n#1 plate,0,10,10,50,50\n')
    covered, said = filled("clip.mkv --boxes b.csv")
    assert covered[0, 10:60, 10:60].all() and "b.csv:3 begins with #" in said
    Path("b.csv").write_text("frame,x,y,w,h\n0,0,0,4,4\n#0,10,10,50,50\n")
    Path("b.jsonl").write_text('{"frame":0,"x":0,"y":0,"w":4,"h":4}\n\n# {"frame":0,"x":9}\n')
    for name in ["b.csv", "b.jsonl"]:
        assert f"{name}:3 is a comment" in filled(f"clip.mkv --boxes {name}")[1]


@pytest.mark.parametrize("column", ["end", "End time", "duration", "to_frame"])
def test_an_unknown_column_for_the_end_is_refused(column):
    save_clip([scene()])
    Path("b.csv").write_text(f"time,{column},x,y,w,h\n0,5,10,10,50,50\n")
    refused("clip.mkv --boxes b.csv -f fill -o out.mp4", 1, column, "until")
