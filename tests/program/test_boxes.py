"""--box and --boxes."""

import csv
import io
import json
import random
from pathlib import Path

import numpy as np
import pytest
from tools import decode, ffmpeg, make_moving_clip, read_lines, refused, run, save_image, texture

CPU = "--backend cpu"


@pytest.fixture
def clip():
    ffmpeg("-f lavfi -i color=white:s=96x64:r=30:d=1 -c:v ffv1 clip.mkv")


def listed(options, keys="frame x y w h"):
    lines = run(f"clip.mkv {options} --hits - {CPU}").stdout.splitlines()
    return [tuple(json.loads(line)[key] for key in keys.split()) for line in lines]


def from_file(text, more="", keys="frame x y w h"):
    Path("boxes.csv").write_text(text)
    return listed(f"--boxes boxes.csv {more}", keys)


def test_a_box_hides_always_or_between_two_times(clip):
    boxes = (
        "--box 8,4,20,10 --box 40,30,100,100@0.25-0.5 --box=-10,50,20,8@0.9- --box 80,0,4,4@-0.1"
    )
    run(f"clip.mkv {boxes} -f fill -o out.y4m --intervals seen.jsonl {CPU}")
    expected = np.zeros((30, 64, 96), bool)
    expected[:, 4:14, 8:28] = expected[7:15, 30:, 40:] = True
    expected[27:, 50:58, :10] = expected[:3, :4, 80:84] = True
    assert np.array_equal(decode("out.y4m", "gray")[..., 0] < 128, expected)
    assert [(line["template"], line["last_frame"]) for line in read_lines("seen.jsonl")] == [
        ("box", 29)
    ]
    assert "no frame was within" in run(f"clip.mkv --box 1,1,4,4@5-6 --headless {CPU}").stderr
    refused(f"clip.mkv --box 96,0,4,4 -o out.mp4 {CPU}", 1, "outside the 96x64 picture")
    for text in ["1,2,3", "1,2,0,4", "1,2,3,4@", "1,2,3,4@2-1", "1,2,3,4@5", "1,2,3,4@-"]:
        refused(f"clip.mkv --box {text} -o out.mp4", 2, "--box takes")


def test_a_span_covers_a_frame_that_stays_on_screen():
    ffmpeg("-f lavfi -i color=s=96x64:r=30:d=3,select=not(mod(n\\\\,80)) -fps_mode vfr clip.mkv")
    assert listed("--box 0,0,8,8@1-2", "frame") == [(0,)]
    assert from_file("time,x,y,w,h\n1.5,0,0,8,8\n", keys="frame") == [(0,)]


@pytest.fixture
def first_run():
    """Two templates that come and go, so that there are all four states."""
    make_moving_clip("moving.mkv", seconds=2)
    save_image("other, too.png", texture(24, 24, 7))
    later = "overlay=100:80:enable='between(n,12,30)',drawbox=0:30:160:44:t=fill:enable='gt(n,38)'"
    ffmpeg(["-i", "moving.mkv", "-i", "other, too.png", "-filter_complex", later, "clip.mkv"])
    options = f"clip.mkv -f pixelate=pad=3,highlight -y {CPU}"
    search = "-t patch.png -t 'other, too.png' --box 2,2,9,9@0.2-0.6 --all-boxes"
    for name in ["hits.jsonl", "hits.csv"]:
        run(f"{options} {search} --hits {name} -o first.mkv")
    assert {"found", "held", "lead"} <= {line["state"] for line in read_lines("hits.jsonl")}

    def assert_same(path):
        assert (
            "warning" not in run(f"{options} --boxes {path} --hits again.csv -o again.mkv").stderr
        )
        assert np.array_equal(decode("again.mkv"), decode("first.mkv"))

    return assert_same


@pytest.mark.threads
def test_an_unedited_file_gives_the_same_bytes(first_run):
    for name in ["hits.jsonl", "hits.csv"]:
        first_run(name)
        assert Path("again.csv").read_bytes() == Path("hits.csv").read_bytes()


def test_a_file_may_come_back_from_any_spreadsheet(first_run):
    header, *rows = csv.reader(Path("hits.csv").read_text().splitlines())
    chance = random.Random(1)
    for separator, ending, start in [
        (";", "\r\n", "\ufeff"),
        ("\t", "\r", "Sheet 1\r"),
        (",", "\n", ""),
    ]:
        order = chance.sample(range(len(header)), len(header))
        text = io.StringIO(newline="")
        quoting = csv.QUOTE_ALL if separator == "," else csv.QUOTE_MINIMAL
        writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
        writer.writerow([header[i].title() for i in order])
        for row in [*rows, [""] * len(header)]:
            row = [*row]
            row[1] = row[1] and f"{float(row[1]):.2f}"
            writer.writerow([row[i] if i == 2 else row[i].replace(".", ",") for i in order])
        Path("edited.csv").write_bytes((start + text.getvalue()).encode())
        first_run("edited.csv")


def test_a_hand_made_file_needs_five_columns(clip):
    assert from_file("x,y,w,h,frame\n1,2,3,4,5\n 6.5, 7, 8, 9 ,2") == [
        (2, 6, 7, 9, 9),
        (5, 1, 2, 3, 4),
    ]
    assert from_file(
        "sep=;\ntime;x;y;width;height\n0,133;1;2;3;4\n# no\n0:00,51;1;2;3;4\n", keys="frame"
    ) == [(4,), (15,)]
    assert from_file('\n{"time": 0.2, "x": 1, "y": 2, "w": 3, "h": 4, "state": "held"}\r\n') == [
        (6, 1, 2, 3, 4)
    ]


def test_key_frames_are_interpolated(clip):
    keys = "{},x,y,w,h,id,state\n{},40,0,10,30,1,key\n0,0,20,10,10,1,key\n{},60,0,8,8,2,key\n{},70,0,8,8,2,key\n"
    expected = [(n, 10 * n, 20 - 5 * n, 10, 10 + 5 * n, 1) for n in range(5)]
    expected += [(6, 60, 0, 8, 8, 2), (7, 63, 0, 9, 8, 2), (8, 66, 0, 9, 8, 2), (9, 70, 0, 8, 8, 2)]
    columns = "frame x y w h id"
    assert from_file(keys.format("frame", 4, 6, 9), keys=columns) == expected
    by_time = from_file(keys.format("time", 0.133, 0.2, 0.3), keys=columns)
    assert np.abs(np.subtract(by_time, expected)).max() <= 1


@pytest.mark.parametrize(
    "text, phrase",
    [
        (
            "frame,x,y,w,h\n1,2,3,4,5\n\n1,2,three,4,5",
            ":4: y takes a number of pixels, not 'three'",
        ),
        ("frame,x,y,w,h\r\n1,2,3,4", ":2: h is missing"),
        ("frame,x,y,w,h\n1,2,3,0,5", ":2: w takes"),
        ("frame,x,y,w,h\n1.5,2,3,4,5", ":2: frame takes a whole number"),
        ("frame;x;y;w;h\n1.200;2;3;4;5", ":2: frame takes a number without a separator"),
        ("time,x,y,w,h\n0,5,2,3,4,5", ":2: the line has 6 values for 5 columns"),
        ("frame,x,y,w,h\n,2,3,4,5", ":2: a box needs a frame or a time"),
        ("frame,x,y,w,h\n1,200,3,4,5", ":2: the box lies outside"),
        ('frame,x,y,w,h\n1,"2,3,4,5\n', ":2: a quote is not closed"),
        ("1,2,3,4,5", ":1: the first line must name the columns"),
        ("x,y,w,h\n1,2,3,4", ":1: the columns must include"),
        ("frame,x,y,w,h,state\n1,2,3,4,5,key", ":2: a key frame needs an id"),
        ("frame,x,y,w,h,key,id\n1,2,3,4,5,yes,1\n1,2,3,4,5,x,1", ":3: line 2 is a key frame"),
        (
            "frame,time,x,y,w,h\n3,0.1,2,3,4,5\n9,0.1,2,3,4,5",
            ":3: frame 9 at 0.1 s does not fit line 2",
        ),
        ('{"frame":1,"x":2,"y":3,"w":4,"h":5}\n{"frame":1,', ":2: "),
        ('{"frame":1,"x":[2],"y":3,"w":4,"h":5}', ":1: x takes"),
        ("frame,x,y,w,h\n#N/A,2,3,4,5", ":2: frame takes"),
    ],
)
def test_a_bad_line_is_named(clip, text, phrase):
    Path("boxes.csv").write_text(text)
    refused(f"clip.mkv --boxes boxes.csv -f fill -o out.mp4 {CPU}", 1, f"boxes.csv{phrase}")


def test_what_has_no_effect_is_said(clip):
    for text, phrase in [
        ("", "has no boxes"),
        ("frame,x,y,w,h\n1,2,3,4,5\n30,2,3,4,5", "no frame of this run, first on line 3"),
        ("frame,x,y,w,h,note\n1,2,3,4,5,hello", "'note' is ignored"),
        ("frame,x,y,w,h,state\n1,2,3,4,5,kye", "'kye' counts as found"),
        ("frame,x,y,w,h,state,id\n1,2,3,4,5,key,1", "the only key frame"),
    ]:
        Path("boxes.csv").write_text(text)
        assert phrase in run(f"clip.mkv --boxes boxes.csv -f fill -y -o out.y4m {CPU}").stderr
        assert decode("out.y4m")[0].min() == 255
    refused("clip.mkv --boxes boxes.csv --hits boxes.csv -y", 2, "has the boxes")


def test_a_file_serves_a_later_start_but_not_an_earlier_one(clip):
    run(f"clip.mkv --start 0.2 --box 1,2,3,4@0.2-0.3 --box 5,6,7,8@0.6-0.7 --hits h.csv {CPU}")
    assert listed("--boxes h.csv --start 0.5", "time x") == [(0.6, 5), (0.633, 5), (0.667, 5)]
    refused(f"clip.mkv --boxes h.csv -f fill -o out.mp4 {CPU}", 1, "h.csv:2", "--start")


def test_after_a_seek_boxes_go_by_time_or_withhold(clip, open_studio):
    run(f"clip.mkv --box 0,0,8,8@0.5-0.6 --hits both.csv {CPU}")
    Path("frames.csv").write_text("frame,x,y,w,h\n15,0,0,8,8\n")
    for name in ["both.csv", "frames.csv"]:
        studio = open_studio(f"clip.mkv --boxes {name} -f fill {CPU}")
        studio.send("pause on")
        studio.send("seek 0.5")
        if name == "both.csv":
            assert decode(studio.send("snapshot")["file"])[0, 0, 0, 0] == 0
        else:
            studio.refuses("snapshot", "after a seek")
        studio.quit()
