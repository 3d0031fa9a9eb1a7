"""Picture, sound and subtitles share one timeline, however the file was recorded."""

import re
from pathlib import Path

import numpy as np
import pytest
from tools import decode, ffmpeg, frame_times, make_clip, make_moving_clip, probe, read_lines, run

TONE = "-f lavfi -i sine=r=48000"


def length(path):
    return float(probe(path)["format"]["duration"])


def loud_span(path):
    """When the sound is first and last heard."""
    sound = ffmpeg(f"-copyts -i {path} -af aresample=async=1:first_pts=0 -ac 1 -ar 8000 -f s16le -")
    loud = np.flatnonzero(np.abs(np.frombuffer(sound, "<i2")) > 1000) / 8000
    return loud[0], loud[-1]


def make_screen_recording(path):
    """Frames 0 to 4 come a tenth of a second apart, and 5 to 9 from 4 s on. Luma is 20 each."""
    frames = "color=s=64x48:r=10:d=1,geq=20*N+16:128:128,setpts=N+35*gte(N\\,5)"
    ffmpeg(
        ["-f", "lavfi", "-i", frames, "-fps_mode", "passthrough", "-c:v", "h264", "-crf", 1, path]
    )


def numbers(path):
    return list((decode(path, "gray", "setrange=pc")[:, 0, 0, 0] - 6) // 20)


@pytest.mark.parametrize("source", ["in.mp4", "in.mkv", "in.ts"])
@pytest.mark.parametrize(
    "part, frames, seconds",
    [
        ("--duration 2", [0, 1, 2, 3, 4], 2),
        ("--start 2", [4, 5, 6, 7, 8, 9], 2.5),
        ("--start 1 --duration 2", [4], 2),
        ("--start 0.25 --duration 3.85", [2, 3, 4, 5], 3.85),
    ],
)
def test_a_frame_lasts_until_the_next(source, part, frames, seconds):
    make_screen_recording(source)
    run(f"{source} {part} -o out.mkv --codec ffv1 --backend cpu")
    assert numbers("out.mkv") == frames
    assert frame_times("out.mkv")[0] == 0
    assert length("out.mkv") == pytest.approx(seconds, abs=0.002)


def test_a_cut_inside_a_frame_of_a_file_that_counts_frames():
    make_clip("in.avi", "-r 5", seconds=2)
    run("in.avi --start 0.5 --duration 0.75 -o out.mp4 --backend cpu")
    assert frame_times("out.mp4") == pytest.approx([0, 0.1, 0.3, 0.5, 0.7])
    assert length("out.mp4") == pytest.approx(0.75, abs=0.002)


def test_the_last_frame_keeps_its_length():
    make_screen_recording("in.mkv")
    for source, output in [("in.mkv --duration 3", "cut.mp4"), ("cut.mp4", "again.mp4")]:
        run(f"{source} -o {output} --backend cpu")
        assert length(output) == pytest.approx(3, abs=0.002)


def test_y4m_says_that_it_shortens_pauses():
    make_screen_recording("in.mkv")
    assert "1.00 s instead of 4.50" in run("in.mkv -o out.y4m").stderr
    assert numbers("out.y4m") == list(range(10))


def test_a_picture_that_stands_at_the_start_is_searched():
    make_moving_clip(seconds=0.08, more="-crf 12 -bsf:v setts=ts=TS*100 -bf 0")
    run("clip.mkv -t patch.png --start 1 --duration 1 --expect present --backend cpu")


@pytest.mark.parametrize("second_clock", [0, 3600])
def test_joined_streams_keep_picture_and_sound_together(second_clock):
    make_clip("a.ts", "-f lavfi -i anullsrc=r=48000:cl=mono -t 2 -c:a aac -c:v h264", "64x48", 2)
    more = f"{TONE} -t 2 -c:a aac -c:v h264 -output_ts_offset {second_clock}"
    make_clip("b.ts", more, "64x48", 2)
    Path("in.ts").write_bytes(Path("a.ts").read_bytes() + Path("b.ts").read_bytes())
    messages = run("in.ts -o out.mkv --backend cpu").stderr
    assert "jumps at 2.0" in messages and "damaged" not in messages
    times = frame_times("out.mkv")
    assert len(times) == 100 and np.diff(times).max() < 0.1
    assert loud_span("out.mkv") == pytest.approx((times[50], times[50] + 2), abs=0.06)
    run("in.ts --start 3 -o cut.mkv --backend cpu")
    assert length("cut.mkv") == pytest.approx(times[-1] + 0.04 - 3, abs=0.06)


def test_repeated_timestamps_shift_no_later_frame():
    make_clip("even.webm", "-c:v libvpx -auto-alt-ref 0", "64x48")
    ffmpeg(r"-i even.webm -c copy -bsf:v setts=ts=TS-40*eq(mod(N\\,5)\\,2) in.webm")
    run("in.webm -o out.mkv --backend cpu")
    assert np.abs(frame_times("out.mkv") - frame_times("in.webm")).max() < 0.0015


@pytest.mark.parametrize("late", ["a", "v"])
def test_a_cut_keeps_sound_that_is_stored_far_from_its_picture(late):
    make_clip("tight.mkv", f"{TONE} -t 12 -g 25 -c:a aac", "64x48", 12)
    ffmpeg(f"-i tight.mkv -c copy -audio_preload {5000000 * (late == 'v')} in.mkv")
    if late == "a":
        ffmpeg("-i tight.mkv -c copy -chunk_duration 8000000 in.mkv")
    run("in.mkv --start 6 --duration 1 -o out.mkv --backend cpu")
    assert loud_span("out.mkv") == pytest.approx((0, 1), abs=0.06)


@pytest.mark.parametrize("output", ["out.webm", "out.mp4"])
def test_sound_that_changes_its_layout_and_rate(output):
    ffmpeg(f"{TONE} -t 1 -ac 2 first.aac")
    ffmpeg("-f lavfi -i sine=r=32000 -t 1 -ac 1 second.aac")
    ffmpeg("-f lavfi -i color=s=64x48:d=2 -c:v h264 picture.ts")
    ffmpeg("-i first.aac -c copy first.ts")
    ffmpeg("-i second.aac -c copy -output_ts_offset 1.03 second.ts")
    ffmpeg("-i picture.ts -i concat:first.ts|second.ts -c copy in.ts")
    run(f"in.ts -o {output} --backend cpu")
    sound = np.frombuffer(ffmpeg(f"-i {output} -ss 1.2 -t 0.5 -ac 1 -ar 8000 -f s16le -"), "<i2")
    assert np.abs(np.fft.rfft(sound, 8000)).argmax() == pytest.approx(440, abs=3)


def gif_delays(path):
    blocks = re.findall(rb"\x21\xf9\x04.(..).\x00", Path(path).read_bytes(), re.DOTALL)
    return [int.from_bytes(delay, "little") for delay in blocks]


@pytest.mark.parametrize("rate", [24, 60, 144])
def test_a_gif_keeps_its_pace_in_a_browser(rate):
    ffmpeg(f"-f lavfi -i testsrc2=s=32x32:r={rate}:d=0.5 in.mp4")
    assert ("leaves out" in run("in.mp4 -o out.gif --backend cpu").stderr) == (rate > 50)
    assert min(gif_delays("out.gif")) >= 2 and sum(gif_delays("out.gif")) == pytest.approx(
        50, abs=1
    )


@pytest.mark.parametrize("loop", [-1, 0, 3])
def test_a_gif_keeps_its_repeats_and_last_pause(loop):
    make_clip("in.gif", f"-loop {loop} -final_delay 150", "32x32", 0.2)
    run("in.gif -o out.gif --backend cpu")
    repeats = [
        re.findall(rb"NETSCAPE2.0\x03\x01..", Path(name).read_bytes(), re.DOTALL)
        for name in ["in.gif", "out.gif"]
    ]
    assert repeats[0] == repeats[1]
    assert gif_delays("out.gif") == [4, 4, 4, 4, 150]


def test_hits_keep_the_times_of_the_input():
    make_moving_clip()
    run("clip.mkv -t patch.png --start 0.5 --frames 1 --hits hits.jsonl --backend cpu")
    assert [(hit["time"], hit["x"]) for hit in read_lines("hits.jsonl")] == [(0.48, 34)]


def test_a_cut_keeps_the_subtitle_that_is_on_screen():
    Path("in.srt").write_text("1\n00:00:01,000 --> 00:00:09,000\nlong\n")
    make_clip("in.mkv", "-i in.srt -g 25 -c:s srt", "64x48", 10)
    run("in.mkv --start 6 --duration 2 -o out.mkv --backend cpu")
    assert b"00:00:00,000 --> 00:00:02,000\nlong" in ffmpeg("-i out.mkv -f srt -")
