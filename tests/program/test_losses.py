"""What an input lacks, or an output cannot keep, is said."""

import contextlib
import re
import socket
import struct
import threading
from pathlib import Path

import numpy as np
import pytest
from tools import (
    decode,
    ffmpeg,
    frame_times,
    make_clip,
    png_chunk,
    probe,
    refused,
    run,
    save_image,
    texture,
)

INTRA = "-c:v h264 -g 1 -preset ultrafast"
CONTAINERS = {
    "mp4": f"{INTRA} -movflags faststart",
    "frag.mp4": f"{INTRA} -movflags frag_keyframe+empty_moov",
    "mkv": f"{INTRA} -cluster_time_limit 200",
    "live.mkv": f"{INTRA} -cluster_time_limit 200 -live 1",
    "ts": INTRA,
    "flv": INTRA,
    "h264": INTRA,
    "avi": "-c:v mjpeg -q:v 3",
    "nut": INTRA,
    "ogv": "-g 1 -q:v 5 -page_duration 40000",
    "wmv": "-g 1 -q:v 3",
    "y4m": "",
    "gif": "",
}


def time_of_damage(path):
    messages = run(f"{path} --headless --backend cpu").stderr
    found = re.search(r"damaged or cut short at ([\d.]+) s", messages)
    return found and float(found[1])


@pytest.mark.parametrize("kind", CONTAINERS)
def test_truncation_is_reported_with_its_time(kind):
    make_clip(f"in.{kind}", CONTAINERS[kind], seconds=2)
    assert time_of_damage(f"in.{kind}") is None
    data = Path(f"in.{kind}").read_bytes()
    for share in [0.5, 0.93]:
        Path(f"cut.{kind}").write_bytes(data[: int(len(data) * share) - 77])
        assert time_of_damage(f"cut.{kind}") == pytest.approx(2 * share, abs=0.25)


@pytest.mark.parametrize("kind", ["mp4", "mkv", "ts", "flv", "avi"])
def test_a_hole_is_reported_with_its_time(kind):
    make_clip(f"in.{kind}", CONTAINERS[kind], seconds=2)
    data = bytearray(Path(f"in.{kind}").read_bytes())
    middle, size = len(data) // 2, len(data) // 10
    data[middle : middle + size] = bytes(size)
    Path(f"in.{kind}").write_bytes(data)
    assert time_of_damage(f"in.{kind}") == pytest.approx(1, abs=0.3)


@contextlib.contextmanager
def serving(data, announced):
    """The address at which one request gets that."""
    with socket.create_server(("127.0.0.1", 0)) as server:

        def serve():
            with server.accept()[0] as connection:
                connection.recv(4096)
                connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % announced)
                connection.sendall(data)

        threading.Thread(target=serve, daemon=True).start()
        yield f"http://127.0.0.1:{server.getsockname()[1]}/in"


@pytest.mark.parametrize("kind", ["mp4", "mkv", "ts"])
def test_a_cut_connection_leaves_the_old_output(kind):
    make_clip(f"in.{kind}", CONTAINERS[kind], seconds=8)
    data = Path(f"in.{kind}").read_bytes()
    Path("out.mp4").write_text("old")
    with serving(data[: len(data) // 2], len(data)) as address:
        refused(f"{address} -y -o out.mp4 --backend cpu", 1, "broke off at")
    assert Path("out.mp4").read_text() == "old"


def test_a_truncated_file_on_a_server_is_no_cut_connection():
    make_clip("in.mkv", CONTAINERS["mkv"], seconds=8)
    data = Path("in.mkv").read_bytes()
    with serving(data[: len(data) // 2], len(data) // 2) as address:
        assert time_of_damage(address) == pytest.approx(4, abs=0.5)


@pytest.mark.parametrize("present", [[1001, 1002, 1003], [0, 1, 7, 8, 500]])
def test_a_sequence_may_start_anywhere_and_have_gaps(present):
    for index, number in enumerate(present):
        save_image(f"it's {number:04}.png", np.full((16, 16), 40 * index))
    messages = run(["it's %04d.png", "-o", "out.mkv", "--codec", "ffv1"]).stderr
    assert list(decode("out.mkv", "gray")[:, 0, 0, 0]) == [40 * i for i in range(len(present))]
    assert np.allclose(np.diff(frame_times("out.mkv")), 0.04)
    assert ("warning" in messages) == (7 in present)


HDR10 = (
    "-vf setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc -c:v libx265 "
    "-preset ultrafast -pix_fmt yuv420p10le -x265-params "
    "'log-level=none:max-cll=1100,180:master-display="
    "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(40000000,50)'"
)


def side_data(path):
    found = probe(path, "-show_frames", "-read_intervals", "%+#1")
    parts = [*found["streams"][0].get("side_data_list", [])]
    parts += found["frames"][0].get("side_data_list", [])
    return {key: value for part in parts for key, value in part.items()}


def test_hdr_mastering_data_survives_or_is_named():
    make_clip("in.mp4", HDR10, "64x64", 0.1)
    for output in ["out.mp4", "out.mkv"]:
        assert "warning" not in run(f"in.mp4 -o {output} --backend cpu").stderr
        assert side_data(output)["max_content"] == 1100
        assert side_data(output)["max_luminance"] in ["40000000/10000", "4000/1"]
    assert "HDR mastering display" in run("in.mp4 -o out.y4m --backend cpu").stderr


@pytest.mark.parametrize(
    "rate, timecode, start, moved",
    [("25", "03:00:05:06", 2, "03:00:07:06"), ("30000/1001", "00:00:59;00", 2.002, "00:01:01;02")],
)
def test_the_timecode_moves_with_the_start(rate, timecode, start, moved):
    ffmpeg(f"-f lavfi -i color=s=64x48:r={rate}:d=3 -timecode {timecode} in.mov")
    run(f"in.mov --start {start} -o out.mov --backend cpu")
    assert probe("out.mov")["streams"][0]["tags"]["timecode"] == moved
    assert "timecode" in run("in.mov -o out.ts --backend cpu").stderr


def test_a_stereoscopic_layout_survives_or_is_named():
    make_clip("in.mkv", "-metadata:s:v stereo_mode=left_right", seconds=0.1)
    for output in ["out.mp4", "out.mkv"]:
        run(f"in.mkv -o {output} --backend cpu")
    assert side_data("out.mkv")["type"] == "side by side"
    # The box itself, since ffprobe 7.1 reports this layout as unspecified.
    assert b"st3d\0\0\0\0\x02" in Path("out.mp4").read_bytes()
    assert "stereoscopic" in run("in.mkv -o out.ts --backend cpu").stderr


def riff_chunk(name, data):
    return name + struct.pack("<I", len(data)) + data + bytes(len(data) % 2)


def with_orientation(kind, picture, orientation):
    """An image file whose EXIF has that orientation."""
    height, width = picture.shape[:2]
    entry = struct.Struct("<HHII")
    exif = b"II*\0\x08\0\0\0\x01\0" + entry.pack(0x112, 3, 1, orientation) + bytes(4)
    save_image("plain.png", picture)
    if kind == "png":
        data = Path("plain.png").read_bytes()
        return data[:33] + png_chunk(b"eXIf", exif) + data[33:]
    if kind == "webp":
        image = ffmpeg("-i plain.png -c:v libwebp -lossless 1 -f image2pipe -")[12:]
        header = b"\x08\0\0\0" + (width - 1 | height - 1 << 24).to_bytes(6, "little")
        chunks = riff_chunk(b"VP8X", header) + image + riff_chunk(b"EXIF", exif)
        return riff_chunk(b"RIFF", b"WEBP" + chunks)
    tags = {256: width, 257: height, 258: 8, 259: 1, 262: 1, 273: 8, 274: orientation, 278: height}
    tags[279] = picture.size
    directory = b"".join(entry.pack(tag, 3, 1, value) for tag, value in tags.items())
    start = b"II*\0" + struct.pack("<I", 8 + picture.size) + picture.astype("u1").tobytes()
    return start + struct.pack("<H", len(tags)) + directory + bytes(4)


@pytest.mark.parametrize("kind", ["png", "webp", "tiff"])
def test_exif_orientation_applies_in_every_format(kind):
    stored = texture(24, 16)
    turns = [np.fliplr(stored), np.rot90(stored, 2), np.flipud(stored), stored.T]
    turns += [np.rot90(stored, -1), np.rot90(stored, 2).T, np.rot90(stored)]
    for orientation, upright in enumerate(turns, 2):
        Path(f"in.{kind}").write_bytes(with_orientation(kind, stored, orientation))
        run(f"in.{kind} -y -o out.png --backend cpu")
        assert np.abs(decode("out.png", "gray")[0, :, :, 0] - upright).max() <= 1, orientation


def test_pictures_that_cannot_be_read_name_the_cause():
    save_image("small.png", texture(8, 8))
    data = Path("small.png").read_bytes()
    Path("huge.png").write_bytes(data[:16] + struct.pack(">II", 30000, 20000) + data[24:])
    refused("huge.png -o out.png", 1, "30000x20000", "16384")
    refused("small.png -t huge.png -o out.png", 1, "huge.png", "30000x20000")
    make_clip("moving.webp", "-c:v libwebp_anim", seconds=0.2)
    refused("moving.webp -o out.mp4", 1, "animated WebP")


@pytest.mark.parametrize("codec, output", [("prores", "out.mkv"), ("ffv1", "out.mov")])
def test_a_codec_that_the_container_does_take(codec, output):
    make_clip("in.mkv", seconds=0.1)
    run(f"in.mkv --codec {codec} -o {output} --backend cpu")
    assert probe(output)["streams"][0]["codec_name"] == codec
    refused(f"in.mkv --codec {codec} -o out.webm", 2, "it takes vp9")
