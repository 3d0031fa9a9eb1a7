"""What an output carries beside the picture: --keep, --drop, --silence and --bleep."""

from pathlib import Path

import numpy as np
import pytest
from tools import ffmpeg, make_clip, probe, refused, run

RATE = 48000
HIDING = "--box 8,8,16,16 -f fill"
SECRETS = {
    "subtitles": [b"GPS 47.2692", b"CaptionText!"],
    "chapters": [b"At the Millers"],
    "tags": [b"Elm Street", b"Ann speaks", b"Bob's language"],
}
RECORDING = "lumafuse-0001.mkv"


def export(arguments, **more):
    return run(f"{arguments} --backend cpu -y", **more).stderr


def make_captioned_video():
    """The second frame of video.mp4 has closed captions, as ATSC A/53 puts them into H.264."""
    text = SECRETS["subtitles"][1]
    pairs = b"".join(b"\xfc" + text[i : i + 2] for i in range(0, len(text), 2))
    payload = b"\xb5\x00\x31GA94\x03" + bytes([0x40 | len(text) // 2, 0xFF]) + pairs + b"\xff"
    unit = b"\0\0\1\x06\x04" + bytes([len(payload)]) + payload + b"\x80"
    make_clip("plain.h264", "-bf 0 -threads 1", "64x48")
    data = Path("plain.h264").read_bytes()
    Path("captioned.h264").write_bytes(data.replace(b"\0\0\0\1\x41", unit + b"\0\0\0\1\x41", 1))
    ffmpeg("-i captioned.h264 -c copy video.mp4")


def make_telling_clip():
    make_captioned_video()
    Path("flight.srt").write_text("1\n00:00:00,000 --> 00:00:00,900\nGPS 47.2692\n")
    Path("tags.txt").write_text(
        ";FFMETADATA1\ncomment=Elm Street\n"
        "[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=10\ntitle=At the Millers\n"
    )
    ffmpeg(
        "-i video.mp4 -f lavfi -i sine=d=1 -i flight.srt -i tags.txt -map 0 -map 1 -map 1 -map 2 "
        "-map_metadata 3 -c:v copy -c:a aac -c:s srt -metadata:s:a:0 language=ger "
        """-metadata:s:a:0 "title=Ann speaks" -metadata:s:a:1 "language=Bob's language" in.mkv"""
    )


def secrets_in(path):
    # Closed captions have a marker before every two characters.
    data = Path(path).read_bytes().replace(b"\xfc", b"")
    return {secret for secrets in SECRETS.values() for secret in secrets if secret in data}


def secrets_of(parts):
    return {secret for part in parts.split(",") if part for secret in SECRETS[part]}


def stream_kinds(path):
    return [stream["codec_type"] for stream in probe(path)["streams"]]


@pytest.mark.parametrize("output", ["out.mkv", "out.mp4", "out.ts", "out.webm"])
def test_a_run_that_hides_copies_no_text(output):
    make_telling_clip()
    assert "--keep subtitles,chapters,tags" in export(f"in.mkv {HIDING} -o {output}")
    assert not secrets_in(output)
    assert stream_kinds(output) == ["video", "audio", "audio"]
    assert probe(output)["streams"][1]["tags"]["language"] == "ger"


@pytest.mark.parametrize(
    "arguments, copied, named",
    [
        ("--box 8,8,16,16", "subtitles,chapters,tags", ""),
        ("--box 8,8,16,16 -f blur=on=rest", "", "subtitles,chapters,tags"),
        (f"{HIDING} --keep subtitles --keep tags,chapters", "subtitles,chapters,tags", ""),
        (f"{HIDING} --keep chapters --drop tags", "chapters", "subtitles"),
        ("--drop subtitles,chapters", "tags", ""),
        ("--bleep 0.2-0.4", "chapters,tags", "subtitles"),
    ],
)
def test_what_is_kept_and_dropped(arguments, copied, named):
    make_telling_clip()
    messages = export(f"in.mkv {arguments} -o out.mkv")
    assert secrets_in("out.mkv") == secrets_of(copied)
    assert f"--keep {named} copies" in messages if named else "left out" not in messages


def test_attachments_and_data_tracks_are_named_and_never_copied():
    make_telling_clip()
    Path("log.txt").write_text("GPS 47.2692")
    ffmpeg("-i in.mkv -map 0:v -c copy -attach log.txt -metadata:s:t mimetype=text/plain font.mkv")
    ffmpeg("-i video.mp4 -f data -i log.txt -map 0 -map 1 -c copy data.ts")
    for name, phrase in [("font.mkv", "attachment stream 1"), ("data.ts", "data stream 1")]:
        assert phrase in export(f"{name} {HIDING} --keep subtitles,tags -o out.mkv")
        assert b"GPS" not in Path("out.mkv").read_bytes()


def test_nothing_is_named_that_the_input_lacks():
    make_clip("in.mp4", "-f lavfi -i sine=d=1", "64x48")
    assert export(f"in.mp4 {HIDING} --drop sound -o out.mp4").count("\n") == 1
    assert stream_kinds("out.mp4") == ["video"]


def test_the_tags_inside_vorbis_are_erased():
    make_clip("plain.mkv", "-f lavfi -i sine=d=1 -c:a libvorbis", "64x48")
    data = Path("plain.mkv").read_bytes()
    assert b"encoder=Lav" in data
    Path("in.mkv").write_bytes(data.replace(b"encoder=Lav", b"Elm Street="))
    export(f"in.mkv {HIDING} -o out.mkv")
    assert not secrets_in("out.mkv")
    assert np.array_equal(sound_of("out.mkv"), sound_of("in.mkv"))


def test_chapters_keep_their_ends_in_mp4():
    chapter = "[CHAPTER]\nTIMEBASE=1/10\nSTART={}\nEND={}\ntitle={}\n"
    Path("tags.txt").write_text(
        ";FFMETADATA1\n" + chapter.format(2, 4, "One") + chapter.format(7, 10, "Two")
    )
    make_clip("in.mkv", "-i tags.txt -map_chapters 1", "64x48")
    export("in.mkv -o out.mp4")
    assert [
        (float(c["start_time"]), float(c["end_time"]), c["tags"]["title"])
        for c in probe("out.mp4", "-show_chapters")["chapters"]
    ] == [(0, 0.2, "-"), (0.2, 0.4, "One"), (0.4, 0.7, "-"), (0.7, 1, "Two")]


def sound_of(path, track=0):
    """The mean of its channels, placed by its timestamps from the first picture on."""
    streams = probe(path)["streams"]
    channels = [s["channels"] for s in streams if s["codec_type"] == "audio"][track]
    placed = "aresample=async=1:min_hard_comp=0.002:first_pts=0"
    data = ffmpeg(f"-copyts -i {path} -map 0:a:{track} -af {placed} -ar {RATE} -f f32le -")
    sound = np.frombuffer(data, "<f4").reshape(-1, channels).mean(axis=1)
    return sound[round(float(streams[0]["start_time"]) * RATE) :]


def level(sound, start, end, hertz):
    """The amplitude of that pitch."""
    part = sound[round(start * RATE) : round(end * RATE)]
    return 2 * abs(np.mean(part * np.exp(2j * np.pi * hertz * np.arange(len(part)) / RATE)))


def check_edits(sound, silence, bleep):
    """Of a tone of 400 Hz, in steps of 5 ms."""
    whole = level(sound, silence[0] - 0.1, silence[0] - 0.05, 400)
    assert whole > 0.2
    for start, end in silence, bleep:
        for time in start - 0.025, end + 0.02:
            assert level(sound, time, time + 0.005, 400) == pytest.approx(whole, rel=0.15)
        # FFmpeg 5 stores a whole Opus track 6.5 ms early.
        for time in np.arange(start, end - 0.009, 0.005):
            assert level(sound, time, time + 0.005, 400) < whole / 15
    assert np.abs(sound[round(silence[0] * RATE) : round((silence[1] - 0.005) * RATE)]).max() < 0.02
    assert level(sound, *bleep, 1000) == pytest.approx(0.25, abs=0.03)


def tone(rate=RATE, layout="stereo"):
    return f"-f lavfi -i aevalsrc=sin(2*PI*400*t)/3:s={rate}:c={layout}:d=2"


@pytest.mark.parametrize(
    "output, codecs",
    [
        ("out.mkv", ["aac", "flac", "pcm_s16le", "aac"]),
        ("out.mp4", ["aac"] * 4),
        ("out.webm", ["opus"] * 4),
    ],
)
def test_every_track_is_edited_at_the_times_of_the_input(output, codecs):
    inputs = f"{tone(44100)} {tone(96000, 'quad')} -itsoffset 0.4 {tone(8000, 'mono')} {tone()}"
    encoding = "-c:a:0 libvorbis -c:a:1 flac -c:a:2 pcm_s16le -c:a:3 mp2"
    gap = "-filter:a:3 asetpts='PTS+gt(T\\,0.4)*0.07/TB'"
    make_clip("in.mkv", f"{inputs} -map 0 -map 1 -map 2 -map 3 -map 4 {encoding} {gap}", "64x48", 2)
    export(f"in.mkv --start 0.3 --silence 0.81-1.1 --bleep 1.4-0:01.7 -o {output}")
    assert [s["codec_name"] for s in probe(output)["streams"][1:]] == codecs
    for track in range(4):
        check_edits(sound_of(output, track), (0.51, 0.8), (1.1, 1.4))


def test_lossless_sound_changes_only_around_an_edit():
    make_clip("in.mkv", f"{tone(96000, '5.0')} -c:a flac -sample_fmt s32", "64x48", 2)
    export("in.mkv --silence -0.5 --silence 1.5- -o out.mkv")
    before, after = (
        np.frombuffer(ffmpeg(f"-i {name} -f s32le -"), "<i4").reshape(-1, 5)
        for name in ["in.mkv", "out.mkv"]
    )
    assert np.array_equal(before[49920:142080], after[49920:142080])
    assert len(after) == len(before) and not after[:48000].any() and not after[144000:].any()
    # A cut without a fade would be a larger step than any in the tone.
    steps = [np.abs(np.diff(sound[:, 0].astype(float))).max() for sound in (before, after)]
    assert steps[1] < 1.1 * steps[0]


def test_sound_that_cannot_be_edited_is_left_out():
    make_clip("plain.mkv", f"{tone()} -c:a ac3", "64x48")
    Path("in.mkv").write_bytes(Path("plain.mkv").read_bytes().replace(b"A_AC3", b"A_XYZ"))
    assert "not carried over: audio stream 1" in export("in.mkv --silence 0.2-0.4 -o out.mkv")
    assert stream_kinds("out.mkv") == ["video"]


def test_a_recording_is_edited_and_has_no_captions(open_studio):
    make_captioned_video()
    ffmpeg(f"-i video.mp4 {tone()} -c:v copy -c:a flac -t 1 in.mkv")
    studio = open_studio("in.mkv --backend cpu --silence 0.2-0.4 --bleep 0.6-0.8")
    for command in ["pause on", "seek 0", "record on", "step", "pause off"]:
        studio.send(command)
    studio.plays(25)
    assert "--silence 0.200000-0.400000 --bleep 0.6" in studio.send("export-command")["command"]
    assert "--keep subtitles" in studio.quit()
    assert not secrets_in(RECORDING)
    check_edits(sound_of(RECORDING), (0.2, 0.4), (0.6, 0.8))


def test_a_recording_can_drop_its_sound(open_studio):
    make_clip("in.mkv", tone(), "64x48")
    studio = open_studio("in.mkv --backend cpu --drop sound")
    studio.send("record on")
    studio.plays()
    assert "without sound" in studio.quit()
    assert stream_kinds(RECORDING) == ["video"]


def test_a_microphone_is_edited(camera):
    """The stand-in beeps for 50 ms every half second."""
    Path("microphone-speed").write_text("1")
    arguments = "/dev/video77 --size 320x240 --microphone alsa:null --start 0.2 --duration 1"
    export(f"{arguments} --silence 0.9-1.1 -o out.mp4", env=camera)
    sound = sound_of("out.mp4")
    assert level(sound, 0.3, 0.35, 1000) > 0.1 and np.abs(sound[RATE // 2 :]).max() < 0.01


def test_mistakes_are_named():
    make_clip("in.mkv", tone(), "64x48")
    for option in ["--silence 2-1", "--bleep 3", "--keep sound", "--drop tags,", "--drop all"]:
        refused(f"in.mkv {option} -o out.mkv", 2, f"{option.split()[0]} takes")
    refused("in.mkv --keep tags --drop sound,tags -o out.mkv", 2, "both name tags")
    assert "lies outside" in export("in.mkv --start 0.5 --silence 0.1-0.3 -o out.mkv")
    assert "--bleep has no effect" in export("in.mkv --bleep 0-1 -o out.y4m")
