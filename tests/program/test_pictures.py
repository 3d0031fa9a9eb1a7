"""Photos and scans come out whole, upright and with their alpha, or are refused by their cause."""

import re
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from tools import (
    PROGRAM,
    decode,
    ffmpeg,
    hits,
    make_clip,
    png_chunk,
    refused,
    run,
    save_image,
    texture,
    video_stream,
)

COLOURS = np.dstack([texture(96, 64, seed, 16) for seed in range(3)])
WITH_ALPHA = np.dstack([COLOURS, texture(96, 64, 3, 16)])


def save_avif(path, pixels, more=""):
    save_image("stored.png", pixels)
    command = f"avifenc -s 10 -y 444 --min 0 --max 0 {more} stored.png {path}"
    subprocess.run(command.split(), check=True, capture_output=True)


def box(name, *parts):
    return struct.pack(">I", sum(map(len, parts)) + 8) + name + b"".join(parts)


def full_box(name, *parts, version=0, flags=0):
    return box(name, struct.pack(">I", version << 24 | flags), *parts)


def take_box(data, name):
    start = data.index(name) - 4
    return data[start : start + int.from_bytes(data[start : start + 4], "big")]


def save_heic(path, pixels, quarters=0):
    """As a phone does: two HEVC tiles of 64x64 that reach beyond the picture, and a rotation."""
    pack, (height, width) = struct.pack, pixels.shape[:2]
    items = [pack(">4B2H", 0, 0, 0, 1, width, height)]
    for tile in np.hsplit(np.pad(pixels, ((0, 0), (0, 128 - width), (0, 0)), "edge"), 2):
        save_image("tile.png", tile)
        ffmpeg(
            "-i tile.png -pix_fmt yuvj420p -c:v libx265 -preset ultrafast -tag:v hvc1 "
            "-x265-params qp=4:log-level=none:info=0 tile.mp4"
        )
        video = Path("tile.mp4").read_bytes()
        items.append(take_box(video, b"mdat")[8:])
    properties = box(
        b"ipco",
        take_box(video, b"hvcC"),
        full_box(b"ispe", pack(">2I", 64, 64)),
        full_box(b"ispe", pack(">2I", width, height)),
        box(b"colr", b"nclx", pack(">3HB", 1, 13, 6, 128)),
        box(b"irot", bytes([quarters])),
    )
    links = full_box(
        b"ipma", pack(">I", 3), b"\0\1\3\3\4\x85", b"\0\2\3\x81\2\4", b"\0\3\3\x81\2\4"
    )
    kinds = [
        full_box(b"infe", pack(">2H", i + 1, 0), kind, version=2, flags=i > 0)
        for i, kind in enumerate([b"grid\0", b"hvc1\0", b"hvc1\0"])
    ]

    def head(start):
        places = [
            pack(">3H2I", i + 1, 0, 1, start + sum(map(len, items[:i])), len(item))
            for i, item in enumerate(items)
        ]
        return box(b"ftyp", b"heic\0\0\0\0mif1heic") + full_box(
            b"meta",
            full_box(b"hdlr", bytes(4), b"pict", bytes(13)),
            full_box(b"pitm", pack(">H", 1)),
            full_box(b"iinf", pack(">H", 3), *kinds),
            full_box(b"iref", box(b"dimg", pack(">4H", 1, 2, 2, 3))),
            box(b"iprp", properties, links),
            full_box(b"iloc", pack(">2BH", 0x44, 0, 3), *places),
        )

    Path(path).write_bytes(head(len(head(0)) + 8) + box(b"mdat", *items))


def export(arguments, pixel_format="rgb24", **more):
    messages = run(f"{arguments} --backend cpu -y -o out.png", **more).stderr
    assert "warning" not in messages
    return decode("out.png", pixel_format)[0]


def assert_alike(seen, right):
    assert seen.shape == right.shape and np.abs(seen - right).mean() < 3


@pytest.mark.parametrize("quarters", [0, 3])
def test_a_tiled_heic_is_whole_and_upright(quarters):
    save_heic("in.heic", COLOURS, quarters)
    right = np.rot90(COLOURS, quarters)
    assert_alike(export("in.heic"), right)
    assert_alike(export("-", input=Path("in.heic").read_bytes()), right)
    assert_alike(export(Path("in.heic").rename("misnamed.jpg")), right)


@pytest.mark.parametrize(
    "options, right",
    [
        ("--irot 1", np.rot90(WITH_ALPHA)),
        ("--irot 2 --range limited", np.rot90(WITH_ALPHA, 2)),
        ("--imir 1 --depth 10", np.fliplr(WITH_ALPHA)),
        ("--irot 3 --imir 0", np.flipud(np.rot90(WITH_ALPHA, 3))),
        ("--crop 8,4,40,30 --irot 1", np.rot90(WITH_ALPHA[4:34, 8:48])),
    ],
)
def test_an_avif_is_shown_as_its_properties_say(options, right):
    save_avif("in.avif", WITH_ALPHA, options)
    assert_alike(export("in.avif", "rgba"), right)


@pytest.mark.parametrize("quarters", [1, 2])
def test_an_alpha_with_a_rotation_of_its_own_is_turned_once(quarters):
    save_avif("in.avif", WITH_ALPHA, f"--irot {quarters}")
    data = Path("in.avif").read_bytes()
    # The picture's last property is its rotation, and the alpha can do without its second one.
    links = bytearray(take_box(data, b"ipma"))
    rotation = 18 + links[18]
    if links[rotation] not in links[rotation + 4 :]:
        links[rotation + 5] = links[rotation]
    Path("in.avif").write_bytes(data.replace(take_box(data, b"ipma"), links))
    assert_alike(export("in.avif", "rgba"), np.rot90(WITH_ALPHA, quarters))


@pytest.mark.parametrize("options", ["--range limited", "--range full --depth 12"])
def test_a_gray_avif_keeps_its_levels(options):
    gray = np.dstack([texture(96, 64)] * 3)
    save_avif("in.avif", gray, f"-y 400 {options}")
    assert_alike(export("in.avif"), gray)


def test_a_photo_serves_as_a_template_and_an_overlay():
    scene = np.full((160, 160, 3), 128)
    save_image("plain.png", scene)
    scene[30:126, 20:84] = np.rot90(COLOURS)
    save_image("scene.png", scene)
    Path("folder").mkdir()
    save_heic("folder/photo.heic", COLOURS, 1)
    save_avif("folder/nameless", COLOURS, "--irot 1")
    found = hits("scene.png -t folder --backend cpu")
    assert [(hit["x"], hit["y"], hit["w"], hit["h"]) for hit in found] == [(20, 30, 64, 96)] * 2
    overlay = "overlay=folder/photo.heic:anchor=top-left:x=20:y=30"
    assert_alike(export(f"plain.png -f {overlay}"), scene)


def test_photos_make_a_sequence():
    pictures = {7: COLOURS, 8: 255 - COLOURS, 11: COLOURS // 2}
    for number, picture in pictures.items():
        save_avif(f"{number}.avif", picture, "--irot 1")
    run("%d.avif --fps 2 --start 0.5 -o out%d.png --backend cpu")
    assert_alike(decode("out%d.png"), np.stack([np.rot90(pictures[n]) for n in (8, 11)]))
    Path("8.avif").write_bytes(Path("7.avif").read_bytes()[:-40])
    assert "cannot decode 8.avif" in run("%d.avif -o out.mkv --backend cpu", 1).stderr


def save_tiff(path, kinds):
    """A picture for each kind, which is 0 for a page and 1 for a thumbnail."""
    data = b"II*\0" + struct.pack("<I", 8 + 64) + bytes(range(64))
    for left, kind in zip(reversed(range(len(kinds))), kinds, strict=True):
        tags = {254: kind, 256: 8, 257: 8, 258: 8, 259: 1, 262: 1, 273: 8, 278: 8, 279: 64}
        data += struct.pack("<H", len(tags))
        data += b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
        data += struct.pack("<I", len(data) + 4 if left else 0)
    Path(path).write_bytes(data)


def test_no_page_of_a_tiff_is_left_out():
    save_tiff("1.tiff", [0, 1])
    assert export("1.tiff", "gray").ravel().tolist() == list(range(64))
    save_tiff("2.tiff", [0, 1, 0])
    for use in ["2.tiff", "%d.tiff", "1.tiff -t 2.tiff"]:
        refused(f"{use} -o out.mkv --backend cpu", 1, "2.tiff", "several pages")
    save_tiff("raw.tiff", [1])
    refused("raw.tiff -o out.png", 1, "thumbnail")


def test_an_animation_in_a_sequence_is_refused():
    make_clip("1.png", "-f apng", seconds=0.2)
    refused("%d.png -o out.mkv --backend cpu", 1, "1.png is an animated PNG")


def test_an_empty_file_does_not_end_a_sequence():
    save_image("1.png", COLOURS)
    Path("2.png").touch()
    save_image("3.png", COLOURS)
    refused("%d.png -o out.mkv --backend cpu", 1, "2.png is empty")


def save_cropped(path, top, bottom, left, right):
    """Matroska's crop takes the place of a title that is as long."""
    ffmpeg(f"-i in.png -c:v ffv1 -write_crc32 0 -metadata:s:v title={'x' * 13} {path}")
    data = Path(path).read_bytes()
    sides = zip(b"\xbb\xaa\xcc\xdd", (top, bottom, left, right), strict=True)
    crop = b"".join(bytes([0x54, name, 0x81, pixels]) for name, pixels in sides)
    data = data.replace(b"\x53\x6e\x8d" + b"x" * 13, b"")
    start = data.index(b"\xb0\x81\x60\xba\x81\x40")  # the width and the height
    Path(path).write_bytes(data[: start - 1] + bytes([data[start - 1] + 16]) + crop + data[start:])


def test_a_containers_crop_is_applied():
    libraries = subprocess.check_output(["ldd", PROGRAM], text=True)
    if int(re.search(r"libavformat\.so\.(\d+)", libraries)[1]) < 61:
        pytest.skip("FFmpeg reports a crop from 7.1 on")
    save_image("in.png", COLOURS)
    save_cropped("in.mkv", 3, 10, 17, 6)
    assert np.array_equal(export("in.mkv"), COLOURS[3:-10, 17:-6])


def test_a_png_with_chromaticities_is_not_hdr():
    save_image("in.png", COLOURS)
    data = Path("in.png").read_bytes()
    srgb = struct.pack(">8I", 31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000)
    Path("in.png").write_bytes(data[:33] + png_chunk(b"cHRM", srgb) + data[33:])
    assert np.array_equal(export("in.png"), COLOURS)
    run("in.png -o out.mkv --backend cpu")
    assert "side_data_list" not in video_stream("out.mkv")


@pytest.mark.parametrize("ground, pixel_format", [(0, "rgba"), (90, "rgba64be"), (255, "ya8")])
def test_erase_fills_in_the_alpha_too(ground, pixel_format):
    picture = np.full((64, 96, 4), (80, 80, 80, ground))
    picture[20:40, 30:60] = WITH_ALPHA[20:40, 30:60]
    picture[:8, :, 3] = 200
    save_image("stored.png", picture)
    ffmpeg(f"-i stored.png -pix_fmt {pixel_format} in.png")
    picture[20:40, 30:60] = picture[-1, -1]
    assert np.abs(export("in.png --box 30,20,30,20 -f erase", "rgba") - picture).max() <= 1
    assert (export("in.png --box 30,20,30,20 -f fill", "rgba")[20:40, 30:60, 3] == 255).all()
