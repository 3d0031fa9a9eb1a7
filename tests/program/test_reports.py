"""--report, in a real browser, and --intervals as subtitles, chapters and an edit list."""

import base64
import re
from pathlib import Path

import numpy as np
import pytest
from browser import shown_by_browser
from poses import card, corners_at, ground, lay
from tools import decode, ffmpeg, probe, run, save_frames, save_image

CARD = card()
NAME = 'a<b>&amp;"=;#{\\i} --> c.png'


@pytest.fixture(autouse=True)
def story(scratch_folder):
    """It is there at 0.2 to 0.5 s and at 3 to 3.2 s, and in negative at 1.5 to 1.8 s."""
    there, negative = (
        lay(ground(), look, corners_at(CARD, (148, 132))) for look in (CARD, 255 - CARD)
    )
    frames = [ground()] * 32
    frames[2:5], frames[15:18], frames[30:] = (
        [there] * 3,
        [np.roll(negative, 90, 1)] * 3,
        [there] * 2,
    )
    save_frames("clip.mkv", frames)
    save_image(NAME, CARD)


def write(*more):
    return run(["clip.mkv", "-t", NAME, *more])


def test_subtitles():
    for name in ["seen.srt", "seen.VTT"]:
        write("--intervals", name)
        cues = probe(name, "-show_packets")["packets"]
        assert [(float(c["pts_time"]), float(c["duration_time"])) for c in cues] == [
            (0.2, 0.3),
            (3, 0.2),
        ]
    assert Path("seen.srt").read_text().splitlines()[2].replace("\u2060", "") == NAME
    assert (
        Path("seen.VTT").read_text().splitlines()[4] == 'a&lt;b&gt;&amp;amp;"=;#{\\i} --&gt; c.png'
    )


def test_chapters():
    write("--intervals", "seen.ffmeta")
    ffmpeg("-i clip.mkv -i seen.ffmeta -map_chapters 1 -c copy chapters.mkv")
    chapters = probe("chapters.mkv", "-show_chapters")["chapters"]
    assert [
        (float(c["start_time"]), float(c["end_time"]), c["tags"]["title"]) for c in chapters
    ] == [(0, 0.2, "-"), (0.2, 0.5, NAME), (0.5, 3, "-"), (3, 3.2, NAME)]


def test_an_edit_list():
    write("--intervals", "seen.edl")
    events = [
        line.split()[4:] for line in Path("seen.edl").read_text().splitlines() if line[:2] == "00"
    ]
    assert events == [
        ["00:00:00:02", "00:00:00:05", "00:00:00:00", "00:00:00:03"],
        ["00:00:03:00", "00:00:03:02", "00:00:00:03", "00:00:00:05"],
    ]


def test_the_page_in_a_browser():
    write("-f", "fill", "-o", "out.mkv", "--report", "check.html")
    page = shown_by_browser("check.html")
    assert page["requests"] == []
    assert f"{NAME}: on screen for 0.50 s, in 2 appearances" in page["text"]
    assert "may show what was missed" in page["text"] and "b" not in page["tags"]
    assert len(page["pictures"]) == 4 and min(page["pictures"]) > 0
    first, second = page["moments"]
    assert "0:01.50 to 0:01.80" in first and "by shape" in first
    assert "0:00.50" in second and "lost in mid-picture" in second


def test_the_suggested_box_covers_the_miss():
    write("-f", "fill", "--report", "check.html")
    box = re.search(
        "<code>--box (.*?)</code>", Path("check.html").read_text().split("id=moments")[1]
    )[1]
    write(
        "-f",
        "fill=black",
        "--box",
        box,
        "-o",
        "out.mkv",
        "--codec",
        "ffv1",
        "--report",
        "again.html",
    )
    assert decode("out.mkv", "gray")[15:18, 100:164, 190:286].max() == 0
    assert "by shape" not in Path("again.html").read_text()


def test_pictures_come_from_the_filtered_video():
    write("-f", "fill=black", "--report", "check.html")
    page = Path("check.html").read_text().split("id=appearances")[1]
    Path("first.jpg").write_bytes(base64.b64decode(re.search('base64,(.*?)"', page)[1]))
    picture = decode("first.jpg", "gray")[0, ..., 0]
    y, x = np.array(picture.shape) // 2
    assert picture[y - 15 : y + 15, x - 25 : x + 25].max() < 12


def test_a_report_changes_no_result():
    assert write("--hits", "-", "--report", "check.html").stdout == write("--hits", "-").stdout
