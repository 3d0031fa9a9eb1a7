"""However many segments search a file, its hits, ids, frames and warnings are the same."""

import os
import random
import signal
from pathlib import Path

import pytest
from tools import (
    ffmpeg,
    make_clip,
    probe,
    raw_frames,
    read_lines,
    run,
    save_image,
    start,
    texture,
    wait_for,
)

SEARCH = "-t patch.png --min-score 0.95 --keep-score 0.5 --all-boxes --backend cpu"
X264 = "-c:v libx264 -preset veryfast -crf 14 -x264-params scenecut=0:b-adapt=0"
X265 = "-c:v libx265 -preset ultrafast -crf 14 -x265-params log-level=none:scenecut=0"
ENCODINGS = {
    "plain.mp4": f"{X264}:bframes=0:keyint={{0}}",
    "reordered.mkv": f"{X264}:bframes=3:keyint={{0}}",
    "open.mp4": f"{X264}:bframes=3:open-gop=1:keyint={{0}}",
    "open.mkv": f"{X265}:keyint={{0}}",
    "broadcast.ts": f"{X264}:bframes=2:keyint={{0}}",
    "vp9.webm": "-c:v libvpx-vp9 -deadline realtime -crf 8 -b:v 0 -g {0}",
    "intra.avi": "-c:v mjpeg -q:v 2",
}


def make_busy_clip(path, encoding, more="null", seconds=3):
    """The patch enters, is blurred by noise now and then, and comes again after a cut."""
    save_image("patch.png", texture(32, 24))
    graph = "negate=enable='gt(n,44)'[ground];[ground][1]overlay='mod(n,45)*4-40':40"
    graph += f",noise=c0s=60:enable='gt(mod(n,9),5)',{more}"
    arguments = f'-i patch.png -filter_complex "{graph}" -fps_mode vfr {encoding}'
    make_clip(path, arguments, seconds=seconds)


def warnings_of(result):
    return [line for line in result.stderr.splitlines() if "warning" in line]


def alike(arguments, counts=(2, 5), is_cut=True, **more):
    whole = run(f"{arguments} --hits - --segments 1", **more)
    assert whole.stdout
    for count in counts:
        result = run(f"{arguments} --hits - --segments {count}", **more)
        assert result.stdout == whole.stdout
        assert warnings_of(result) == warnings_of(whole)
        assert is_cut is None or (f"{count} segments at once" in result.stderr) == is_cut
    return whole


@pytest.mark.parametrize("name", ENCODINGS)
@pytest.mark.parametrize("seed", range(2))
def test_hits_and_ids_are_the_same(name, seed):
    dice = random.Random(f"{name}{seed}")
    rate = f"select='gt(mod(n,{dice.randint(3, 7)}),0)'" if seed and "avi" not in name else "null"
    make_busy_clip(name, ENCODINGS[name].format(dice.randint(5, 17)), rate)
    whole = alike(f"{name} {SEARCH}", [dice.randint(2, 8)])
    assert all(state in whole.stdout for state in (b"found", b"kept", b"lead"))
    part = dice.choice([f"--duration {dice.uniform(1, 1.5):.3f}", "--frames 33", ""])
    alike(f"{name} {SEARCH} --start {dice.uniform(0, 1):.3f} {part}", [dice.randint(2, 8)])


def test_an_edit_list_hides_the_same_frames():
    make_busy_clip("whole.mp4", ENCODINGS["open.mp4"].format(12))
    ffmpeg("-ss 0.7 -i whole.mp4 -c copy edited.mp4")
    assert "D" in probe("edited.mp4", "-show_packets")["packets"][0]["flags"]
    alike(f"edited.mp4 {SEARCH}")


@pytest.mark.parametrize("name", ["reordered.mkv", "open.mp4", "broadcast.ts"])
@pytest.mark.parametrize("seed", range(3))
def test_damage_is_met_alike(name, seed):
    make_busy_clip(name, ENCODINGS[name].format(10))
    data, dice = bytearray(Path(name).read_bytes()), random.Random(seed)
    place = dice.randrange(len(data) // 4, len(data) * 3 // 4)
    if seed == 0 and name != "open.mp4":
        del data[place:]
    else:
        data[place : place + 300] = dice.randbytes(300)
    Path(name).write_bytes(data)
    # On several threads, FFmpeg patches damage up differently from one run to the next.
    core = [min(os.sched_getaffinity(0))]
    alike(f"{name} {SEARCH}", [3], is_cut=None, preexec_fn=lambda: os.sched_setaffinity(0, core))


def test_what_cannot_be_cut_is_one_segment():
    make_busy_clip("single.mp4", ENCODINGS["plain.mp4"].format(500))
    alike(f"single.mp4 {SEARCH}", [3], is_cut=False)
    make_busy_clip("clip.ts", ENCODINGS["broadcast.ts"].format(10))
    alike(f"clip.ts {SEARCH} --deinterlace", [3], is_cut=False)
    Path("joined.ts").write_bytes(2 * Path("clip.ts").read_bytes())
    assert "jumps" in alike(f"joined.ts {SEARCH}", [3], is_cut=False).stderr
    ffmpeg("-i clip.ts -c copy bare.h264")
    alike(f"bare.h264 {SEARCH}", [3], is_cut=False)


@pytest.mark.threads
def test_an_export_has_the_same_frames():
    make_busy_clip("clip.mp4", ENCODINGS["open.mp4"].format(9))
    for count in 1, 3:
        run(f"clip.mp4 {SEARCH} -f blur --segments {count} --codec ffv1 -o {count}.mkv")
    assert raw_frames("1.mkv") == raw_frames("3.mkv") != raw_frames("clip.mp4")


@pytest.mark.parametrize("more", ["--backend gpu", "--scales 0.8:1.2", "--angles -10:10"])
def test_other_searches_are_the_same(more):
    make_busy_clip("clip.mp4", ENCODINGS["plain.mp4"].format(9), seconds=1)
    alike(f"clip.mp4 -t patch.png --all-boxes {more}", [3], is_cut=None)


def test_faces_are_the_same(models):
    graph = "pad=400:300,crop=256:300:'min(n*6,140)':0"
    ffmpeg(f'-loop 1 -i one.png -vf "{graph}" -frames:v 24 -g 6 -pix_fmt yuv420p clip.mp4')
    alike("clip.mp4 --find faces --all-boxes --backend cpu", [3])


def test_the_best_miss_is_told_as_before():
    make_busy_clip("clip.mp4", ENCODINGS["plain.mp4"].format(9))
    save_image("other.png", texture(32, 24, seed=5))
    told = [
        run(f"clip.mp4 -t other.png --hits - --segments {count}").stderr.splitlines()[-1]
        for count in (1, 4)
    ]
    assert told[0] == told[1] and "its best score was" in told[0]


def test_an_interrupt_keeps_what_was_found():
    make_busy_clip("short.mp4", ENCODINGS["plain.mp4"].format(9))
    ffmpeg("-stream_loop 300 -i short.mp4 -c copy long.mp4")
    with start(f"long.mp4 {SEARCH} --segments 3 --hits hits.jsonl") as process:
        wait_for(lambda: any(file.stat().st_size for file in Path().glob(".lumafuse-*")))
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert not Path("hits.jsonl").exists() and read_lines("hits.partial.jsonl")
