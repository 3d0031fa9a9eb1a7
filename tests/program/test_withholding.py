"""No frame leaves without all that was to hide it."""

from pathlib import Path

import numpy as np
import pytest
from desktop import numbered_clip
from tools import decode, fed_frames, ffmpeg, preload, run, save_image, texture, wait_for

BLACKEN = """FILTER(blacken, "", 0)
{
    p.y = %s;
    return p;
}
"""
CAMERA = "-o /dev/video78 --output-size 64x36"


def shows_banner(window):
    red, green, _ = window.pixels()[240, 4]
    return red > green + 80


@pytest.fixture
def white_clip():
    ffmpeg("-f lavfi -i color=white:s=864x486:r=25:d=1 white.mkv")


@pytest.fixture
def two_instances():
    picture = np.full((486, 864), 128)
    picture[100:164, 500:564] = picture[300:364, 600:664] = texture(64, 64)
    save_image("two.png", picture)
    save_image("patch.png", texture(64, 64))
    ffmpeg("-loop 1 -i two.png -t 0.4 -pix_fmt yuv420p -c:v ffv1 two.mkv")


def test_saving_a_bad_filter_again_sends_nothing(camera, white_clip, open_studio):
    Path("hide.cl").write_text(BLACKEN % "oops")
    studio = open_studio(f"white.mkv -f ./hide.cl {CAMERA}", camera)
    studio.hears("hide.cl:3:")
    for mistake in ["again", "once_more"]:
        studio.plays()
        Path("hide.cl").write_text(BLACKEN % mistake)
        studio.hears(mistake)
    assert "hide.cl" in studio.status()["withholding"]
    Path("hide.cl").write_text(BLACKEN % 16)
    wait_for(lambda: len(fed_frames(64, 36)) > 3)
    Path("hide.cl").write_text(BLACKEN % "oops")
    studio.hears("oops")
    before = len(fed_frames(64, 36))
    wait_for(lambda: len(fed_frames(64, 36)) > before + 3)
    studio.quit()
    assert fed_frames(64, 36)[:, :36].max() == 16


@pytest.mark.parametrize("backend", ["cpu", "gpu"])
def test_no_clear_frame_follows_a_command_that_hides(camera, white_clip, open_studio, backend):
    studio = open_studio(f"white.mkv -f fill=black --backend {backend} {CAMERA}", camera)
    for command in [
        "filters fill=navy,gray",
        "backend",
        "fuse off",
        "filters gray,fill",
        "backend",
    ]:
        studio.send(command)
        studio.plays(2)
    studio.quit()
    assert fed_frames(64, 36)[:, :36].max() < 50


def test_reaching_max_hits_withholds_frames_and_says_so(camera, two_instances, open_window):
    window = open_window(f"two.mkv -t patch.png -f fill --max-hits 1 {CAMERA} --window", camera)
    window.send("record on")
    window.send("overlay off")
    wait_for(lambda: shows_banner(window))
    window.refuses("snapshot", "--max-hits 1")
    window.plays()
    messages = window.quit(1)
    assert "withheld" in messages and "--max-hits 1" in messages
    assert len(fed_frames(64, 36)) == 0 and not list(Path().glob("lumafuse-*"))


def test_the_banner_goes_when_frames_flow_again(camera, white_clip, open_window):
    Path("hide.cl").write_text(BLACKEN % "oops")
    window = open_window(f"white.mkv -f ./hide.cl {CAMERA} --window", camera)
    window.press("o")
    wait_for(lambda: window.pixels()[100, 100].min() == 255 and shows_banner(window))
    window.send("filters invert")
    window.shows(np.zeros((486, 864, 3), int))
    window.finish()


def test_a_drag_never_narrows_what_is_hidden(camera, scene, open_window):
    window = open_window("scene.png -f blur=40 -o /dev/video78 --window --backend cpu", camera)
    wait_for(lambda: window.pixels()[100, 700].max() > 50)
    window.send("panel on")
    wait_for(lambda: 0 < window.pixels()[30, 700].max() < 50)
    window.drag(700, 40, 500, 300)
    window.press("p o")
    wait_for(lambda: window.pixels()[30, 700].max() > 50)
    assert window.status()["templates"] == []
    window.drag(600, 200, 680, 264)
    wait_for(lambda: window.status()["templates"])
    assert window.status()["filters"] == "blur=40:on=all,highlight"
    before = len(fed_frames(864, 480))
    wait_for(lambda: len(fed_frames(864, 480)) > before + 1)
    assert fed_frames(864, 480)[:, 300:470].std(axis=(1, 2)).max() < 10
    window.send("set-filter blur on hits")
    window.drag(100, 100, 180, 160)
    wait_for(lambda: len(window.status()["templates"]) == 2)
    window.finish()


def test_other_changes_do_not_narrow_it_either(scene, open_studio):
    run("-t patch.png --save-preset templates.json")
    save_image("small.png", texture(40, 40))
    studio = open_studio("scene.png -f pixelate --backend cpu")
    studio.send("preset templates.json")
    assert studio.status()["filters"] == "pixelate=on=all"
    studio.send("filters fill")
    studio.refuses("open small.png", "larger than")
    assert studio.status()["input"] == "scene.png"
    studio.quit()


def test_a_snapshot_keeps_no_alpha_under_fill(open_studio):
    picture = np.dstack([texture(96, 64, seed) for seed in range(4)])
    save_image("in.png", picture)
    studio = open_studio("in.png --box 16,8,40,32 -f fill=red --backend cpu")
    saved = decode(studio.send("snapshot")["file"], "rgba")[0]
    studio.quit()
    assert np.abs(saved[8:40, 16:56] - (255, 0, 0, 255)).max() <= 1
    saved[8:40, 16:56] = picture[8:40, 16:56]
    assert np.array_equal(saved, picture)


def test_a_stuck_window_holds_up_no_output(camera, open_window):
    numbered_clip(2)
    preloads = f"{camera['LD_PRELOAD']} {preload('stuck_swap')['LD_PRELOAD']}"
    window = open_window(
        f"numbers.mkv {CAMERA} --window --backend cpu", {**camera, "LD_PRELOAD": preloads}
    )
    Path("stuck").touch()
    wait_for(Path("waiting").exists)
    window.send("record on")
    before = len(fed_frames(64, 36))
    wait_for(lambda: len(fed_frames(64, 36)) >= before + 12)
    window.send("record off")
    assert len(decode("lumafuse-0001.mkv")) >= 10
    Path("stuck").unlink()
    window.finish()
