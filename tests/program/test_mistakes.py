"""Filter files that hang, crash or are written as GLSL."""

import os
import re
import signal
from pathlib import Path

import numpy as np
import pytest
from tools import (
    ROOT,
    decode,
    fed_frames,
    ffmpeg,
    make_clip,
    preload,
    refused,
    run,
    save_image,
    start,
    texture,
    wait_for,
)

HANG = "for (volatile int i = 1; i;) {}"
CRASH = "{ volatile int a[2]; volatile long i = 1L << 44; a[i] = 1; }"
MISTAKES = [(HANG, "endless loop"), (CRASH, "crashed")]
PORTING = (ROOT / "docs/writing-filters.md").read_text().split("## Porting a Shadertoy shader")[1]

# PoCL's second device passes for a GPU.
TWO_DEVICES = {
    **preload("opencl_faults"),
    "POCL_DEVICES": "basic pthread",
    "GPU_VENDOR": "0",
    "GPU_NAME": "pthread",
}


def save(mistake="", when="false", level=16, name="mine.cl"):
    Path("saved").write_text(
        'FILTER(mine, "", NUMBER(amount, 1, 0, 9)) {'
        f"if ({when}) {mistake or '{}'} p.y = {level}; return p; }}"
    )
    os.rename("saved", name)


def state_of(number):
    """A process's state, and its parent."""
    try:
        return Path(f"/proc/{number}/stat").read_text().rpartition(")")[2].split()[:2]
    except (FileNotFoundError, ProcessLookupError):
        return "Z", None


def children(process):
    numbers = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    return [number for number in numbers if state_of(number)[1] == str(process.pid)]


def is_gone(child):
    return state_of(child)[0] == "Z"


def sends(level):
    """Waits for new frames of that level in the virtual camera."""
    before = len(fed_frames(64, 36))
    wait_for(lambda: (fed_frames(64, 36)[before:, 0, 0] == level).sum() >= 2)


@pytest.fixture
def white_studio(camera, open_studio):
    ffmpeg("-f lavfi -i color=white:s=64x36:r=25:d=1 white.mkv")
    return lambda more="", env=None: open_studio(
        f"white.mkv -f ./mine.cl -o /dev/video78 {more}", {**camera, **(env or {})}
    )


@pytest.mark.parametrize("mistake, phrase", MISTAKES, ids=["hang", "crash"])
@pytest.mark.harmful_kernel
def test_an_export_names_the_filter_that_fails_in_a_late_frame(mistake, phrase):
    make_clip("clip.mkv")
    save(mistake, "at.time > 0.5f && at.x == 100 && at.y == 50")
    refused("clip.mkv -f mine.cl -o out.mp4 --filter-timeout 0.3", 1, "mine.cl: ", phrase)


@pytest.mark.parametrize("chain", ["good.cl,gray,mine.cl", "mine.cl,good.cl"])
@pytest.mark.harmful_kernel
def test_of_two_fused_files_the_right_one_is_named(chain):
    make_clip("clip.mkv")
    save(name="good.cl")
    save(CRASH, "true")
    refused(f"clip.mkv -f {chain} -o out.mp4", 1, "lumafuse: mine.cl: it crashed")


@pytest.mark.harmful_kernel
def test_a_slow_filter_may_take_longer_than_the_limit():
    """A billion stores on one thread, of which a work item has a million."""
    save_image("in.png", texture(160, 120))
    save("for (volatile int i = 0; i < 60000; i++) {}", "true", 77)
    run("in.png -f mine.cl -o out.pgm --filter-timeout 0.1", env={"POCL_MAX_PTHREAD_COUNT": "1"})
    assert (decode("out.pgm", "gray") == 77).all()


@pytest.mark.harmful_kernel
def test_the_last_good_version_plays_on(white_studio):
    save(level=20)
    studio = white_studio("--filter-timeout 0.3")
    wait_for(lambda: Path("fed").exists())
    sends(20)
    for mistake, phrase in MISTAKES:
        save(mistake, "p.y > 200", 99)
        assert "./mine.cl: " in studio.hears(phrase)
        assert phrase in studio.status()["complaint"]
        sends(20)
    assert studio.status()["withheld"] == 0

    save(CRASH, "arg.amount == 0", 30)
    sends(30)
    studio.refuses("set-filter mine.cl amount 0", "crashed")
    sends(20)
    studio.send("set-filter mine.cl amount 2")
    sends(30)
    assert studio.status()["complaint"] is None
    started = children(studio.process)
    studio.quit()
    assert set(np.unique(fed_frames(64, 36)[:, :36])) == {20, 30}
    assert started and wait_for(lambda: all(map(is_gone, started)))


@pytest.mark.threads
@pytest.mark.harmful_kernel
def test_a_value_that_hangs_the_only_version_withholds_frames(white_studio):
    save(HANG, "arg.amount == 0")
    studio = white_studio("--filter-timeout 0.3")
    studio.plays()
    studio.refuses("set-filter mine.cl amount 0", "./mine.cl: it was stopped")
    studio.plays()
    assert "mine.cl is not in effect" in studio.status()["withholding"]
    studio.refuses("add-filter gray", "./mine.cl: it was stopped")
    studio.send("set-filter mine.cl amount 3")
    sends(16)
    studio.quit()
    assert fed_frames(64, 36)[:, :36].max() == 16


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.harmful_kernel
def test_a_child_that_is_stuck_ends_with_its_parent(number):
    make_clip("clip.mkv")
    save(f'{{ printf("stuck\\n"); }} if (at.time > 0) {HANG}', "at.x + at.y == 0")
    reading, writing = os.pipe()
    process = start("clip.mkv -f mine.cl -o out.mp4", stdout=writing, start_new_session=True)
    os.close(writing)
    try:
        assert os.read(reading, 5) == b"stuck"
        (child,) = children(process)
        # As a terminal does it.
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        messages = process.communicate(timeout=60)[1].decode()
    finally:
        process.kill()
        os.close(reading)
    assert process.returncode == (130 if number == signal.SIGINT else -number)
    assert "mine.cl" not in messages and wait_for(lambda: is_gone(child))


@pytest.mark.harmful_kernel
@pytest.mark.needs_pocl
def test_a_gpu_runs_only_what_a_child_has_tried(open_studio):
    make_clip("clip.mkv")
    save(CRASH, "arg.amount == 0")
    refused("clip.mkv -f mine.cl=0 -o out.mp4", 1, "mine.cl: it crashed", env=TWO_DEVICES)
    studio = open_studio("clip.mkv -f mine.cl", TWO_DEVICES)
    studio.plays(5)
    assert studio.status()["device"].startswith("pthread")
    studio.refuses("set-filter mine.cl amount 0", "mine.cl: it crashed")
    studio.send("set-filter mine.cl amount 2")
    assert studio.status()["withholding"] is None
    studio.quit()
    save(CRASH, "at.time > 0.5f")
    refused("clip.mkv -f mine.cl --isolate-filters -o o.mp4", 1, "mine.cl: it", env=TWO_DEVICES)


@pytest.mark.needs_pocl
def test_history_and_pictures_are_the_same_in_a_child():
    make_clip("clip.mkv", "-pix_fmt yuv422p10le -c:v ffv1", "70x50", 0.3)
    save_image("mask.png", texture(70, 50))
    Path("mine.cl").write_text(
        """FILTER(mine, "", PICTURE(mask, "mask.png", "")) {
            p.y = (p.y + previous_input(at, 1, 0).y + previous_output(at, 0, 1).y) / 4 + at.frame;
            p.u = previous_output(at, 0, 0).v / 2 + 255 * picture_at(at, arg.mask, at.x, at.y).x;
            return p; }"""
    )
    export = "clip.mkv -f invert,mine.cl -o -"
    assert run(export).stdout == run(export, env=TWO_DEVICES).stdout


@pytest.mark.harmful_kernel
@pytest.mark.needs_pocl
def test_the_overlay_compares_a_gpu_with_the_cpus_device(open_window):
    make_clip("clip.mkv")
    save(level=50)
    window = open_window("clip.mkv -f mine.cl --no-sharing", TWO_DEVICES)
    wait_for(lambda: all(window.status()["ms"].values()))
    assert window.status()["backend"] == "gpu" and window.status()["ms"]["cpu"]["filter"] > 0
    # Only a CPU's device runs this kernel in groups of one.
    save(CRASH, "get_local_size(0) == 1", 50)
    assert "mine.cl: it crashed" in window.hears("no comparison with basic")
    window.plays()
    status = window.status()
    assert status["ms"]["cpu"] is None and status["ms"]["gpu"] and not status["withholding"]
    window.finish()


def block(language):
    return re.search(f"```{language}\n(.*?)```", PORTING, re.DOTALL)[1]


def test_the_ported_shader_does_what_its_glsl_says():
    picture = np.dstack([texture(96, 64, seed) for seed in range(3)])
    save_image("in.png", picture)
    Path("bands.cl").write_text(block("c"))
    run("in.png -f bands.cl -o out.png")
    band = ((np.arange(64)[::-1] + 0.5) / 64 * 4) % 1
    columns, warm = np.arange(96), np.array([1, 0.8, 0.6])
    expected = [
        [np.interp(columns + 96 * 0.05 * abs(b - 0.5), columns, channel) for channel in row.T]
        * (warm + (1 - warm) * b)[:, None]
        for row, b in zip(picture, band, strict=True)
    ]
    assert np.abs(decode("out.png")[0] - np.swapaxes(expected, 1, 2)).max() <= 3


@pytest.mark.parametrize(
    "text, hints",
    [
        (block("glsl"), ["writing-filters.md"]),
        (
            'FILTER(mine, "")\n' + block("glsl").split("\n", 1)[1],
            ["is float3", "at.width, at.height", "at.time", "pixel_at", "from_rgb"],
        ),
        (
            """const float gain = 2;\nfloat twice(in float x);\nFILTER(mine, "") {
                float3 c = to_rgb(p, at) * 0.5;
                c.x = abs(fract(atan(mod(c.x, 2), c.y)));
                c = float3(1, 1, float(p.r));
                return c; }""",
            "constant inout 0.5f fabs floor(x) atan2 fmod parentheses (float)x .w from_rgb".split(),
        ),
        ('FILTER(mine, "") { p.y = oops + min(1, 2); return p; }', []),
    ],
    ids=["whole shader", "its body", "slips", "no slip"],
)
def test_glsl_gets_hints(text, hints):
    save_image("in.png", texture(8, 8))
    Path("mine.cl").write_text(text)
    message = run("in.png -f mine.cl -o out.png", 1).stderr
    given = "\n".join(re.findall("hint: .*", message))
    # NVIDIA's compiler takes a const outside a function as it is.
    hints = [hint for hint in hints if hint != "constant" or "mine.cl:1:" in message]
    assert all(hint in given for hint in hints) and bool(given) == bool(hints), given


def explained(body, complaints, ending=""):
    """The message about a filter's body, given a log in the form of NVIDIA's compiler."""
    save_image("in.png", texture(8, 8))
    Path("mine.cl").write_text('FILTER(mine, "") {\n' + "\n".join(body) + "\n}")
    source = run("in.png -f mine.cl --dump-kernel").stdout.decode().splitlines()
    overload = "cl_kernel.h:3512:24: note: candidate function\nuint __OVERLOADABLE__ abs(int);\n^\n"
    log = ""
    for index, complaint in complaints:
        log += f"<kernel>:{source.index(body[index]) + 1}:{complaint}\n{body[index]}\n^\n"
        log += overload * 48 * ("ambiguous" in complaint)
    env = {**preload("opencl_faults"), "BUILD_LOG": log + ending}
    return run("in.png -f mine.cl -o out.png", 1, env).stderr


def test_notes_and_repeated_complaints_crowd_out_no_hint():
    body = ["p.y = abs(0.5f);", "p.y = iTime + a + b + c + d + e + f + g + h;", "fragColor = p;"]
    undeclared = "error: use of undeclared identifier"
    complaints = [(0, "7: error: call to 'abs' is ambiguous")]
    complaints += [(1, f"7: {undeclared} '{name}'") for name in ["iTime", *"abcdefgh"]]
    message = explained(body, [*complaints, (2, f"1: {undeclared} 'fragColor'")])
    assert "mine.cl:4:1: use of undeclared identifier 'fragColor'" in message
    assert all(hint in message for hint in ["fabs", "at.time", "from_rgb"]), message


def test_a_call_that_fails_only_in_the_assembler_names_its_line():
    complaints = [
        (0, "5: warning: unused variable 'idle'"),
        (1, "7: warning: implicit declaration of function 'mod' is invalid in C99"),
    ]
    ending = "ptxas fatal   : Unresolved extern function 'mod'\n"
    message = explained(["int idle;", "p.y = mod(p.y, 2); return p;"], complaints, ending)
    assert "lumafuse: mine.cl:3:7: implicit declaration of function 'mod'" in message
    assert "hint: GLSL's mod" in message and "idle" not in message


def test_a_name_that_looks_like_a_very_wide_number_does_not_stall():
    """Matching it against these files would outlast the limit of a run."""
    for number in range(200):
        open(f"{10**12 + number}.txt", "w").close()
    refused("a%20240101d.png -o out.mkv --backend cpu", 1, "a%20240101d.png")
