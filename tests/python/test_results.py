"""The package gives what the program does, from every kind of image."""

import subprocess
import sys
import tracemalloc
from pathlib import Path

import lumafuse
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from tools import (
    MODELS,
    PORTRAIT,
    decode,
    ffmpeg,
    hits,
    make_moving_clip,
    needs_model,
    run,
    save_image,
    texture,
)

pytestmark = pytest.mark.filterwarnings("error::lumafuse.LumafuseWarning")


def places(found):
    return [(hit.x, hit.y, hit.w, hit.h) for hit in found]


def assert_same(found, lines):
    assert lines
    for hit, line in zip(found, lines, strict=True):
        for key in line.keys() - {"frame", "time", "template", "state"}:
            assert np.allclose(
                getattr(hit, key), line[key], rtol=0, atol=1e-3 if key != "score" else 1e-6
            )


@pytest.mark.parametrize(
    "options",
    [
        {"min_score": 0.2},
        {"scales": (0.8, 1.2)},
        {"angles": (-20, 20)},
        {"method": "shape"},
        {"match_color": True},
    ],
)
def test_hits_are_the_programs(scene, button, options):
    typed = " ".join(
        f"--{k.replace('_', '-')}={':'.join(map(str, np.ravel(v)))}" for k, v in options.items()
    )
    lines = hits(f"scene.png -t button.png {typed}")
    for image, template in [
        (scene, button),
        ("scene.png", Path("button.png")),
        (Image.open("scene.png"), Image.open("button.png")),
    ]:
        assert_same(lumafuse.find(image, template, **options), lines)


def test_views_of_every_kind(scene, button):
    with_alpha = np.dstack([scene, np.full(scene.shape[:2], 255, "u1")])
    padded = np.pad(scene, ((3, 5), (7, 1), (0, 0)))
    views = [
        with_alpha,
        with_alpha[..., :3],
        padded[3:-5, 7:-1],
        scene[::-1].copy()[::-1],
        scene[:, ::-1].copy()[:, ::-1],
        scene[..., ::-1].copy()[..., ::-1],
        with_alpha[..., [2, 1, 0, 3]].copy()[..., 2::-1],
        np.asfortranarray(scene),
        np.repeat(scene, 2, 1)[:, ::2],
        np.roll(with_alpha, 1, 2)[..., 1:],
    ]
    expected = lumafuse.find(scene, button, match_color=True)
    assert places(expected) == [(100, 60, 48, 32)] and expected[0].score == 1
    for view in views:
        assert lumafuse.find(view, view[60:92, 100:148], match_color=True) == expected
        assert np.array_equal(
            lumafuse.apply(view, "invert")[..., :3], lumafuse.apply(scene, "invert")
        )
    assert lumafuse.find(scene[..., ::-1].copy(), "button.png", layout="bgr")[0].score == 1
    gray = scene[..., 0]
    for view in [
        gray,
        gray.copy(),
        gray.copy()[..., None],
        gray[::-1].copy()[::-1],
        gray.T.copy().T,
    ]:
        assert places(lumafuse.find(view, view[60:92, 100:148])) == places(expected)
    assert lumafuse.find(np.broadcast_to(gray[0], gray.shape), button) == []


def test_usual_views_are_not_copied(button):
    large = np.zeros((900, 900, 4), "u1")
    finder = lumafuse.Finder(button, backend="cpu")
    tracemalloc.start()
    for view in [
        large,
        large[9:, 9:],
        large[::-1],
        large[..., :3],
        large[..., 2::-1],
        large.reshape(900, -1)[:, 5:],
    ]:
        finder.find(view)
    assert tracemalloc.get_traced_memory()[1] < 100_000
    tracemalloc.stop()


@pytest.mark.parametrize(
    "chain", ["gray,threshold=128", "fill=red:pad=3,highlight", "flip,blur", "saturation=on=rest"]
)
@pytest.mark.parametrize("channels", [3, 4])
def test_pictures_are_the_programs(scene, chain, channels):
    image = np.dstack([scene, texture(320, 240, 9) | 128])[:237, :317, :channels].astype("u1")
    save_image("in.png", image)
    run(f"in.png -t button.png -f {chain} -o out.png")
    expected = decode("out.png", "rgba")[0, ..., :channels]
    assert np.abs(lumafuse.apply(image, chain, "button.png") - expected).max() == 0
    assert np.array_equal(lumafuse.apply("in.png", chain, "button.png"), expected[..., :3])
    order = [2, 1, 0, 3][:channels]
    assert np.array_equal(
        lumafuse.apply(image[..., order], chain, "button.png", layout="bgr")[..., order], expected
    )


@pytest.mark.parametrize("simd", ["portable", "avx2"])
def test_instruction_sets_agree(scene, simd):
    for width in range(1, 40):
        assert np.array_equal(
            lumafuse.apply(scene[:, :width], "invert", simd=simd),
            lumafuse.apply(scene[:, :width], "invert"),
        )


def test_gray_stays_gray_and_the_input_as_it_is(scene):
    gray = scene[..., 0].copy()
    gray.flags.writeable = False
    assert np.array_equal(lumafuse.apply(gray, "threshold=128"), 255 * (gray >= 128))
    assert np.array_equal(lumafuse.apply(scene, ""), scene)


@pytest.mark.parametrize(("layout", "pixel_format"), [("nv12", "nv12"), ("i420", "yuv420p")])
def test_frames_in_yuv(layout, pixel_format):
    make_moving_clip()
    run("clip.mkv -t patch.png -f pixelate --start 0 -o out.y4m")

    def frames(path):
        return np.frombuffer(
            ffmpeg(f"-i {path} -pix_fmt {pixel_format} -f rawvideo -"), "u1"
        ).reshape(-1, 180, 160)

    done = list(
        lumafuse.Processor("patch.png", "pixelate", layout=layout, fps=25).run(frames("clip.mkv"))
    )
    assert np.array_equal([frame.image for frame in done], frames("out.y4m"))
    assert_same([hit for frame in done for hit in frame.hits], hits("clip.mkv -t patch.png"))
    assert (
        lumafuse.find(frames("clip.mkv")[0], "patch.png", layout=layout)[0].score
        == done[0].hits[0].score
    )


def test_open_gives_the_programs_frames():
    make_moving_clip()
    frames = list(lumafuse.open("clip.mkv", templates=["patch.png"], filters="fill", start=0.2))
    lines = hits("clip.mkv -t patch.png -f fill --start 0.2 -o f%02d.png")
    assert [(frame.index, frame.time) for frame in frames] == [
        (line["frame"], pytest.approx(line["time"])) for line in lines
    ]
    assert_same([hit for frame in frames for hit in frame.hits], lines)
    assert np.array_equal([frame.image for frame in frames], decode("f%02d.png"))


def test_a_buffer_may_be_used_again_while_its_frame_waits(scene, button):
    processor, buffer, done = lumafuse.Processor(button, "fill=black", fps=10), scene.copy(), []
    for index in range(6):
        # The rest of the picture stays, since no lead crosses a scene cut.
        buffer[:] = scene
        if index != 4:
            buffer[60:92, 100:148] = 128
        done += processor.send(buffer)
    assert len(done) < 6
    done += processor.flush()
    assert [frame.image[60:92, 100:148].max() == 0 for frame in done] == [False] * 2 + [True] * 4
    assert np.array_equal(done[4].image[100:], scene[100:])


def test_a_finder_takes_any_size_and_remembers_nothing(scene, button):
    with lumafuse.Finder({"ok": button, "other": scene[:20, :20]}) as finder:
        assert {hit.template for hit in finder.find(scene)} == {"ok", "other"}
        assert places(finder.find(scene[10:, 30:])) == [(70, 50, 48, 32)]
        with pytest.raises(ValueError, match="ok"):
            finder.find(scene[:10])
        assert finder.find(scene[::-1]) == []
        assert len(finder.find("scene.png")) == 2
    with pytest.raises(ValueError, match="closed"):
        finder.find(scene)


def test_a_transparent_template(scene, button):
    template = np.dstack([button, np.full(button.shape[:2], 255, "u1")])
    template[:16, :24] = 0
    assert lumafuse.find(scene, template)[0].score == 1


def test_a_filter_file_and_boxes(scene):
    Path("white.cl").write_text('FILTER(white, "") { p.y = at.levels.white; return p; }')
    result = lumafuse.apply(scene[..., 0], "./white.cl=on=hits", box=[(0, 0, 4, 4), (8, 0, 4, 4)])
    assert (result[:4, [0, 11]] == 255).all() and np.array_equal(result[4:], scene[4:, :, 0])


@pytest.mark.skipif(not MODELS.exists(), reason="no models")
def test_faces_and_the_background():
    command = [sys.executable, "-m", "lumafuse.get_models", "--models", MODELS, "--wheels", "none"]
    assert subprocess.check_output(command).count(b"licence") == 3
    ffmpeg(f"-i {PORTRAIT} -s 256x300 one.png")
    lines = hits(f"one.png --find faces --models {MODELS}")
    assert_same(lumafuse.find(Image.open("one.png"), find="faces", models=MODELS), lines)
    result = lumafuse.apply(Image.open("one.png"), "fill=black:on=background", models=MODELS)
    assert np.asarray(result)[:150, 230:].max() < 8 and np.asarray(result)[120, 130, 0] > 100


def test_segments_change_nothing_that_open_gives():
    make_moving_clip()
    ffmpeg("-i clip.mkv -c:v libx264 -g 3 -crf 10 groups.mkv")
    one, several = (
        [frame.hits for frame in lumafuse.open("groups.mkv", templates="patch.png", segments=count)]
        for count in (1, 3)
    )
    assert any(one) and one == several


def test_text_is_found_and_shown_only_when_asked():
    needs_model("text_detection.onnx")
    picture = Image.new("RGB", (420, 48), "white")
    font = ImageFont.truetype("/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf", 16)
    ImageDraw.Draw(picture).text((8, 12), "Ann: ann@example.org, 10.0.0.1, 10.0.0.2", "black", font)
    options = {"find": ["emails", "ips"], "except_": ["10.0.0.2"], "models": MODELS}
    found = lumafuse.find(picture, **options, show_text=True)
    assert {(hit.template, hit.text) for hit in found} == {
        ("email", "ann@example.org"),
        ("ip", "10.0.0.1"),
    }
    assert [hit.text for hit in lumafuse.find(picture, **options)] == ["", ""]
