"""The window as an instrument: reloading, the panel, the split, the seek bar, sound, recording."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from desktop import exported, number_shown, numbered_clip
from tools import decode, ffmpeg, frame_times, probe, save_image, texture, wait_for

DARKEN = """FILTER(darken, "", NUMBER(amount, 1, 1, 9))
{
    p.y = p.y / arg.amount / %s;
    return p;
}
"""


def shows_complaint(window):
    red, green, _ = window.pixels()[-109, 700]
    return red > green + 30


def test_a_saved_filter_reloads_and_a_bad_one_changes_nothing(open_window):
    save_image("flat.png", np.full((480, 864), 240))
    Path("mine.cl").write_text(DARKEN % 1)
    window = open_window("flat.png -f gray,./mine.cl=amount=2,highlight --backend cpu")

    def level():
        return window.pixels()[200, 700, 0]

    wait_for(lambda: level() == 120)
    assert "- gpu -" in window.title()
    Path("saved").write_text(DARKEN % 2)
    os.rename("saved", "mine.cl")
    window.hears("reloaded ./mine.cl")
    wait_for(lambda: level() == 60)
    for text, complaint in [
        (DARKEN % "oops", "mine.cl:3:30: "),
        (DARKEN.replace("9))", "9)"), "mine.cl:2: "),
    ]:
        Path("mine.cl").write_text(text)
        window.hears(complaint)
        wait_for(lambda: shows_complaint(window))
        assert level() == 60
    window.press("c 2 Down p Down Down Down Down Right p")
    wait_for(lambda: level() == 42)
    Path("mine.cl").write_text(DARKEN % 5)
    wait_for(lambda: level() == 17 and not shows_complaint(window))
    window.press("s")
    window.hears("saved")
    assert (decode("lumafuse-0001.png") == 17).all()
    window.finish()


@pytest.mark.parametrize("has_device", [True, False])
def test_a_filter_that_cannot_run_is_left_out_and_said_to_be(open_window, tmp_path, has_device):
    save_image("flat.png", np.full((480, 864), 200))
    Path("mine.cl").write_text(DARKEN % ("oops" if has_device else 2))
    window = open_window(
        "flat.png -f invert,mine.cl", {} if has_device else {"OCL_ICD_VENDORS": str(tmp_path)}
    )
    wait_for(lambda: shows_complaint(window) and window.pixels()[200, 700, 0] == 55)
    window.press("r r")
    window.hears("nothing was recorded")
    if has_device:
        Path("mine.cl").write_text(DARKEN % 5)
        wait_for(lambda: window.pixels()[200, 700, 0] == 11)
    window.finish()
    assert not list(Path().glob("*.mkv"))


def test_the_panel_edits_the_chain(scene, open_window):
    window = open_window("scene.png -f gamma --save-preset p.json")
    window.press("o")
    for keys, chain in [
        ("Right Right Down Left", "gamma=1.6"),
        ("a s h Return shift+Right", "gamma=1.6,sharpen=3"),
        (
            "a p o x BackSpace Return Down Return 3 0 0 Return BackSpace BackSpace Return",
            "gamma=1.6,sharpen=3,posterize=3",
        ),
        ("shift+Up shift+Up shift+Up", "posterize=3,gamma=1.6,sharpen=3"),
        ("Down Return", "posterize=3,sharpen=3"),
        ("Return Up Up x", "gamma=1.6,sharpen=3"),
        ("a f i l l equal r e d Return Right Escape p Delete", "gamma=1.6,sharpen=3"),
    ]:
        window.press(f"p {keys} Escape")
        window.shows(exported(f"scene.png -f {chain}"))
    window.drag(600, 200, 680, 264)
    expected = exported("scene.png -t patch.png -f gamma=1.6,sharpen=3,highlight")
    window.shows(expected)
    window.finish()
    assert json.loads(Path("p.json").read_text())["templates"] == ["template-0001.png"]
    assert np.array_equal(exported("scene.png --preset p.json"), expected)


@pytest.mark.parametrize("backend", ["cpu", "gpu"])
def test_the_split_follows_its_line_in_a_mirror(scene, open_window, backend):
    window = open_window(f"scene.png -f invert --mirror --backend {backend}")
    window.use(backend)
    window.press("o v")
    before, after = (exported(f"scene.png -f {chain}")[:, ::-1] for chain in ["''", "invert"])

    def split_at(x):
        expected = np.hstack([before[:, :x], after[:, x:]])
        wait_for(
            lambda: np.abs(np.delete(window.pixels() - expected, range(x - 2, x + 2), 1)).max() <= 2
        )
        assert window.pixels()[:, x - 1 : x + 1].max(1).min() > 200

    split_at(432)
    window.drag(434, 100, 700, 300)
    split_at(700)
    window.press("v")
    window.drag(864 - 680, 200, 864 - 600, 264)
    window.shows(exported("scene.png -t patch.png -f invert,highlight")[:, ::-1])
    window.finish()


def test_the_seek_bar_marks_sightings_and_seeks(open_window):
    save_image("patch.png", texture(32, 24))
    numbered_clip(4, "-i patch.png -filter_complex 'overlay=500:99:enable=between(n\\,10\\,19)'")
    window = open_window("numbers.mkv -t patch.png --backend cpu")
    left, width, row = 56, 745, 463

    def marked():
        return np.flatnonzero((window.pixels()[row] == (0, 255, 0)).all(1)) - left

    wait_for(lambda: number_shown(window) > 22)
    window.press("space")
    for share in [0.76, 0.11]:
        window.xdo(f"mousemove {left + round(share * width)} {row} click 1")
        wait_for(lambda share=share: number_shown(window) == np.floor(40 * share))
    assert np.abs(marked()[[0, -1]] / width - (0.25, 0.5)).max() < 0.01
    window.finish()


def heard():
    """The left channel of the test clip holds a thousand times its own time."""
    return np.fromfile("sound.raw", "<i2")[::2] / 1000


def sounded():
    samples = heard()
    return samples[samples > 0]


def test_the_sound_keeps_to_the_picture(open_window):
    numbered_clip(
        12,
        "-f lavfi -i 'aevalsrc=(t+1)*1000/32768|0:s=44100:d=12' -c:a pcm_s16le -output_ts_offset 3",
    )
    to_disk = {"SDL_AUDIODRIVER": "disk", "SDL_DISKAUDIOFILE": "sound.raw"}
    window = open_window("numbers.mkv --backend cpu --mute", to_disk)
    wait_for(lambda: number_shown(window) > 2)
    assert not Path("sound.raw").exists()
    window.press("o m space")
    wait_for(Path("sound.raw").exists)
    for keys in ["space", "Right space", "Left space"]:
        window.press(keys)
        before = len(sounded())
        wait_for(lambda before=before: len(sounded()) > before + 48000)
        window.press("space")
        wait_for(lambda: not heard()[-20000:].any())
        assert sounded()[-1] - 1 == pytest.approx(number_shown(window) / 10 + 0.05, abs=0.2)
    steps = np.diff(sounded())
    assert np.mean(np.abs(steps) > 0.01) < 0.001
    window.finish()


@pytest.mark.parametrize(
    "name, codec", [("in.avi", "pcm_s16le"), ("in.mov", "pcm_s16le"), ("in.ts", "s302m")]
)
def test_the_sound_starts_again_with_each_loop(open_window, name, codec):
    sound = "-f lavfi -i aevalsrc=(t+1)*1000/32768|0:s=48000:d=1"
    ffmpeg(f"-f lavfi -i testsrc2=s=64x64:r=10:d=1 {sound} -c:a {codec} -strict -2 {name}")
    to_disk = {"SDL_AUDIODRIVER": "disk", "SDL_DISKAUDIOFILE": "sound.raw"}
    open_window(f"{name} --backend cpu --frames 35", to_disk).finish(None)
    second_half = sounded()[::2000] > 1.5
    assert np.sum(second_half[1:] > second_half[:-1]) >= 3


def test_the_sound_goes_on_between_distant_frames(open_window):
    video = "-f lavfi -i color=s=64x64:r=25:d=3,select=not(mod(n\\\\,74))"
    ffmpeg(f"{video} -f lavfi -i aevalsrc=(t+1)*1000/32768|0:d=3 -fps_mode vfr -c:a flac in.mkv")
    assert len(frame_times("in.mkv")) == 2
    to_disk = {"SDL_AUDIODRIVER": "disk", "SDL_DISKAUDIOFILE": "sound.raw"}
    open_window("in.mkv --backend cpu --frames 2", to_disk).finish(None)
    assert np.mean(np.histogram(heard(), 20, (1.5, 3.5))[0] > 0) > 0.7


@pytest.mark.parametrize("backend, crashes", [("gpu", False), ("cpu", True)])
def test_a_recording_has_no_overlay_and_survives_a_crash(open_window, backend, crashes):
    numbered_clip(1)
    window = open_window(f"numbers.mkv -f invert --backend {backend}")
    window.use(backend)
    window.press("r")
    window.hears("recording to lumafuse-0001.mkv")

    def recorded():
        return len(probe("lumafuse-0001.mkv", "-show_packets").get("packets", []))

    wait_for(lambda: Path("lumafuse-0001.mkv").stat().st_size > 1500 and recorded() >= 15)
    written = recorded()
    if crashes:
        window.process.kill()
    else:
        window.press("r")
        assert "lumafuse-0001.mkv" in window.hears("recorded")
        window.finish()
        assert float(probe("lumafuse-0001.mkv")["format"]["duration"]) == pytest.approx(
            recorded() / 10
        )
    frames = decode("lumafuse-0001.mkv", "gray")
    assert len(frames) >= written and frames.std(axis=(1, 2, 3)).max() < 1
    numbers = (255 - frames[:, 0, 0, 0]) / 2
    assert np.abs((numbers - np.arange(len(numbers)) - numbers[0] + 5) % 10 - 5).max() <= 1
    assert np.abs(np.diff(frame_times("lumafuse-0001.mkv")) - 0.1).max() < 0.002
    assert ffmpeg("-xerror -i lumafuse-0001.mkv -f null -") == b""
