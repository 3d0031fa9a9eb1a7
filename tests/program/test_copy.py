"""--codec copy: untouched groups of pictures stay as they are, and nothing hidden gets through."""

import random
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from browser import played_by_browser
from tools import (
    decode,
    ffmpeg,
    frame_times,
    make_clip,
    probe,
    refused,
    run,
    save_image,
    start,
    texture,
    video_stream,
    wait_for,
)

X264 = "-c:v libx264 -preset veryfast -x264-params scenecut=0:b-adapt=0:keyint=10"
X265 = "-c:v libx265 -preset ultrafast -x265-params log-level=none:scenecut=0:keyint=10"
ENCODINGS = {
    "reordered": X264,
    "baseline": f"{X264} -profile:v baseline",
    "deep": f"{X264} -pix_fmt yuv422p10",
    "full": f"{X264} -pix_fmt yuvj420p -colorspace bt470bg",
    "hevc": f"{X265}:open-gop=0",
    "open hevc": f"{X265}:open-gop=1 -pix_fmt yuv420p10",
}
SOUND = "-f lavfi -i sine=d=3"
BOX = "--box 16,16,64,48@1.25-1.5"
COPY = "-f fill --codec copy --backend cpu"


def checksums(path, before=""):
    """Of the decoded frames. The decoder must have nothing to complain about."""
    command = f"ffmpeg -v warning -err_detect explode {before} -i {path} -an -sn"
    command += " -fps_mode passthrough -f framecrc -"
    result = subprocess.run(command.split(), capture_output=True, text=True, check=True)
    assert not result.stderr
    return [line.split()[-1] for line in result.stdout.splitlines() if line[0] != "#"]


def packets(path, kind="v"):
    listing = probe(path, "-select_streams", kind, "-show_packets", "-show_data_hash", "crc32")
    return [(round(float(each["pts_time"]), 3), each["data_hash"]) for each in listing["packets"]]


def changed_frames(source, result):
    pairs = zip(checksums(source), checksums(result), strict=True)
    return [number for number, (old, new) in enumerate(pairs) if old != new]


@pytest.mark.parametrize("ending", ["mp4", "mkv"])
@pytest.mark.parametrize("name", ENCODINGS)
def test_only_the_touched_group_is_encoded(name, ending):
    source, result = f"clip.{ending}", f"out.{ending}"
    make_clip(source, f"{SOUND} {ENCODINGS[name]}", seconds=3)
    summary = run(f"{source} {BOX} {COPY} -o {result}").stderr
    changed = changed_frames(source, result)
    # An open group's leading pictures go with it, and so do those of the next.
    assert set(range(32, 37)) <= set(changed) <= set(range(26 if "open" in name else 30, 40))
    assert f"{75 - len(changed)} copied" in summary
    # A keyframe that follows encoded frames in an open stream gets another type.
    lost = len(set(packets(source)) - set(packets(result)))
    assert lost == len(changed) + ("open" in name)
    assert packets(source, "a")[1:] == packets(result, "a")[-len(packets(source, "a")) + 1 :]
    assert np.array_equal(frame_times(source), frame_times(result))
    assert np.ptp(decode(result)[32:37, 20:60, 20:76]) < 8
    same = "codec_name pix_fmt color_range color_space width height".split()
    assert [video_stream(result).get(key) for key in same] == [
        video_stream(source).get(key) for key in same
    ]
    for time in 1.3, 1.7:
        after_seek = checksums(result, f"-ss {time}")
        assert len(after_seek) > 25 and after_seek == checksums(result)[-len(after_seek) :]


@pytest.mark.parametrize("seed", range(8))
def test_any_cut_gives_the_frames_and_times_of_an_ordinary_export(seed):
    dice = random.Random(seed)
    encoding = [X264, f"{X264}:open-gop=1", f"{X265}:open-gop=1", f"{X265}:radl=2:open-gop=0"]
    rate = dice.choice(["null", r"select='gt(mod(n\,5)\,0)'"])
    source, result = "clip." + dice.choice(["mp4", "mkv"]), dice.choice(["mov", "mkv", "mp4"])
    make_clip(source, f'{SOUND} -vf "{rate}" -fps_mode vfr {encoding[seed % 4]}', seconds=3)
    times = [dice.uniform(0, 3) for _ in range(2)]
    more = " ".join(f"--box 16,16,64,48@{time:.2f}-{time + 0.1:.2f}" for time in times)
    more += f" --start {dice.choice([0, dice.uniform(0, 1)]):.2f} "
    more += dice.choice(["", "--frames 37", f"--duration {dice.uniform(1, 2):.2f}"])
    run(f"{source} {more} {COPY} -o copied.{result}")
    run(f"{source} {more} -f fill --crf 0 -o encoded.{result}")
    copied, encoded = f"copied.{result}", f"encoded.{result}"
    assert len(checksums(copied)) == len(checksums(encoded))
    assert np.array_equal(frame_times(copied), frame_times(encoded))
    assert packets(copied, "a") == packets(encoded, "a")
    assert abs(decode(copied) - decode(encoded)).mean(axis=(1, 2, 3)).max() < 4
    durations = [float(probe(path)["format"]["duration"]) for path in (copied, encoded)]
    assert durations[0] == pytest.approx(durations[1], abs=0.002)


@pytest.mark.threads
@pytest.mark.parametrize("more", ["", "--segments 3", "--report page.html"])
def test_what_is_found_is_hidden(more):
    save_image("patch.png", texture(32, 24))
    graph = "overlay=40:40:enable='between(n,32,36)'"
    make_clip("clip.mp4", f'-i patch.png -filter_complex "{graph}" {X264}', seconds=3)
    run(f"clip.mp4 -t patch.png {COPY} -o out.mp4 {more}")
    # The lead and the hold reach into the groups on both sides.
    assert changed_frames("clip.mp4", "out.mp4") == list(range(20, 50))
    run("out.mp4 -t patch.png --expect absent --backend cpu")


@pytest.mark.parametrize("name", ["reordered", "open hevc"])
def test_a_result_can_be_copied_again(name):
    make_clip("0.mp4", ENCODINGS[name], seconds=3)
    for turn in range(3):
        run(f"{turn}.mp4 --box 0,0,32,32@{turn}.1-{turn}.15 {COPY} -o {turn + 1}.mp4")
    assert 20 < len(changed_frames("0.mp4", "3.mp4")) < 45


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_turned_video_stays_turned(angle):
    make_clip("flat.mp4", X264, seconds=2)
    ffmpeg(f"-i flat.mp4 -c copy -metadata:s:v rotate={angle} clip.mp4")
    if not video_stream("clip.mp4").get("side_data_list"):
        ffmpeg(f"-display_rotation {angle} -i flat.mp4 -c copy clip.mp4")
    run(f"clip.mp4 {BOX} {COPY} -o out.mp4")
    expected = decode("clip.mp4")
    expected[31:38, 16:64, 16:80] = 0
    assert abs(decode("out.mp4") - expected).mean(axis=(1, 2, 3)).max() < 4


def test_frames_that_an_edit_list_hides_are_not_copied():
    make_clip("whole.mp4", X264, seconds=2)
    ffmpeg("-ss 0.2 -i whole.mp4 -c copy clip.mp4")
    run("clip.mp4 --codec copy -o out.mp4")
    assert len(packets("out.mp4")) == 45
    assert changed_frames("clip.mp4", "out.mp4") == list(range(5))


def with_units(path, *units):
    """Puts them before each slice of a bare stream without reordering."""
    head, *rest = Path(path).read_bytes().split(b"\0\0\1")
    slices = (1, 5) if path.endswith("h264") else (2, 38, 40, 42)
    mask = 31 if path.endswith("h264") else 126
    extra = b"".join(b"\0\0\1" + unit for unit in units)
    Path(path).write_bytes(
        head + b"".join(extra * (unit[0] & mask in slices) + b"\0\0\1" + unit for unit in rest)
    )


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_user_data_is_not_copied(codec):
    make_clip(f"bare.{codec}", f"{X264 if codec == 'h264' else X265}:bframes=0", seconds=2)
    secret = b"GPS 48.8584N 2.2945E"
    sei, reserved = (b"\6", b"\x18") if codec == "h264" else (b"\x4e\1", b"\x7a\1")
    unregistered = bytes([5, 16 + len(secret)]) + b"U" * 16 + secret
    registered = bytes([4, 1 + len(secret)]) + b"\xb5" + secret
    light_level = b"\x90\4\3\xe8\1\x90"
    units = [sei + unregistered + light_level + registered + b"\x80", reserved + secret]
    with_units(f"bare.{codec}", *units)
    ffmpeg(f"-i bare.{codec} -c copy clip.mp4")
    assert Path("clip.mp4").read_bytes().count(secret) >= 100
    run(f"clip.mp4 {BOX} {COPY} -o out.mp4")
    assert secret not in Path("out.mp4").read_bytes()
    assert Path("out.mp4").read_bytes().count(sei + light_level + b"\x80") == 40
    assert changed_frames("clip.mp4", "out.mp4") == list(range(30, 40))


def test_a_browser_plays_it_and_seeks():
    make_clip("clip.mp4", f"{SOUND} {X264}", seconds=3)
    run(f"clip.mp4 {BOX} {COPY} -o out.mp4")
    played = played_by_browser("out.mp4", [1.34, 2.02, 0.5, 1.42], (40, 40))
    assert played["error"] is None and played["has_ended"]
    assert [max(colour) < 12 for colour in played["colours"]] == [True, False, False, True]


@pytest.mark.parametrize(
    "source, encoding, cause",
    [
        ("clip.webm", "-deadline realtime", "is vp9, and not H.264 or HEVC"),
        ("clip.ts", X264, "is not an MP4, MOV or Matroska file"),
        ("clip.mp4", f"{X264} -flags +ildct+ilme", "is interlaced"),
        ("clip.mp4", f"{X264} -pix_fmt gray", "cannot be encoded alike"),
        ("clip.mp4", f"{X264} -bsf:v h264_metadata=crop_bottom=64", "cropped margin"),
    ],
)
def test_an_input_that_cannot_be_copied_is_refused_with_its_cause(source, encoding, cause):
    make_clip(source, encoding)
    refused(f"{source} {BOX} {COPY} -o out.mp4", 1, "--codec copy cannot be used", source, cause)


def test_damage_and_changing_settings_are_refused_before_the_work():
    make_clip("whole.mkv", X264, seconds=3)
    Path("cut.mkv").write_bytes(Path("whole.mkv").read_bytes()[:-9000])
    refused("cut.mkv --codec copy -o out.mp4", 1, "cut.mkv is damaged or cut short at")
    make_clip("a.h264", f"{X264}:bframes=0")
    make_clip("b.h264", f"{X264} -profile:v baseline")
    ffmpeg("-i concat:a.h264|b.h264 -c copy joined.mp4")
    refused("joined.mp4 --codec copy -o out.mp4", 1, "changes its encoder's settings midway")


def test_options_that_leave_nothing_to_copy_are_refused():
    make_clip("clip.mp4", X264)
    for more in "-f gray", f"{BOX} -f blur=on=rest", f"{BOX} -f fill,gray":
        refused(f"clip.mp4 --codec copy -o out.mp4 {more}", 2, "the chain changes every frame")
    refused("clip.mp4 --codec copy -o out.mp4 --output-size 80x", 2, "--output-size changes")
    refused("clip.mp4 --codec copy -o out.webm", 2, "needs an .mp4, .mov or .mkv")


def test_a_full_disk_leaves_nothing():
    make_clip("clip.mp4", X264, seconds=3)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))

    refused(f"clip.mp4 {BOX} {COPY} -o out.mp4", 1, "cannot write", preexec_fn=limit)


def test_an_interrupt_leaves_a_partial_file_that_plays():
    make_clip("short.mp4", f"{SOUND} {X264}", seconds=3)
    ffmpeg("-stream_loop 150 -i short.mp4 -c copy clip.mp4")
    boxes = " ".join(f"--box 0,0,9,9@{time}-{time}.5" for time in range(450))
    with start(f"clip.mp4 {boxes} {COPY} -o out.mp4") as process:
        wait_for(lambda: any(file.stat().st_size for file in Path().glob(".lumafuse-*")))
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert not Path("out.mp4").exists() and checksums("out.partial.mp4")


def test_an_ordinary_export_suggests_it_where_it_would_help():
    make_clip("clip.mp4", X264, seconds=3)
    assert "no filter touched 90% of the frames; --codec copy" in (
        run(f"clip.mp4 {BOX} -f fill -o out.mp4").stderr
    )
    for more in "--box 0,0,9,9 -o out.mp4", f"{BOX} -o out.ts", f"{BOX} --crf 30 -o out.mp4":
        assert "copy" not in run(f"clip.mp4 -f fill -y {more}").stderr
