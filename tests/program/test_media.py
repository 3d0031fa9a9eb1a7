"""Ordinary files come out right. The expected values come from ffmpeg and ffprobe."""

import struct
from pathlib import Path

import numpy as np
import pytest
from tools import (
    decode,
    ffmpeg,
    frame_times,
    make_clip,
    make_moving_clip,
    probe,
    raw_frames,
    read_lines,
    refused,
    run,
    save_image,
    texture,
    video_stream,
)

TONE = "-f lavfi -i sine=d=2"


def streams_of(path):
    return [(s["codec_type"], s["codec_name"]) for s in probe(path)["streams"]]


def beep_time(path):
    samples = np.frombuffer(
        ffmpeg(
            f"-copyts -i {path} -af aresample=8000:async=1:min_hard_comp=0.001:first_pts=0 -ac 1 -f s16le -"
        ),
        "<i2",
    )
    return np.argmax(np.abs(samples.astype(int)) > 8000) / 8000


@pytest.mark.parametrize("output", ["out.mp4", "out.mov", "out.mkv", "out.webm"])
def test_every_frame_keeps_its_time(output):
    make_clip(
        "in.mkv",
        "-vf settb=1/1000,setpts=N*40+N*N*3 -fps_mode passthrough -enc_time_base 1/1000 -bf 3",
    )
    run(f"in.mkv -f gray -o {output}")
    assert np.abs(frame_times(output) - frame_times("in.mkv")).max() < 0.0011


@pytest.mark.parametrize(
    "name, more",
    [
        ("late.ts", "-output_ts_offset 100"),
        ("raw.h264", ""),
        ("in.avi", "-c:v mpeg4 -bf 0"),
        ("live.webm", "-live 1"),
    ],
)
def test_odd_timestamps(name, more):
    make_clip(name, more)
    run(f"{name} -o out.mp4")
    assert np.abs(frame_times("out.mp4") - np.arange(25) / 25).max() < 0.0011


@pytest.mark.parametrize("name", ["in.mp4", "in.ts", "in.h264"])
def test_a_part_is_exact_to_the_frame(name):
    make_clip(name, "-g 10", seconds=3)
    run(f"{name} --start 1.32 --duration 0.6 -o out.mkv --codec ffv1")
    assert np.array_equal(decode("out.mkv"), decode(name)[33:48])
    assert frame_times("out.mkv")[0] == 0


@pytest.mark.parametrize(
    "sound, output, expected",
    [
        ("aac", "mp4", "aac"),
        ("aac", "mkv", "aac"),
        ("aac", "webm", "opus"),
        ("libopus", "mp4", "aac"),
        ("pcm_s16le", "mp4", "aac"),
        ("flac", "mkv", "flac"),
    ],
)
def test_sound_is_carried_in_step(sound, output, expected):
    beep = "-f lavfi -i aevalsrc=floor(t)*sin(3000*t):d=2:s=48000"
    make_clip("in.mkv", f"{beep} -map 1 -map 0 -c:a {sound}", seconds=2)
    lead = beep_time("in.mkv") - frame_times("in.mkv")[25]
    run(f"in.mkv -o all.{output}")
    assert ("audio", expected) in streams_of(f"all.{output}")
    assert beep_time(f"all.{output}") - frame_times(f"all.{output}")[25] == pytest.approx(
        lead, abs=0.01
    )
    run(f"in.mkv --start 0.6 --frames 20 -o part.{output}")
    assert float(probe(f"part.{output}")["format"]["duration"]) == pytest.approx(0.8, abs=0.07)
    assert beep_time(f"part.{output}") == pytest.approx(beep_time("in.mkv") - 0.6, abs=0.03)


def test_tracks_chapters_and_tags():
    Path("words.srt").write_text("1\n00:00:00,200 --> 00:00:00,900\nHello there\n")
    Path("tags.txt").write_text(
        ";FFMETADATA1\ntitle=Trip\nlocation=+48.1+011.5/\n[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=9\ntitle=One\n"
    )
    save_image("cover.png", texture(400, 400))
    more = "-i words.srt -i tags.txt -map 1 -map 0 -map 1 -map 2 -map_metadata 3 -attach cover.png -metadata:s:t mimetype=image/png"
    make_clip("in.mkv", f"{TONE} {more} -c:a aac -c:s srt")
    for output, subtitles in [
        ("out.mp4", "mov_text"),
        ("out.mkv", "subrip"),
        ("out.webm", "webvtt"),
    ]:
        assert "not carried over: cover art" in run(f"in.mkv -o {output}").stderr
        found = probe(output, "-show_chapters")
        assert [s["codec_type"] for s in found["streams"]][:4] == [
            "video",
            "audio",
            "audio",
            "subtitle",
        ]
        assert (found["streams"][0]["width"], found["streams"][3]["codec_name"]) == (160, subtitles)
        assert [c["tags"]["title"] for c in found["chapters"]] == ["One"]
        assert found["format"]["tags"]["title"] == "Trip"
        assert "48.1" not in str(found["format"]["tags"])
        assert b"Hello there" in ffmpeg(f"-i {output} -map 0:s -f srt -")
    run("in.mkv --stream 4 -o art.png")
    assert video_stream("art.png")["width"] == 400


@pytest.mark.parametrize(
    "matrix, levels", [("bt709", "tv"), ("smpte170m", "tv"), ("bt2020nc", "tv"), ("bt709", "pc")]
)
def test_colours_and_their_tags(matrix, levels):
    picture = np.dstack([np.tile(np.arange(256), (64, 1))] * 3)
    picture[32:, :64] = texture(64, 32)[:, :, None]
    save_image("picture.png", picture)
    save_image("patch.png", picture[32:, :64])
    tags = f"-colorspace {matrix} -color_range {levels} -color_primaries bt709 -color_trc bt709"
    ffmpeg(
        f"-i picture.png -vf scale=out_range={levels},format=yuv420p,setparams=color_primaries=bt709:color_trc=bt709 {tags} -c:v ffv1 in.mkv"
    )
    run("in.mkv -t patch.png -f threshold,highlight=red:8 -o out.mp4 --crf 1")
    keys = ["color_space", "color_range", "color_primaries", "color_transfer"]
    assert [video_stream("out.mp4")[key] for key in keys] == [matrix, levels, "bt709", "bt709"]
    result = decode("out.mp4")[0]
    assert np.abs(result[35, 30] - (255, 0, 0)).max() <= 4
    assert np.argmax(result[8, :, 1] > 128) == 128


@pytest.mark.parametrize(
    "pixel_format",
    [
        "yuv422p",
        "yuv444p",
        "yuv420p10le",
        "gray",
        "gray16le",
        "nv12",
        "yuyv422",
        "yuv411p",
        "rgb24",
        "bgra",
        "pal8",
        "yuva420p",
    ],
)
def test_pixel_formats(pixel_format):
    make_clip("in.nut", f"-pix_fmt {pixel_format} -c:v rawvideo", seconds=0.2)
    run("in.nut -f gray -o out.mkv --codec ffv1")
    assert np.abs(decode("out.mkv", "gray") - decode("in.nut", "gray")).max() <= 2
    run("in.nut -o out.mp4")
    assert np.abs(decode("out.mp4") - decode("in.nut")).mean() < 8


def test_hdr_stays_hdr_or_is_tone_mapped():
    tags = "-colorspace bt2020nc -color_primaries bt2020 -color_trc arib-std-b67 -color_range tv"
    # 75% is reference white, which the curve puts at three quarters of the display's light.
    ffmpeg(
        f"-f lavfi -i color=s=64x64:d=0.08,format=yuv420p10,geq=721:512:512,setparams=color_primaries=bt2020:color_trc=arib-std-b67 {tags} -c:v ffv1 in.mkv"
    )
    run("in.mkv -o out.mp4")
    written = video_stream("out.mp4")
    assert (written["pix_fmt"], written["color_transfer"]) == ("yuv420p10le", "arib-std-b67")
    run("in.mkv --frames 1 -o out.png")
    assert np.abs(decode("out.png") - 255 * 0.75 ** (1 / 2.2)).max() < 2


def test_a_still_keeps_its_untouched_pixels_and_alpha():
    picture = np.dstack([texture(70, 50, seed, 1) for seed in range(4)])
    save_image("in.png", picture)
    save_image("patch.png", picture[10:30, 20:40, :3])
    run("in.png -t patch.png -f highlight=width=1 -o out.png")
    changed = (decode("out.png", "rgba")[0] != picture).any(axis=2)
    assert changed.sum() == 76 == changed[10:30, 20:40].sum()
    run("in.png -f gray -o gray.png")
    gray = decode("gray.png", "rgba")[0]
    assert np.array_equal(gray[..., 3], picture[..., 3])
    assert np.array_equal(gray[..., 0], gray[..., 2])
    ffmpeg("-i in.png -vf scale=90:60 -pix_fmt rgb48be deep.png")
    run("deep.png -o copy.png")
    assert np.array_equal(decode("copy.png", "rgb48be"), decode("deep.png", "rgb48be"))


@pytest.mark.parametrize(
    "turn, filters",
    [
        ((0, 1, -1, 0), "transpose=clock"),
        ((-1, 0, 0, -1), "hflip,vflip"),
        ((0, -1, 1, 0), "transpose=cclock"),
        ((-1, 0, 0, 1), "hflip"),
        ((1, 0, 0, -1), "vflip"),
        ((0, 1, 1, 0), "transpose=cclock_flip"),
    ],
)
def test_turned_video_comes_out_upright(turn, filters):
    make_clip("plain.mp4", seconds=0.2)
    data = bytearray(Path("plain.mp4").read_bytes())
    a, b, c, d = (value << 16 for value in turn)
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, a, b, 0, c, d)
    Path("turned.mp4").write_bytes(data)
    run("turned.mp4 -o out.mp4 --crf 0")
    assert np.array_equal(decode("out.mp4", "gray"), decode("plain.mp4", "gray", filters))
    assert "side_data_list" not in video_stream("out.mp4")


def test_exif_orientation():
    save_image("plain.jpg", texture(64, 48))
    exif = b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"
    jpeg = Path("plain.jpg").read_bytes()
    Path("turned.jpg").write_bytes(
        jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:]
    )
    run("turned.jpg -o out.png")
    assert np.abs(decode("out.png") - decode("plain.jpg", filters="transpose=clock")).max() <= 1
    assert b'"w":48,"h":64' in run("out.png -t turned.jpg --hits -").stdout


def test_odd_sizes_are_padded():
    save_image("in.png", texture(533, 301))
    assert "padded from 533x301 to 534x302" in run("in.png -o out.mp4").stderr
    assert np.abs(decode("out.mp4")[:, :301, :533] - decode("in.png")).mean() < 6


def test_size_and_format_may_change_midway():
    ffmpeg("-f lavfi -i color=white:s=160x120:d=0.2 -pix_fmt yuvj422p a.mjpeg")
    ffmpeg("-f lavfi -i color=white:s=80x120:d=0.2 -pix_fmt yuvj420p b.mjpeg")
    Path("in.mjpeg").write_bytes(Path("a.mjpeg").read_bytes() + Path("b.mjpeg").read_bytes())
    run("in.mjpeg -f gray -o out.mkv --codec ffv1")
    frames = decode("out.mkv", "gray")
    assert frames.shape == (10, 120, 160, 1)
    assert list(np.flatnonzero(frames[9, 60] > 128)) == list(range(40, 120))


def test_aspect_and_fields():
    make_clip("in.mp4", "-vf setsar=2,setfield=tff -flags +ildct+ilme")
    run("in.mp4 -o kept.mp4")
    assert (
        video_stream("kept.mp4")["sample_aspect_ratio"],
        video_stream("kept.mp4")["field_order"],
    ) == ("2:1", "tt")
    refused("in.mp4 --output-size x60 -o mixed.mp4", 2, "add --deinterlace")
    run("in.mp4 --deinterlace --output-size x60 -o whole.mp4")
    assert video_stream("whole.mp4")["field_order"] == "progressive"
    assert np.allclose(frame_times("whole.mp4"), frame_times("in.mp4"))


def test_pipes_sequences_and_gifs():
    make_clip("in.mkv", seconds=0.2)
    Path("out.y4m").write_bytes(run("- -o -", input=Path("in.mkv").read_bytes()).stdout)
    assert raw_frames("out.y4m") == raw_frames("in.mkv")
    for output, tolerance in [("%04d.png", 1), ("%04d.jpg", 6), ("out.gif", 6)]:
        run(f"in.mkv -o {output}")
        assert np.abs(decode(output) - decode("in.mkv")).mean() < tolerance
    run("%04d.png -o sequence.mp4")
    run("out.gif -o animation.mp4")
    assert len(frame_times("sequence.mp4")) == len(frame_times("animation.mp4")) == 5


@pytest.mark.parametrize("name", ["in.ts", "in.mkv"])
@pytest.mark.parametrize("damage", ["cut", "scrambled"])
def test_damage_gives_one_warning_and_the_rest(name, damage):
    make_clip(name, "-g 10", seconds=4)
    data = Path(name).read_bytes()
    middle = len(data) // 2
    Path(name).write_bytes(
        data[:middle] + (b"" if damage == "cut" else b"\x55" * 900 + data[middle + 900 :])
    )
    messages = run(f"{name} -o out.mp4").stderr.splitlines()
    assert len(messages) <= 2
    assert len(frame_times("out.mp4")) == len(frame_times(name))
    assert damage != "cut" or name == "in.ts" or "damaged" in messages[0]


def test_a_stream_that_begins_without_a_keyframe():
    make_clip("whole.ts", "-g 25", seconds=3)
    Path("in.ts").write_bytes(Path("whole.ts").read_bytes()[188 * 40 :])
    assert run("in.ts -o out.mp4").stderr.count("warning") == 1
    assert len(frame_times("out.mp4")) == len(frame_times("in.ts")) == 50


def test_a_part_that_ends_before_the_first_frame_says_when_that_is():
    make_clip("whole.ts", "-g 25", seconds=3)
    Path("in.ts").write_bytes(Path("whole.ts").read_bytes()[188 * 40 :])
    refused("in.ts --duration 0.1 -o out.mp4", 1, "from 0 to 0.1 s", "the first is at 0.")
    refused("in.ts --start 0.1 --duration 0.1 -o out.mp4", 1, "0.1 to 0.2 s", "the next is at")


@pytest.mark.parametrize(
    "wish, size, aspect",
    [
        ("80x60", (80, 60), "1:1"),
        ("100x", (100, 76), "1:1"),
        ("-1x240", (320, 240), "1:1"),
        ("80x80", (80, 80), "4:3"),
    ],
)
def test_output_size_scales_after_the_chain(wish, size, aspect):
    make_moving_clip(seconds=0.2)
    export = "clip.mkv -t patch.png -f threshold,highlight --codec ffv1"
    run(f"{export} -o whole.mkv --hits whole.jsonl")
    run(f"{export} -o scaled.mkv --hits scaled.jsonl --output-size={wish}")
    assert video_stream("scaled.mkv")["sample_aspect_ratio"] == aspect
    expected = decode("whole.mkv", "gray", f"scale={size[0]}:{size[1]},format=yuv420p")
    assert np.abs(decode("scaled.mkv", "gray") - expected).max() <= 3
    assert read_lines("scaled.jsonl") == read_lines("whole.jsonl")


def test_a_scaled_picture_keeps_its_alpha():
    save_image("in.png", np.full((40, 60, 4), (200, 100, 50, 77)))
    run("in.png --output-size 31x -o out.png")
    scaled = decode("out.png", "rgba")[0]
    assert scaled.shape == (20, 31, 4) and np.abs(scaled - (200, 100, 50, 77)).max() <= 1
    for wish in ["0x10", "x", "20000x10", "wide", "x16000"]:
        refused(f"in.png --output-size {wish} -o bad.png", 2, "--output-size")
