"""Adding, moving, deleting and saving boxes, by command and in the window."""

import json
from pathlib import Path

import pytest
from poses import card, corners_at, covered, ground, lay
from tools import decode, ffmpeg, hits, refused, save_frames, wait_for

LANE = 404


@pytest.fixture(autouse=True)
def clip(scratch_folder):
    ffmpeg("-f lavfi -i color=white:s=856x480:r=5:d=10,format=gray -c:v ffv1 clip.mkv")


def listed(studio):
    return [tuple(box.values()) for box in studio.send("boxes")["boxes"]]


def frames_with(boxes):
    found = {}
    for hit in hits(f"clip.mkv --boxes {boxes}"):
        found.setdefault(tuple(hit[key] for key in "xywh"), []).append(hit["frame"])
    return found


def test_boxes_are_edited_and_saved(open_studio):
    Path("old.csv").write_text("frame,x,y,w,h,id\n1,10,10,20,20,4\n2,12,10,20,20,4\n")
    studio = open_studio("clip.mkv --boxes old.csv --box 0,0,8,8 -f fill")
    assert studio.send("add-box 100,50,30,40@1-2")["id"] == 6
    for command in [
        "move-box 4 5 -3",
        "remove-box 5",
        "set-box 6 100,50,30,44@1-1.6",
        "add-box 1,1,5,5@9-",
    ]:
        studio.send(command)
    studio.refuses("remove-box 99", "no box has the id")
    studio.refuses("add-box 5000,0,8,8", "outside")
    assert listed(studio) == [
        (4, 15, 7, 20, 20, 0.2, pytest.approx(0.6)),
        (6, 100, 50, 30, 44, 1, 1.6),
        (7, 1, 1, 5, 5, 9, None),
    ]
    assert frames_with(studio.send("save-boxes")["file"]) == {
        (15, 7, 20, 20): [1],
        (17, 7, 20, 20): [2],
        (100, 50, 30, 44): [5, 6, 7],
        (1, 1, 5, 5): [45, 46, 47, 48, 49],
    }
    assert "--boxes boxes-0001.jsonl" in studio.send("export-command")["command"]
    studio.send("remove-box 4")
    assert "saved boxes-0002.jsonl" in studio.quit()


def test_a_first_box_hides_no_less(open_studio):
    studio = open_studio("clip.mkv -f fill")
    studio.send("add-box 0,0,8,8")
    assert decode(studio.send("snapshot")["file"], "gray")[0, 20:].max() == 0


def test_until_needs_an_earlier_time():
    for line in [{"time": 2, "until": 1}, {"frame": 2, "until": 3}]:
        Path("boxes.jsonl").write_text(json.dumps({"x": 0, "y": 0, "w": 9, "h": 9, **line}))
        refused("clip.mkv --boxes boxes.jsonl --hits out.csv", 1, "boxes.jsonl:1", "until")


def test_boxes_on_the_timeline(open_window):
    window = open_window("clip.mkv -f fill=on=hits")
    window.press("b")
    wait_for(lambda: window.status()["paused"])
    window.send("seek 2")
    # A new box begins at the time that the window shows, so its playhead has to be there.
    wait_for(lambda: (window.pixels()[LANE, 203:206, 0] > 128).tolist() == [False, True, False])
    left, top, width, _ = wait_for(lambda: window.white_area(235))

    def on_screen(*places):
        return [round((left, top)[i % 2] + at * width / 856) for i, at in enumerate(places)]

    def drags(places, expected):
        """Until the window has drawn what is to be dragged, a drag would add a box."""
        wait_for(lambda: not listed(window) or window.pixels()[places[1], places[0], 0] < 128)
        window.drag(*places)
        wanted = [pytest.approx(at, abs=3 if 0 < i < 5 else 0.05) for i, at in enumerate(expected)]
        wait_for(lambda: [list(box) for box in listed(window)] == [wanted])

    drags(on_screen(100, 100, 200, 160), (1, 100, 100, 100, 60, 2, 5))
    drags(on_screen(150, 130, 250, 140), (1, 200, 110, 100, 60, 2, 5))
    drags(on_screen(304, 174, 324, 184), (1, 200, 110, 120, 70, 2, 5))
    # The timeline has 74.5 px a second, from 56 on.
    drags((310, LANE, 459, LANE), (1, 200, 110, 120, 70, 4, 7))
    wait_for(lambda: window.pixels()[LANE, 572, 2] > 128)
    drags((572, LANE, 498, LANE), (1, 200, 110, 120, 70, 4, 6))
    window.press("Return")
    window.hears("saved boxes-0001.jsonl")
    assert frames_with("boxes-0001.jsonl")[listed(window)[0][1:5]][:9] == list(range(20, 29))
    window.press("Delete")
    wait_for(lambda: not listed(window))


def test_a_selection_sticks_in_perspective(open_studio):
    thing = card()
    save_frames(
        "turning.mkv",
        [lay(ground(), thing, corners_at(thing, (148, 132), 8 * n, 1, 6 * n)) for n in range(8)],
    )
    studio = open_studio("turning.mkv -f fill=white:on=hits")
    for command in ["pause on", "seek 0", "select 100,100,96,64", "perspective on", "seek 0.7"]:
        studio.send(command)
    shown = decode(studio.send("snapshot")["file"], "gray")[0, ..., 0]
    assert (shown[covered(corners_at(thing, (148, 132), 56, 1, 42), shown.shape)] == 255).all()
    assert "--perspective" in studio.send("export-command")["command"]
