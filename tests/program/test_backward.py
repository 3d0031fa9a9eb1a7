"""In a file, a thing is covered from the frame in which it enters, however late its first hit is."""

from pathlib import Path

import numpy as np
import pytest
from tools import decode, ffmpeg, hits, run, save_frames, save_image, texture

PATCH = texture(32, 32, 1)
GROUND = texture(240, 120, 2, 12) * 3 // 4 + 20
SEARCH = "-t patch.png --min-score 0.95 --keep-score 0.6"


def scene(x, faint=False, ground=GROUND):
    picture = np.pad(ground, 40)
    patch = (PATCH * 3 + texture(32, 32, 7) * 2) // 5 if faint else PATCH
    picture[80:112, x + 40 : x + 72] = patch
    return picture[40:-40, 40:-40].copy()


def save_clip(frames):
    save_frames("clip.mkv", frames)
    save_image("patch.png", PATCH)


def covered(arguments, **more):
    run(f"{arguments} {SEARCH} -f fill -y -o out.mkv --codec ffv1", **more)
    return decode("out.mkv", "gray")[..., 0] == 0


def save_faint_walk():
    """It appears in frame 10, and is too faint for a hit until frame 110."""
    save_clip([GROUND] * 10 + [scene(20 + n, faint=n < 110) for n in range(10, 114)])


@pytest.mark.parametrize(
    "name, encoding",
    [
        ("clip.mkv", None),
        ("open.mp4", "-crf 8 -g 25 -bf 3 -x264-params open-gop=1"),
        ("one-key.ts", "-crf 8 -g 999"),
        ("bare.h264", "-crf 8 -g 40"),
    ],
)
def test_it_is_covered_from_its_first_frame(name, encoding):
    save_faint_walk()
    if encoding:
        ffmpeg(f"-i clip.mkv -c:v libx264 -pix_fmt yuv420p {encoding} {name}")
    assert hits(f"{name} {SEARCH}")[0]["frame"] == 110
    boxes = hits(f"{name} {SEARCH} --all-boxes")
    assert [box["frame"] for box in boxes if box["state"] == "lead"] == list(range(8, 110))
    assert {box["id"] for box in boxes} == {1}
    frames = covered(name)
    assert all(frames[n, 40:72, 20 + n : 52 + n].all() for n in range(10, 114))
    assert not frames[:8].any()


def test_a_part_is_followed_back_to_its_start():
    save_faint_walk()
    frames = covered("clip.mkv --start 3")
    assert all(frames[n - 30, 40:72, 20 + n : 52 + n].all() for n in range(30, 114))


def test_a_pipe_looks_back_only_by_the_lead():
    save_faint_walk()
    frames = covered("-", input=Path("clip.mkv").read_bytes())
    assert [frame.any() for frame in frames] == [False] * 108 + [True] * 6


@pytest.mark.parametrize("speed", [1, 3])
def test_what_slides_in_is_covered_from_its_first_column(speed):
    places = range(-38, 20, speed)
    save_clip([scene(x) for x in places])
    for frame, x in zip(covered("clip.mkv"), places, strict=True):
        assert frame[40:72, max(x, 0) : max(x + 32, 0)].all(), x


def test_it_is_not_followed_back_across_a_cut():
    other = texture(240, 120, 3, 12) * 3 // 4 + 20
    save_clip([scene(50, True, other)] * 10 + [scene(50, n < 10) for n in range(14)])
    assert [frame.any() for frame in covered("clip.mkv")] == [False] * 10 + [True] * 14


def test_sound_is_copied_whole_beside_the_second_reading():
    save_faint_walk()
    ffmpeg("-i clip.mkv -f lavfi -i sine=d=12 -c:v copy -c:a flac loud.mkv")
    covered("loud.mkv")
    for name in ("loud", "out"):
        ffmpeg(f"-i {name}.mkv -vn {name}.wav")
    assert Path("out.wav").read_bytes()[100:] == Path("loud.wav").read_bytes()[100:]
