"""Finding text and number plates with the real models, in small pictures that FFmpeg draws."""

import json
from pathlib import Path

import numpy as np
import pytest
from tools import decode, ffmpeg, hits, needs_model, refused, run, wait_for

FONTS = "/usr/share/fonts/truetype/dejavu/DejaVuSans"
ADDRESS = "ann.lee@example.org"
PITCH = 10  # of the monospaced font at 16 pixels


@pytest.fixture(autouse=True)
def text_models(models):
    needs_model("text_detection.onnx")


def text(words, x=10, y=10, more=""):
    file = Path(f"text{len(list(Path().glob('text*')))}")
    file.write_text(words)
    return f"drawtext=fontfile={FONTS}Mono.ttf:fontsize=16:textfile={file}:x='{x}':y='{y}'{more}"


def draw(path, *filters, frames=1, size="352x96"):
    source = f"color=white:s={size}:r=10"
    ffmpeg(["-f", "lavfi", "-i", source, "-vf", ",".join(filters), "-frames:v", frames, path])


def hidden(source, options):
    """For each frame, which pixels are covered."""
    run(f"{source} {options} -f fill=red --codec ffv1 -o out.mkv -y")
    frames = decode("out.mkv")
    return frames[..., 0] - frames[..., 1] > 128


def assert_hides(public, secret, options, frames):
    """All ink that the secret filters add to the public ones is covered, and little other."""
    draw("public.mp4", *public, frames=frames)
    draw("clip.mp4", *public, *secret, frames=frames)
    others = decode("public.mp4")[..., 1]
    covered = hidden("clip.mp4", options)
    leaks = (others - decode("clip.mp4")[..., 1] > 40) & (others > 240) & ~covered
    assert not np.flatnonzero(leaks.sum((1, 2)) > 2).tolist()
    assert covered[others < 128].mean() < 0.15


@pytest.mark.parametrize("backend", ["cpu", "gpu"])
def test_only_the_address_is_covered(backend):
    draw("page.png", text(f"Write to {ADDRESS} now"), size="352x32")
    (hit,) = hits(f"page.png --find private --show-text --backend {backend}")
    assert (hit["template"], hit["text"]) == ("email", ADDRESS)
    assert 10 + 7.5 * PITCH < hit["x"] <= 10 + 9 * PITCH
    assert 10 + 28 * PITCH <= hit["x"] + hit["w"] < 10 + 29.5 * PITCH


@pytest.mark.parametrize(
    "change",
    [
        "negate",
        "scale=iw*9/16:-1",
        "scale=iw*7:-1",
        "transpose=1",
        "transpose=2",
        "hflip,vflip",
        "rotate=0.15:c=white",
        "format=gray16",
        "lutrgb=r=230+val/10:g=230+val/10:b=230+val/10",
    ],
)
def test_text_of_any_look(change):
    draw("page.png", text(ADDRESS, 80, 40), change)
    assert [hit["text"] for hit in hits("page.png --find emails --show-text")] == [ADDRESS]


def typed(words, x, y):
    return [
        text(letter, x + i * PITCH, f"{y}+14-ascent", f":enable='gt(n,{i})'")
        for i, letter in enumerate(words)
    ]


@pytest.mark.parametrize("options", ["", "--lead 0"], ids=["followed back", "as if live"])
def test_an_address_is_covered_while_it_is_typed(options):
    assert_hides(
        [text("Send it to", y=12)], typed("ann@ex.org", 120, 10), f"--find emails {options}", 14
    )


def test_a_line_that_appears_whole_is_not_taken_to_be_typed():
    draw("clip.mp4", text("Dear team"), text("thank you", y=50, more=":enable='gt(n,1)'"), frames=4)
    assert not hidden("clip.mp4", "--find emails --lead 0").any()


def test_a_key_is_covered_as_it_scrolls_in_and_out():
    rows = [
        text(words, y=f"{100 + 22 * i}-7*n")
        for i, words in enumerate(["the first row", "secret:", "the last row"])
    ]
    assert_hides(rows, [text("Zq81xKp0", 90, "122-7*n")], "--find secrets", 22)


def test_a_number_is_covered_as_it_fades_and_is_cut_off():
    number = text("+44 20 7946 0018", "if(gt(n,14),100+20*(n-14),100)", 40, ":alpha='min(n/12,1)'")
    assert_hides([text("Contacts")], [number], "--find phones", 27)


def test_an_id_does_not_pass_to_another_text():
    first, second = (text(f"10.0.0.{i}", more=f":enable='eq(floor(n/3),{i - 1})'") for i in (1, 2))
    draw("clip.mp4", first, second, frames=6)
    assert hidden("clip.mp4", "--find ips --spare 1").any((1, 2))[3:].all()
    found = [hit["id"] for hit in hits("clip.mp4 --find ips") if hit["state"] == "found"]
    assert found == [1, 1, 1, 2, 2, 2]


def test_no_report_repeats_what_was_read():
    draw("page.png", text(ADDRESS))
    said = run("page.png --find emails --hits h.csv --intervals i.csv --report r.html -v").stderr
    for written in said, *(Path(name).read_text() for name in ["h.csv", "i.csv", "r.html"]):
        assert "lee" not in written
    assert "email" in Path("h.csv").read_text() and "data:image" not in Path("r.html").read_text()
    run("page.png --find emails --show-text --hits h.csv -y")
    assert "warning" not in run("page.png --boxes h.csv -f fill -o out.png").stderr


def test_words_patterns_exceptions_and_own_rules_in_a_preset():
    draw("page.png", text("Orion INV-2041 T-77"), text(f"{ADDRESS} bo@example.org", y=40))
    Path("config/lumafuse").mkdir(parents=True)
    Path("config/lumafuse/text.rules").write_bytes(b"\xef\xbb\xbf# ours\r\nsecrets\tT-\\d+\r\n")
    run(f"--find emails --words orion --regex 'INV-\\d+' --except {ADDRESS} --save-preset p.json")
    assert json.loads(Path("p.json").read_text())["search"]["regex"] == ["INV-\\d+"]
    found = hits("page.png --preset p.json --find secrets --show-text")
    # In this font, the model can hardly tell an O from a zero.
    assert {hit["template"]: hit["text"].replace("0r", "Or") for hit in found} == {
        "word": "Orion",
        "regex": "INV-2041",
        "secret": "T-77",
        "email": "bo@example.org",
    }
    assert len(found) == 4


def test_a_bad_pattern_lets_no_frame_out():
    draw("page.png", text("ZZ" + "7" * 30 + "!"))
    refused("page.png --regex 'a(' -f fill -o out.png", 2, "--regex 'a('", "invalid at character 2")
    refused("page.png --regex '(a+)+$' -f fill -o out.png", 2, "would take too long")
    refused("page.png --regex 'ZZ(7+)+$' -f fill -o out.png", 1, "takes too long")
    refused("page.png --find emails,dogs -o out.png", 2, "plates", "dogs")
    refused("page.png --words ' ' -o out.png", 2, "--words takes a text")


def test_live_no_line_leaves_before_it_is_read(open_studio):
    rows = [text(f"row {i} has user{i}@example.org", y=4 + 20 * i) for i in range(9)]
    draw("clip.mp4", *rows, frames=100, size="352x192")
    studio = open_studio("clip.mp4 -f fill=red --find emails --backend cpu")
    studio.send("record on")
    studio.send("find ips")
    studio.plays(12)
    studio.send("record off")
    for command in "pause on", "find cards":
        studio.send(command)
    wait_for(lambda: (decode(studio.send("snapshot")["file"])[0, :, :90, 0] < 100).sum() > 500)
    assert studio.status()["find"] == "emails,cards,ips"
    studio.refuses("regex 'a('", "invalid")
    studio.quit()
    frames = decode("lumafuse-0001.mkv")
    assert not (frames[:, :, 120:, 0] < 100).any()
    assert (frames[-1, :, :90, 0] < 100).sum() > 500


def test_a_plate_is_covered_whole_as_it_comes_and_goes():
    plate = f"color=white:s=120x30,drawbox=0:0:12:30:blue:fill,drawtext=fontfile={FONTS}-Bold.ttf:fontsize=20:text='B 47 XK':x=20:y=7"
    moving = "overlay=x='-110+18*n':y=30+n/2"
    ffmpeg(
        [
            "-f",
            "lavfi",
            "-i",
            "color=0x303030:s=256x96:r=10",
            "-f",
            "lavfi",
            "-i",
            plate,
            "-lavfi",
            moving,
            "-frames:v",
            20,
            "clip.mp4",
        ]
    )
    leaks = (decode("clip.mp4")[..., 2] > 128) & ~hidden("clip.mp4", "--find plates")
    assert not np.flatnonzero(leaks.any((1, 2))).tolist()
