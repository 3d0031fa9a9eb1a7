"""The filters that take a file or a text, or remember frames, as their users meet them."""

import os
from pathlib import Path

import numpy as np
import pytest
from tools import BACKENDS, decode, ffmpeg, make_clip, refused, run, save_image, texture, wait_for

COLOURS = np.dstack([texture(64, 48, seed) for seed in range(3)])


def shown(chain, source="in.png", more=(), pixel_format="rgb24"):
    assert run([source, "-f", chain, "-y", "-o", "out.png", *more]).stderr.count("warning") == 0
    return decode("out.png", pixel_format)[0]


def lattice(points, change):
    corners = np.indices((points,) * 3)[::-1].reshape(3, -1).T / (points - 1)
    return "".join("{:.6f} {:.6f} {:.6f}\n".format(*row) for row in change(corners).tolist())


def test_tables_as_editors_write_them():
    save_image("in.png", COLOURS)
    rows = lattice(3, lambda rgb: rgb[:, [1, 2, 0]])
    Path("plain.cube").write_text(f"LUT_3D_SIZE 3\n{rows}")
    expected = shown("lut=plain.cube")
    assert np.abs(expected - COLOURS[..., [1, 2, 0]]).max() <= 3
    head = '# Made by an editor\nTITLE "Grün # 1"\n\nLUT_3D_SIZE\t3  \n'
    domain = "DOMAIN_MIN 0.0 0.0 0.0\nDOMAIN_MAX 1.0 1.0 1.0\n"
    for data in [
        f"{head}{domain}\n#data\n{rows}\n\n".replace("\n", "\r\n").encode("utf-8-sig"),
        f"{domain}{head}{rows.strip()}".replace("\n", "\r").encode("latin-1"),
        f"{head}LUT_3D_INPUT_RANGE 0 1\n{rows}".replace("0.500000", "5e-1").encode(),
    ]:
        Path("my look.CUBE").write_bytes(data)
        assert np.array_equal(shown("lut=my look.CUBE"), expected)


def test_the_largest_table_does_what_it_does_in_ffmpeg():
    save_image("in.png", COLOURS)
    rows = lattice(65, lambda rgb: 0.2 * rgb[:, ::-1] + 0.8 * rgb**2)
    Path("a.cube").write_text(f"LUT_3D_SIZE 65\n{rows}")
    assert np.abs(shown("lut=a.cube") - decode("in.png", filters="lut3d=a.cube")[0]).max() <= 4


def through_table(text, more=""):
    """The samples of a smooth picture in 16 bits, from 0 to 1, before the table and after it."""
    ffmpeg("-f lavfi -i testsrc2=s=64x48,gblur=sigma=3 -frames:v 1 -pix_fmt rgb48 in.png")
    Path("a.cube").write_text(text)
    after = shown(f"lut=a.cube{more}", more=["--backend", "cpu"], pixel_format="rgb48be")
    return decode("in.png", "rgb48be")[0] / 65535, after / 65535


@pytest.mark.parametrize(
    ("text", "gain"),
    [
        ("LUT_1D_SIZE 2\n-0.5 -0.5 -0.5\n1.5 1.5 1.5\n", 2),
        ("LUT_3D_SIZE 2\n" + lattice(2, lambda rgb: 2 * rgb - 0.5), 2),
        ("LUT_3D_SIZE 6\n" + lattice(6, lambda rgb: 2 * rgb - 0.5), 2),
        ("LUT_3D_SIZE 2\n" + lattice(2, lambda rgb: 21 * rgb - 10), 21),
        (
            "LUT_1D_SIZE 2\nLUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE -1 2\n-1 -1 -1\n2 2 2\n"
            + lattice(2, lambda rgb: 3 * rgb - 1),
            3,
        ),
    ],
    ids=["1D", "3D", "3D with inner cells", "steep", "1D into 3D"],
)
def test_a_table_is_clipped_only_after_interpolation(text, gain):
    for amount in (1, 0.5):
        before, after = through_table(text, f":amount={amount}")
        graded = np.clip((before - 0.5) * gain + 0.5, 0, 1)
        assert np.abs(after - before - amount * (graded - before)).max() < 0.001 * gain


@pytest.mark.parametrize("sides", ["IN", "OUT", "IN OUT"])
@pytest.mark.parametrize("parts", ["1D", "3D", "1D 3D"])
def test_tables_in_video_range(parts, sides):
    rows = {"1D": "0.1 0.1 0.1\n0.8 0.8 0.8\n", "3D": lattice(2, lambda rgb: 1 - rgb)}
    before, after = through_table(
        "".join(f"LUT_{part}_SIZE 2\n" for part in parts.split())
        + "".join(f"LUT_{side}_VIDEO_RANGE\n" for side in sides.split())
        + "".join(rows[part] for part in parts.split())
    )
    expected = (64 + 876 * before) / 1023 if "IN" in sides else before
    expected = 0.1 + 0.7 * expected if "1D" in parts else expected
    expected = 1 - expected if "3D" in parts else expected
    expected = (1023 * expected - 64) / 876 if "OUT" in sides else expected
    assert np.abs(after - np.clip(expected, 0, 1)).max() < 0.002


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("", "a.cube:1: there is no LUT_1D_SIZE"),
        ("#\r\nLUT_3D_SIZE 66\r\n", "a.cube:2: a 3D table has 2 to 65 points"),
        ("LUT_1D_SIZE 2\n0 0 0\n1,0 1,0 1,0\n", "a.cube:3: '1,0' is not a number"),
        ("LUT_1D_SIZE 2\n0 0 0\n1 nan 1\n", "a.cube:3: 'nan' is not a number"),
        ("LUT_1D_SIZE 2\n0 0\n1 1 1\n", "a.cube:2: expected 3 numbers, not 2"),
        ("LUT_3D_SIZE 2\n0 0 0\n", "a.cube:2: the file ends after 1 of its 8 rows"),
        ("LUT_1D_SIZE 2\n0 0 0\n1 1 1\n1 1 1\n", "a.cube:4: there are more than the 2 rows"),
        ("LUT_1D_SIZE 2\nDOMAIN_MAX 1 0 1\n0 0 0\n1 1 1\n", "a.cube:2: the range must end"),
    ],
)
def test_a_bad_table_is_named_with_its_line(text, phrase):
    save_image("in.png", COLOURS)
    Path("a.cube").write_bytes(text.encode())
    refused("in.png -f lut=a.cube -o out.png", 1, phrase)


def test_what_is_missing_or_wrong_is_named():
    save_image("in.png", COLOURS)
    refused("in.png -f lut -o out.png", 2, "lut", "file")
    refused("in.png -f overlay=gone.png -o out.png", 1, "gone.png")
    refused("in.png -f chromakey=background=gone.png -o out.png", 1, "gone.png")
    refused("in.png -f chromakey=gray -o out.png", 2, "chromakey", "color")
    refused("in.png -f flip=sideways -o out.png", 2, "horizontal", "sideways")
    refused(["in.png", "-f", os.fsdecode(b"text=\xff"), "-o", "out.png"], 2, "UTF-8")
    refused(f"in.png -f text={'x' * 1001} -o out.png", 2, "1000 bytes")
    save_image("logo.png", COLOURS)
    refused("in.png -f overlay=logo.png -y -o logo.png", 2, "logo.png")
    assert "lies outside" in run("in.png -f overlay=logo.png:x=64 -o a.png").stderr
    assert "cut off" in run("in.png -f text=Tall:size=60 -o b.png").stderr
    assert "no installed font" in run("in.png -f text=\U0010fffd -o c.png").stderr


def test_an_overlay_is_scaled_without_the_colour_of_its_transparent_part():
    save_image("in.png", np.zeros((48, 64, 3)))
    logo = np.full((32, 32, 4), (0, 255, 0, 0))
    logo[9:23, 9:23] = (255, 0, 0, 255)
    save_image("logo.png", logo)
    result = shown("overlay=logo.png:scale=0.5:anchor=bottom-right:x=4:y=2")
    assert result[..., 1].max() <= 2 and result[38, 52, 0] >= 253
    assert result[..., 0].sum() / 255 == pytest.approx(49, abs=2)
    assert result[30:46, 44:60, 0].sum() == result[..., 0].sum()


def test_a_background_covers_the_frame_and_the_screen_leaves_no_tint():
    picture = np.full((48, 64, 3), (60, 170, 80))
    picture[10:20] = (200, 150, 130)
    picture[20:30] = (150, 170, 150)
    save_image("in.png", picture)
    room = np.full((24, 96, 3), (255, 0, 0))
    room[:, 28:48], room[:, 48:68] = (0, 0, 255), (255, 255, 255)
    save_image("room.png", room)
    result = shown("chromakey=background=room.png")
    assert np.abs(result[0, [0, 63]] - [(0, 0, 255), (255, 255, 255)]).max() <= 2
    assert np.abs(result[10:20] - picture[10:20]).max() <= 2
    assert np.ptp(result[25, 5]) <= 6


def test_text_stays_text_and_shows_the_time():
    save_image("in.png", np.zeros((100, 400)))
    texts = [
        "<b>a</b>",
        "a",
        "%s %{pts}",
        "&amp;",
        "&",
        "it's",
        "its",
        "日本",
        "本日",
        "سلام",
        "🙂",
    ]
    pictures = {shown(f"text={text}:size=30").tobytes() for text in texts}
    assert len(pictures) == len(texts)
    assert np.array_equal(shown("text='a, b: c=d'"), shown(r"text=a\, b\: c\=d"))
    ffmpeg("-f lavfi -i color=black:s=160x60:r=2:d=2 clip.y4m")
    run("clip.y4m -f text=time=video:size=20 -o out.y4m")
    frames = decode("out.y4m", "gray")
    assert [np.array_equal(frames[i], frames[i + 1]) for i in range(3)] == [True, False, True]
    run("clip.y4m --start 1 -f text=time=video:size=20 -o late.y4m")
    assert np.array_equal(decode("late.y4m", "gray"), frames[2:])


@pytest.mark.parametrize("word", ["word", "שלום", "سلام"])
@pytest.mark.parametrize("side", ["left", "right"])
def test_lines_keep_to_the_anchors_side_in_any_script(word, side):
    save_image("in.png", np.zeros((100, 400)))
    ink = shown(f"text={word} {word} {word}\n{word}:size=30:y=0:anchor=top-{side}")[..., 0] > 128
    long, short = (np.flatnonzero(line.any(axis=0)) for line in (ink[:38], ink[46:]))
    end = 0 if side == "left" else -1
    assert abs(long[end] - short[end]) <= 2 and np.ptp(long) > 2 * np.ptp(short)


def test_transparency_moves_with_the_picture():
    picture = np.dstack([COLOURS, texture(64, 48, 9)])
    save_image("in.png", picture)
    assert np.array_equal(shown("flip=both", pixel_format="rgba"), picture[::-1, ::-1])
    save_image("logo.png", np.full((8, 8, 3), 255))
    picture[:8, :8] = 255
    assert np.array_equal(shown("overlay=logo.png", pixel_format="rgba"), picture)


@pytest.mark.parametrize("chain", ["trail,blur", "motion,pixelate", "zoom,flip,trail,fill"])
def test_a_secret_does_not_linger_where_its_box_was(chain):
    outputs = []
    for secret in (0, 255):
        frames = np.full((2, 48, 64), 128)
        frames[0, 20:24, 28:32] = secret
        frames[0, 20:24, 32:36] = 255 - secret
        for i, frame in enumerate(frames):
            save_image(f"in{i}.png", frame)
        Path("boxes.csv").write_text("frame,x,y,w,h\n0,28,20,8,4\n")
        run(f"in%d.png --boxes boxes.csv -f {chain} -y -o out%d.pgm")
        outputs.append(decode("out%d.pgm", "gray")[1])
    assert np.abs(outputs[0] - outputs[1]).max() < 128


def test_history_is_the_same_on_all_backends():
    make_clip("clip.mkv", seconds=0.4)
    results = {run(f"clip.mkv -f denoise,trail,motion --backend {b} -o -").stdout for b in BACKENDS}
    assert len(results) == 1


def snapshot(studio):
    return decode(studio.send("snapshot")["file"])[0]


def test_history_survives_a_switch_and_starts_afresh_at_a_seek(open_studio):
    make_clip("clip.mkv", "-c:v ffv1", seconds=60, size="64x48")
    run("clip.mkv --start 30 --frames 5 -f trail --backend cpu -o expected%d.png")
    expected = decode("expected%d.png")
    studio = open_studio("clip.mkv -f trail --backend cpu")
    studio.plays()
    studio.send("pause on")
    studio.send("seek 30")
    assert np.array_equal(snapshot(studio), expected[0])
    for frame, backend in zip(expected[1:], ["cpu", "gpu", "gpu", "cpu"], strict=True):
        studio.send(f"backend {backend}")
        studio.send("step")
        assert np.array_equal(snapshot(studio), frame)
    studio.quit()


def test_saved_files_are_read_again(open_studio):
    save_image("in.png", np.zeros((48, 64, 3)))
    save_image("logo.png", np.full((8, 8), 255))
    Path("a.cube").write_text("LUT_1D_SIZE 2\n0 0 0\n1 1 1\n")
    studio = open_studio("in.png -f overlay=logo.png,lut=a.cube --backend cpu")

    def shows(corner, beside, rest):
        return snapshot(studio)[[0, 10, 40], 0, 0].tolist() == [corner, beside, rest]

    studio.send("pause on")
    assert shows(255, 0, 0)
    save_image("new.png", np.full((16, 16), 255))
    os.replace("new.png", "logo.png")
    studio.hears("reloaded logo.png")
    wait_for(lambda: shows(255, 255, 0))
    Path("a.cube").write_text("LUT_1D_SIZE 2\n1 1 1\n0 0\n")
    assert "the last version stays" in studio.hears("a.cube:3")
    studio.send("set-filter overlay y 1")
    assert shows(0, 255, 0)
    Path("a.cube").write_text("LUT_1D_SIZE 2\n1 1 1\n0 0 0\n")
    studio.hears("reloaded a.cube")
    wait_for(lambda: shows(255, 0, 255))
    studio.quit()
