"""The chapters and edit lists of --intervals, as players and editors read them."""

from pathlib import Path

import pytest
from tools import ffmpeg, probe, run


def write_intervals(clip, spans, name):
    rows = "".join(f"{start},{end},0,0,8,8,{label}\n" for start, end, label in spans)
    Path("boxes.csv").write_text(f"time,until,x,y,w,h,template\n{rows}")
    run(f"{clip} --backend cpu --boxes boxes.csv --hold 0 --intervals {name}")


def events():
    return [line for line in Path("seen.edl").read_text().splitlines() if line[:1].isdigit()]


def test_chapters_keep_their_ends_in_mp4():
    ffmpeg("-f lavfi -i color=s=16x16:r=10:d=8 in.mp4")
    spans = [(1, 2, "logo"), (4, 6, "logo"), (4, 5, "sign"), (5.5, 7, "car")]
    write_intervals("in.mp4", spans, "seen.ffmeta")
    ffmpeg("-i in.mp4 -i seen.ffmeta -map_chapters 1 -c copy out.mp4")
    chapters = probe("out.mp4", "-show_chapters")["chapters"]
    assert [(float(c["end_time"]), c["tags"]["title"]) for c in chapters] == [
        (1, "-"),
        (2, "logo"),
        (4, "-"),
        (5, "logo, sign"),
        (5.5, "logo"),
        (6, "car, logo"),
        (7, "car"),
        (8, "-"),
    ]


@pytest.mark.parametrize(
    "name, rate, timecode, points",
    [
        ("in.mov", "25", "10:00:00:00", "10:00:01:00 10:00:02:00 00:00:00:00 00:00:01:00"),
        ("in.mkv", "25", "23:59:59:10", "00:00:00:09 00:00:01:10 00:00:00:00 00:00:01:01"),
        ("in.mp4", "30000/1001", "01:00:58:15", "01:00:59:15 01:01:00:15 00:00:00:00 00:00:01:00"),
        ("in.mov", "30000/1001", "01:00:58;15", "01:00:59;15 01:01:00;17 00:00:00;00 00:00:01;00"),
        ("in.mov", "30000/1001", "01:09:58;15", "01:09:59;15 01:10:00;15 00:00:00;00 00:00:01;00"),
        ("in.mov", "60000/1001", "01:00:58;30", "01:00:59;30 01:01:00;34 00:00:00;00 00:00:01;00"),
    ],
)
def test_an_edit_list_follows_the_timecode(name, rate, timecode, points):
    # In Matroska the sound begins half a frame before the picture, so the box touches 26 frames.
    inputs = f"-f lavfi -i color=s=16x16:r={rate}:d=3 -f lavfi -i sine=d=3"
    ffmpeg(f"{inputs} -c:a aac -timecode {timecode} {name}")
    write_intervals(name, [(1.005, 2, "logo")], "seen.edl")
    assert [event.split()[4:] for event in events()] == [points.split()]
    assert ("FCM: DROP FRAME" in Path("seen.edl").read_text()) == (";" in timecode)


def test_event_numbers_keep_to_their_columns():
    ffmpeg("-f lavfi -i color=s=16x16:r=10:d=9 in.mp4")
    spans = [(0.4 * time, 0.4 * time + 0.1, f"n{n}") for time in range(21) for n in range(48)]
    write_intervals("in.mp4", spans, "seen.edl")
    assert len(events()) == len(spans) and len(set(map(len, events()))) == 1
    assert [event[:4] for event in events()[998:1001]] == ["999 ", "001 ", "002 "]
