"""What a viewer can see is found and hidden, and what has no effect is said."""

from pathlib import Path

import numpy as np
import pytest
from tools import (
    decode,
    ffmpeg,
    make_moving_clip,
    raw_frames,
    read_lines,
    run,
    save_image,
    texture,
)

LOGO = np.dstack([texture(48, 32, seed) for seed in range(3)])


def make_scene(x=60, y=40):
    """scene.png, 160x120, with logo.png in it."""
    scene = np.dstack([texture(160, 120, 9, 16) // 4 + 90] * 3)
    scene[y : y + 32, x : x + 48] = LOGO
    save_image("logo.png", LOGO)
    save_image("scene.png", scene)
    return scene


def boxes(arguments):
    run(f"{arguments} -y --hits hits.jsonl --backend cpu")
    return [[hit[key] for key in "xywh"] for hit in read_lines("hits.jsonl")]


@pytest.mark.parametrize("name", ["a.jfif", "deep/er/a.png", "no_extension", "A.TGA", ".a.png"])
def test_a_folder_gives_every_image(name):
    make_scene()
    Path("secrets", name).parent.mkdir(parents=True)
    codec = {"a.jfif": "mjpeg -q:v 1", "A.TGA": "targa"}.get(name, "png")
    ffmpeg(f"-i logo.png -c:v {codec} -f image2 secrets/{name}")
    Path("secrets/notes.txt").write_text("words")
    Path("secrets/.DS_Store").write_bytes(bytes(99))
    messages = run("scene.png -t secrets --expect present --backend cpu").stderr
    assert "notes.txt" in messages and "DS_Store" not in messages


@pytest.mark.parametrize("x, y", [(0, 0), (112, 88)])
def test_a_transparent_margin_may_lie_beyond_the_edge(x, y):
    make_scene(x, y)
    padded = np.pad(np.dstack([LOGO, np.full((32, 48), 255)]), ((10, 10), (10, 10), (0, 0)))
    save_image("padded.png", padded)
    run("scene.png -t padded.png -f fill -o out.png --backend cpu")
    assert decode("out.png")[0, y : y + 32, x : x + 48].max() == 0


@pytest.mark.parametrize("ink", [0, 255])
def test_a_picture_that_is_all_in_its_alpha(ink):
    alpha = np.zeros((120, 160), int)
    alpha[40:72, 60:108] = texture(48, 32)
    save_image("scene.png", np.dstack([np.full((120, 160, 3), ink), alpha]))
    save_image("logo.png", texture(48, 32) if ink else 255 - texture(48, 32))
    assert boxes("scene.png -t logo.png -f fill -o out.png") == [[60, 40, 48, 32]]
    assert np.ptp(decode("out.png", "rgba")[0, 40:72, 60:108], axis=(0, 1)).max() == 0


def test_a_square_pixel_template_in_anamorphic_video():
    make_scene()
    ffmpeg("-i scene.png -vf scale=120:120,setsar=4/3 -pix_fmt yuv420p -crf 8 in.mkv")
    assert boxes("in.mkv -t logo.png") == [[45, 40, 36, 32]]


@pytest.mark.parametrize("transfer", ["smpte2084", "arib-std-b67"])
def test_an_ordinary_logo_in_hdr_video(transfer):
    make_scene()
    convert = (
        "scale=out_color_matrix=bt709,format=yuv444p,zscale=min=709:pin=709:tin=709:rin=limited:"
        f"m=2020_ncl:p=2020:t={transfer}:npl=203,format=yuv420p10le"
    )
    tags = f"-color_primaries bt2020 -color_trc {transfer} -colorspace bt2020nc"
    ffmpeg(f"-i scene.png -vf {convert} {tags} -c:v ffv1 in.mkv")
    for method in ["", "--match-color", "--method ssd"]:
        assert boxes(f"in.mkv -t logo.png {method}") == [[60, 40, 48, 32]], method


def test_a_stream_that_changes_its_size():
    scene = make_scene()
    save_image("larger.png", np.pad(scene, ((0, 60), (0, 80), (0, 0)), "edge"))
    encode = "-pix_fmt yuv420p -crf 8 -f h264 -"
    Path("in.h264").write_bytes(
        b"".join(ffmpeg(f"-i {n}.png {encode}") for n in ["scene", "larger"])
    )
    found = boxes("in.h264 -t logo.png")
    assert np.abs(np.array(found) - [[60, 40, 48, 32], [40, 27, 32, 21]]).max() <= 1


def test_look_alikes_in_other_colours_crowd_nothing_out():
    shape = texture(16, 16) // 2 + 100
    red, green = (np.dstack([shape * (c == channel) for c in range(3)]) for channel in range(2))
    scene = np.tile(np.pad(green, ((4, 4), (4, 4), (0, 0))), (10, 10, 1))
    noise = np.random.default_rng(0).integers(0, 30, (16, 16))
    scene[220:236, 220:236] = red - noise[..., None] * [1, 0, 0]
    save_image("scene.png", scene)
    save_image("red.png", red)
    assert boxes("scene.png -t red.png --match-color --max-hits 2") == [[220, 220, 16, 16]]


@pytest.mark.parametrize(
    "chain",
    ["blur=9:on=all,fill", "pixelate=24:on=all,fill", "sobel,gray,fill", "blur=9:on=rest,fill"],
)
def test_nothing_from_inside_a_filled_box_gets_out(chain):
    scene = make_scene()
    scene[40:72, 60:108] = 255 - LOGO
    save_image("other.png", scene)
    outputs = [
        run(f"{name}.png --box 60,40,48,32 -f {chain} -o - --backend cpu").stdout
        for name in ["scene", "other"]
    ]
    assert outputs[0] == outputs[1]


def test_interlaced_chroma_is_hidden_in_both_fields():
    outputs = []
    for secret in [0, 255]:
        frame = np.full((72, 64), 128, "u1")
        # Luma rows 10 to 21 take their colour from rows 4 to 11 of each chroma plane.
        frame[48:].reshape(2, 24, 32)[:, 4:12, 8:16] = secret
        header = b"YUV4MPEG2 W64 H48 F25:1 It C420mpeg2\nFRAME\n"
        Path("in.y4m").write_bytes(header + frame.tobytes())
        run("in.y4m --box 16,10,16,12 -f fill -y -o out.y4m --backend cpu")
        outputs.append(raw_frames("out.y4m"))
    assert outputs[0] == outputs[1]


@pytest.mark.parametrize(
    "arguments, phrase",
    [
        ("-t patch.png -f gray -f highlight -o out.mp4", "only the last --filters"),
        ("-t patch.png -f gray -o out.mp4", "--template has no effect"),
        ("--region 0,0,50,50 -f blur -o out.mp4", "--region has no effect"),
        ("--box 0,0,9,9 --scales 1:2 -f fill -o out.mp4", "--scales has no effect"),
        ("-t patch.png -f fill --hits hits.csv", "--filters has no effect"),
        ("-t patch.png --no-follow --hold 2 -f fill -o out.mp4", "--hold has no effect"),
        ("--crf 20 --headless", "--crf has no effect"),
        ("--mirror -o out.mp4", "--mirror has no effect"),
        ("-t patch.png --hold 1 --lead 1 --region 0,0,99,99 -f fill -o out.mp4 --crf 20", None),
    ],
)
def test_options_without_effect(arguments, phrase):
    make_moving_clip(seconds=0.2)
    lines = run(f"clip.mkv {arguments} --backend cpu").stderr.splitlines()
    assert [phrase in line for line in lines if "warning" in line] == [True] * bool(phrase)


def test_a_plain_template_is_called_so():
    stripes = np.tile(np.repeat([40, 200], 8), (160, 12))
    save_image("scene.png", stripes)
    save_image("edge.png", stripes[:16, :16])
    assert "too plain" in run("scene.png -t edge.png --expect present --backend cpu").stderr
