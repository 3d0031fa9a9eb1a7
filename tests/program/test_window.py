"""The window, with its pixels checked against the export."""

import os
from pathlib import Path

import numpy as np
import pytest
from desktop import exported, number_shown, numbered_clip
from remote import Remote
from tools import (
    decode,
    ffmpeg,
    make_clip,
    make_moving_clip,
    preload,
    probe,
    read_lines,
    run,
    save_image,
    wait_for,
)

ROUTE = os.environ.get("LUMAFUSE_TEST_ROUTE", "upload")


@pytest.mark.parametrize("more", ["", "--gles"])
def test_keys_change_the_chain_on_both_backends(scene, open_window, more):
    window = open_window(f"scene.png -t patch.png -f gray,highlight --stats stats.json {more}")
    assert window.title().startswith("scene.png - ")
    window.press("o")
    steps = [
        ("", "gray,highlight"),
        ("1", "highlight"),
        ("2", "threshold,highlight"),
        ("Up Up", "threshold=136,highlight"),
        ("u 1", "gray,threshold=136,highlight"),
        ("Down 3", "gray,threshold=132"),
        ("1 2", "''"),
    ]
    for keys, chain in steps[: 2 if more else None]:
        window.use("gpu")
        window.press(keys)
        for backend in ["gpu", "cpu"]:
            window.use(backend)
            window.shows(exported(f"scene.png -t patch.png -f {chain}"))
    window.press("Tab")
    wait_for(lambda: "- gpu -" in window.title())
    assert "warning" not in window.finish("Escape")


@pytest.mark.parametrize(
    "encoding",
    [
        "-pix_fmt yuv420p -colorspace bt709",
        "-pix_fmt yuv422p -color_range pc -colorspace smpte170m",
        "-pix_fmt yuv420p10le -colorspace bt709",
        "-pix_fmt yuv420p10le -colorspace bt2020nc -vf setparams=color_trc=arib-std-b67",
        "-pix_fmt yuv444p10le -colorspace bt2020nc -vf setparams=color_trc=smpte2084",
    ],
)
def test_colours_match_the_export(open_window, encoding):
    ramps = "geq=300+X/3+Y/4:490+X/W*45:530-Y/H*40"
    ffmpeg(
        f"-f lavfi -i color=s=856x480:d=0.1,format=yuv444p10,{ramps} {encoding} -c:v ffv1 in.mkv"
    )
    window = open_window("in.mkv --backend gpu --stats stats.json")
    window.press("o")
    window.use("gpu")
    window.shows(exported("in.mkv"), 3)
    window.finish()
    stats = read_lines("stats.json")[0]
    assert (stats["backend"], stats["route"]) == ("gpu", ROUTE)


def test_dragging_makes_a_template_and_s_saves(scene, open_window):
    window = open_window("scene.png")
    window.press("o")
    window.shows(exported("scene.png"))
    window.drag(680, 264, 600, 200)
    expected = exported("scene.png -t patch.png")
    window.shows(expected)
    window.press("s s")
    wait_for(Path("lumafuse-0002.png").exists)
    assert np.abs(decode("lumafuse-0001.png")[0] - expected).max() <= 2
    window.finish()


def test_overlay_and_help(open_window):
    save_image("white.png", np.full((480, 864), 255))
    window = open_window("white.png")
    wait_for(lambda: len(np.unique(window.pixels()[22:38, 22:80, 0])) > 30)  # anti-aliased text
    beside_timings = wait_for(window.white_area)
    for key in ["h", "question"]:
        window.press(key)
        wait_for(lambda: 0 < window.pixels()[240, 600].max() < 255)
        window.press(key)
        wait_for(lambda: window.white_area() == beside_timings)
    window.press("o")
    window.shows(np.full((480, 864, 3), 255))
    window.finish()


def test_resizing_keeps_the_aspect(open_window):
    ffmpeg("-f lavfi -i color=white:s=480x480:d=0.2,setsar=2 in.mp4")
    window = open_window("in.mp4")
    window.press("o")
    window.shows(np.full((480, 960, 3), 255))
    window.xdo(f"windowsize {window.id} 600 500")
    expected = np.zeros((500, 600, 3), int)
    expected[100:400] = 255
    window.shows(expected)
    window.finish()


def test_pause_step_and_seek(open_window):
    numbered_clip(12)
    window = open_window("numbers.mkv --backend cpu")
    wait_for(lambda: number_shown(window) > 0)
    window.press("space o")
    wait_for(lambda: window.pixels().std() == 0)
    first = number_shown(window)
    for keys, offset in [("period", 1), ("Right", 51), ("period", 52), ("Left", 2)]:
        window.press(keys)
        wait_for(lambda offset=offset: number_shown(window) == first + offset, 20)
    window.press("space")
    wait_for(lambda: number_shown(window) > first + 4)
    window.finish()


def test_switching_loses_no_frame_and_files_loop(open_window):
    numbered_clip(2)
    window = open_window("numbers.mkv -f gray --codec ffv1 --output-size 32x32")
    window.send("record on")
    for backend in ["gpu", "cpu"] * 3:
        window.use(backend)
        window.plays(4)
    window.finish()
    numbers = decode("lumafuse-0001.mkv", "gray")[:, 0, 0, 0] // 2
    assert len(numbers) >= 24 and (np.diff(numbers) % 20 == 1).all()


@pytest.mark.parametrize("backend", ["cpu", "gpu"])
def test_both_backends_are_timed_on_the_same_stages(scene, open_window, backend):
    window = open_window(f"scene.png -t patch.png --backend {backend}")
    window.use(backend)
    times = wait_for(lambda: all((times := window.status()["ms"]).values()) and times)
    for own in times.values():
        assert own.pop("frame") == pytest.approx(sum(own.values()))
        assert min(own["search"], own["filter"], own["host"]) > 0
    window.finish()


def test_a_models_time_counts_for_the_backend_that_ran_it(models, open_window):
    window = open_window("one.png --find faces --backend gpu --stats stats.json")
    window.use("gpu")
    times = wait_for(lambda: all((times := window.status()["ms"]).values()) and times)
    for own in times.values():
        assert own.pop("frame") == pytest.approx(sum(own.values())) and own["model"] > 0
    window.finish()
    stages = {name: own["median"] for name, own in read_lines("stats.json")[0]["stages"].items()}
    assert stages["frame"] >= stages["model"] > 0


def test_the_cpu_is_timed_in_the_background_while_a_gpu_plays(open_window):
    make_clip("clip.mkv")
    as_gpu = {**preload("opencl_faults"), "GPU_VENDOR": "0"}
    window = open_window("clip.mkv --box 0,0,9,9 -f fill", as_gpu)
    window.use("gpu")

    def filter_time():
        return (window.status()["ms"]["cpu"] or {}).get("filter")

    wait_for(filter_time)
    window.send("remove-box 1")
    wait_for(lambda: filter_time() == 0)
    assert window.status()["faster"] is None
    window.send("pause on")
    window.send("add-box 20,20,9,9")
    wait_for(filter_time)
    assert "warning" not in window.finish()


def test_a_build_shows_its_progress(open_window):
    make_moving_clip()
    Path("stall").touch()
    env = {**preload("opencl_faults"), "STALL_FILE": "stall"}
    window = open_window("clip.mkv -t patch.png --backend cpu", env)
    wait_for(Path("stall").read_bytes)
    first, later = window.status(), window.status()
    assert first["building"]["part"] == "the search" and first["faster"] is None
    assert 0 < first["building"]["seconds"] < later["building"]["seconds"]
    Path("stall").unlink()
    wait_for(lambda: window.status()["building"] is None)
    window.finish()


def test_the_demo_has_a_heavy_and_a_light_job(open_window):
    window = open_window("--backend cpu", {"OCL_ICD_VENDORS": "/nonexistent"})

    def work():
        status = window.status()
        return [step.split("=")[0] for step in status["filters"].split(",")], status["templates"]

    heavy = ["sharpen", "lut", "highlight"], ["rocket.png"]
    assert work() == heavy
    for expected in [(["saturation"], []), heavy]:
        window.press("j")
        wait_for(lambda expected=expected: work() == expected)
    window.refuses("demo medium", "heavy or light")
    make_clip("clip.mkv")
    window.send("open clip.mkv")
    assert window.status()["filters"] == "" and window.status()["templates"] == []
    window.send("filters fill")
    window.refuses("demo light", "without an input")
    assert work()[0] == ["fill"]
    window.quit()


def test_the_demo_keeps_a_chain_that_was_given(open_studio):
    studio = open_studio("-f fill --backend cpu")
    studio.refuses("demo", "without an input, filters")
    assert studio.status()["filters"] == "fill"


def test_dropping_a_video_opens_it(scene, open_window):
    ffmpeg("-f lavfi -i color=white:s=900x500:d=0.2 white.mp4")
    Path("notes.mp4").write_text("words")
    window = open_window("scene.png -t patch.png --backend gpu")
    window.press("o")
    window.drop("notes.mp4")
    window.shows(exported("scene.png -t patch.png"))
    window.drop("white.mp4")
    window.shows(np.full((500, 900, 3), 255))
    wait_for(lambda: window.title() == "white.mp4 - gpu - lumafuse")
    window.finish()


def test_the_cpu_takes_over_from_a_failing_device(scene, open_window):
    env = {**preload("opencl_faults"), "FAILING_CALL": "clEnqueueReadBuffer", "FAILING_FROM": "8"}
    window = open_window("scene.png -t patch.png --backend gpu", env)
    window.press("o")
    assert b"continuing on the CPU" in window.process.stderr.readline()
    window.shows(exported("scene.png -t patch.png"))
    wait_for(lambda: "- cpu -" in window.title())
    window.finish()


@pytest.mark.parametrize("way", ["key", "command", "signal"])
def test_quitting_does_not_wait_for_a_compiler(way, open_window):
    make_clip("clip.mkv")
    Path("stall").touch()
    env = {**preload("opencl_faults"), "STALL_FILE": "stall"}
    window = open_window("clip.mkv -f invert --backend cpu --stats stats.json", env)
    wait_for(Path("stall").read_bytes)
    window.send("record on")
    window.plays()
    {
        "key": lambda: window.press("q"),
        "command": lambda: window.send("quit"),
        "signal": window.process.terminate,
    }[way]()
    assert "recorded" in window.ends(130 if way == "signal" else 0)
    assert float(probe("lumafuse-0001.mkv")["format"]["duration"]) > 0
    assert sorted(os.listdir()) == ["clip.mkv", "lumafuse-0001.mkv", "stall", "stats.json"]


@pytest.mark.harmful_kernel
def test_an_export_that_is_stuck_can_be_quit(running):
    Path("spin.cl").write_text(
        'FILTER(spin, "Never ends", 0) { for (volatile int y = p.y; y >= 0;) {} return p; }'
    )
    make_clip("clip.mkv")
    running(Remote("clip.mkv -f ./spin.cl --filter-timeout 600 -o out.y4m", None)).quit(130)


def test_a_key_does_one_thing(scene, open_window):
    window = open_window("scene.png -t patch.png -f invert --backend cpu")
    window.press("p a g r a y Return")
    wait_for(lambda: window.status()["filters"] == "invert,gray")
    assert "--perspective" not in window.send("export-command")["command"]
    window.press("p a")
    wait_for(lambda: "--perspective" in window.send("export-command")["command"])
    window.finish()


def test_an_export_can_be_watched(display):
    make_clip("clip.mkv")
    assert (
        run("clip.mkv -f gray -o - --window", env={"DISPLAY": display}).stdout
        == run("clip.mkv -f gray -o -").stdout
    )


def test_managing_templates_and_printing_the_command(scene, open_window):
    picture = decode("scene.png")[0]
    save_image("other.png", picture[300:340, 100:160])
    save_image("third.png", picture[40:88, 704:760])
    window = open_window("scene.png -t patch.png -f pixelate")
    window.press("o")
    window.drop("other.png")
    window.shows(exported("scene.png -t patch.png -t other.png -f pixelate"))
    window.press("BackSpace")
    window.shows(exported("scene.png -t patch.png -f pixelate"))
    window.xdo("keydown shift")
    window.drag(704, 40, 760, 88)
    window.xdo("keyup shift")
    expected = exported("scene.png -t patch.png -t third.png -f pixelate")
    window.shows(expected)
    window.press("bracketright bracketright bracketleft e")
    command = window.process.stdout.readline().decode()
    assert "-t patch.png -t template-0001.png -f pixelate=on=hits --min-score 0.82" in command
    run(command.removeprefix("lumafuse"))
    assert np.array_equal(decode("out.png")[0], expected)
    window.finish()
