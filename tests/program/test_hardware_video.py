"""--hwaccel and hardware encoders, on the stand-in that tests/stand_ins/hardware_video.h describes."""

from pathlib import Path

import pytest
from tools import (
    ONLY_POCL,
    ffmpeg,
    make_clip,
    preload,
    raw_frames,
    refused,
    run,
    save_image,
    texture,
)

OPEN_GOPS = "-g 8 -bf 3 -x264-params open-gop=1:scenecut=0:b-adapt=0"
FOLLOWING = "-t patch.png --min-score 0.97 --keep-score 0.5 --all-boxes --match-color"


def device(kind="cuda", failing="", first=1):
    return {
        **preload("hardware_video"),
        "OCL_ICD_VENDORS": ONLY_POCL,  # a real NVIDIA driver would take the stand-in for its CUDA
        "VIDEO_DEVICE": kind,
        "VIDEO_LOG": "log",
        "FAILING_CALL": failing,
        "FAILING_FROM": str(first),
    }


def like_software(arguments, *variants):
    """Each variant is more arguments, a device, and the phrases that its messages must have."""
    # Without --hwaccel, a device must not be touched.
    software = run(f"{arguments} --backend cpu", env=device(failing="avcodec_send_packet"))
    expected = software.stdout
    assert expected and "decode" not in software.stderr
    for more, env, *phrases in variants:
        result = run(f"{arguments} {more}", env=env)
        assert result.stdout == expected, more
        assert all(phrase in result.stderr for phrase in phrases), result.stderr
        assert result.stderr.count("warning") == len(phrases) - 1, result.stderr
    return expected


DIRECT = "--hwaccel cuda --backend gpu"
PLAIN = "--hwaccel auto --backend cpu"


def make_fading_clip(pixels="yuv420p", size="320x182"):
    """Noise keeps the patch from being found in some frames, where it has to be followed."""
    save_image("patch.png", texture(32, 24))
    graph = "overlay=10+2*round(t*25):40,noise=c0s=60:enable='gt(mod(n,8),3)'"
    encoding = f"-crf 12 -preset ultrafast -pix_fmt {pixels}"
    make_clip("clip.mkv", f'-i patch.png -filter_complex "{graph}" {encoding}', size)


def test_without_a_device_software_decodes():
    make_clip("clip.mkv", OPEN_GOPS)
    absent = "warning: clip.mkv is decoded in software: no cuda device can be opened"
    like_software("clip.mkv -o -", (PLAIN, device("none"), absent, "decoder: software"))


@pytest.mark.parametrize("pixels", ["yuv420p", "yuv420p10le"])
@pytest.mark.needs_pocl
def test_search_fetches_only_around_what_it_follows(pixels):
    make_fading_clip(pixels, "320x1082")  # scene cuts are told from a fixed number of rows
    hits = like_software(f"clip.mkv {FOLLOWING} --hits -", (DIRECT, device(), "cuda, direct"))
    assert b'"found"' in hits and b'"kept"' in hits
    fetched = sum(map(int, Path("log").read_text().split()))
    assert 0 < fetched < len(raw_frames("clip.mkv")) / 4
    like_software(
        "clip.mkv --box 0,0,20,20@0-0.5 -f fill -o -",
        (DIRECT, device(), "cuda, direct"),
        (PLAIN, device("vaapi"), "vaapi, downloaded"),
    )


@pytest.mark.needs_pocl
def test_turned_and_cut_video_is_fetched():
    make_clip("plain.mp4", f"{OPEN_GOPS} -pix_fmt yuvj420p")
    ffmpeg("-i plain.mp4 -c copy -metadata:s:v rotate=90 turned.mp4")
    like_software("turned.mp4 --start 0.5 --deinterlace -o -", (DIRECT, device(), "cuda, direct"))


@pytest.mark.needs_pocl
def test_sharing_and_opencl_may_fail():
    make_fading_clip()
    detour = ("go through host memory", "cuda, downloaded")
    like_software(
        f"clip.mkv {FOLLOWING} -f fill -o -",
        (DIRECT, device(failing="clCreateBufferWithProperties", first=3), *detour),
        (DIRECT, device(failing="acquiring", first=21), "continuing on the CPU", "cuda, direct"),
    )
    lost = device(failing="fetching", first=3)
    refused(f"clip.mkv {FOLLOWING} {DIRECT} --hits h.csv", 1, "CUDA", env=lost)


@pytest.mark.parametrize(
    "name, encoding, call",
    [
        ("untimed.h264", OPEN_GOPS, "av_hwframe_transfer_data"),
        ("refresh.mp4", "-g 8 -x264-params intra-refresh=1", "av_hwframe_transfer_data"),
        ("open.mkv", "-c:v libx265 -x265-params keyint=8:log-level=none", "avcodec_send_packet"),
    ],
)
def test_software_takes_over_with_no_frame_lost(name, encoding, call):
    make_clip(name, encoding, "64x64", 1.6)
    taken_over = (f"{name} is decoded in software from ", "decoder: software")
    like_software(f"{name} -o -", (PLAIN, device(failing=call, first=28), *taken_over))


def test_what_a_device_might_decode_otherwise_goes_to_software():
    outputs = "old.mpg -pix_fmt yuv444p full.mkv -pix_fmt gray gray.mp4 -pix_fmt gray gray.h264"
    outputs += " -s 96x64 small.h264 large.h264"
    ffmpeg(f"-f lavfi -i testsrc2=s=160x120:r=25:d=1 {outputs}")
    Path("both.h264").write_bytes(Path("large.h264").read_bytes() + Path("small.h264").read_bytes())
    for name, *phrases in [
        ("old.mpg", "it is mpeg1video"),
        ("full.mkv", "does not take h264 of this profile"),
        ("gray.mp4", "it is monochrome"),
        ("gray.h264", "it is monochrome"),
        ("both.h264", "from 1.00 s on: its size or format changes", "is fitted"),
    ]:
        like_software(f"{name} -o -", (PLAIN, device(), *phrases, "decoder: software"))


@pytest.mark.parametrize(
    "options, settings",
    [
        ("--codec h264_vaapi", "vaapi nv12 quality=18 qscale=0 bit_rate=0 CQP"),
        ("--codec h264_nvenc --crf 23", "yuv420p yuv420p quality=23 qscale=0 bit_rate=0"),
    ],
)
def test_hardware_encoders_get_their_frames_and_quality(options, settings):
    make_clip("clip.mkv", OPEN_GOPS)
    run(f"clip.mkv --backend cpu {options} -o out.ts", env=device("vaapi"))
    assert Path("log").read_text() == f"{settings}\n"
    assert raw_frames("out.ts") == raw_frames("clip.mkv")


def test_a_vaapi_encoder_names_what_it_lacks():
    make_clip("clip.mkv", OPEN_GOPS)
    arguments = "clip.mkv --backend cpu --codec h264_vaapi -o out.mp4"
    refused(arguments, 1, "needs a VA-API device", env=device("none"))
    refused(f"{arguments} --crf 0", 2, "does not take --crf 0", env=device("vaapi"))


@pytest.mark.parametrize(
    "pixels, given", [("yuv444p", "yuv420p"), ("yuv422p", "yuv420p"), ("yuv444p10le", "p010le")]
)
def test_nvenc_gets_hevc_in_a_format_that_every_card_has(pixels, given):
    make_clip("clip.mkv", f"-pix_fmt {pixels} -c:v ffv1", "64x48", 0.2)
    # The stand-in's own encoder does not take P010, and so fails after it has written the log.
    run("clip.mkv --backend cpu --codec hevc_nvenc -o out.ts", int(given == "p010le"), device())
    assert Path("log").read_text().split()[0] == given


def test_vaapi_looks_at_every_gpu():
    make_clip("clip.mkv", OPEN_GOPS)
    gpus = {
        **device("vaapi"),
        "VIDEO_NODES": "/dev/dri/renderD129,/dev/dri/renderD131",
        "ENCODING_NODE": "/dev/dri/renderD131",
    }
    result = run("clip.mkv --backend cpu --hwaccel vaapi --codec h264_vaapi -o out.ts", env=gpus)
    assert "vaapi, downloaded" in result.stderr
    assert raw_frames("out.ts") == raw_frames("clip.mkv")


def test_segments_have_a_decoder_each_and_give_way_to_one_if_it_fails():
    if b"driver 5." in run("devices", env=device()).stdout:
        pytest.skip("PoCL 5 gets no segments")
    save_image("patch.png", texture(32, 24))
    make_clip("clip.mkv", f"-i patch.png -filter_complex overlay=2*n:40 {OPEN_GOPS}", seconds=2)
    arguments = f"clip.mkv {FOLLOWING} --hits -"
    expected = run(f"{arguments} --backend cpu").stdout
    whole = run(f"{arguments} {DIRECT} --segments 3", env=device())
    assert whole.stdout == expected and "3 segments at once" in whole.stderr
    assert "cuda, direct" in whole.stderr
    failing = device(failing="avcodec_send_packet", first=30)
    broken = run(f"{arguments} {DIRECT} --segments 3", env=failing)
    assert broken.stdout == expected and "decoded in software" in broken.stderr
