"""Following what the user points at, with the real model."""

from pathlib import Path

import pytest
from tools import PORTRAIT, ffmpeg, hits, needs_model, refused, run

# The portrait's head, 48x56, is at (20 + 4 n, 40) in frame n, at ten frames a second.
AT_ONE_SECOND = "--track 60,40,48,56@1"


@pytest.fixture(autouse=True)
def tracker_model(models):
    needs_model("nanotrack_head.onnx")


def make_walk(path="clip.mkv", shown="1", after="null", frames=30):
    head = "[1]crop=240:280:140:100,scale=48:56[head]"
    graph = f"{head};[0][head]overlay=x='20+4*round(10*t)':y=40:enable='{shown}',{after}"
    back = "color=0x60a070:s=224x128:r=10,noise=alls=20"
    ffmpeg(["-f", "lavfi", "-i", back, "-i", PORTRAIT, "-lavfi", graph, "-frames:v", frames, path])


def is_on_head(hit):
    x = 20 + 4 * hit["frame"]
    return (
        hit["x"] < x + 12
        and hit["x"] + hit["w"] > x + 36
        and hit["y"] < 50 < 86 < hit["y"] + hit["h"]
    )


@pytest.mark.parametrize(("backend", "frames"), [("cpu", 30), ("gpu", 12)])
def test_it_is_followed_both_ways(backend, frames):
    make_walk(frames=frames)
    found = hits(f"clip.mkv {AT_ONE_SECOND} --backend {backend}")
    assert [hit["frame"] for hit in found] == list(range(frames))
    assert all(is_on_head(hit) and hit["w"] < 80 for hit in found)
    assert {(hit["template"], hit["id"]) for hit in found} == {("track", 1)}


def test_a_span_and_a_cut_end_it():
    make_walk(
        after="negate=enable='lt(n,5)+gte(n,20)',geq=lum='if(lt(N,5)+gte(N,20),mod(X*Y,255),lum(X,Y))':cb='cb(X,Y)'"
    )
    assert [hit["frame"] for hit in hits(f"clip.mkv {AT_ONE_SECOND}:0.8-1.5")] == list(range(8, 15))
    assert [hit["frame"] for hit in hits(f"clip.mkv {AT_ONE_SECOND}")] == list(range(5, 20))
    assert (
        "2.00-2.10 s: track ends at a scene cut"
        in run(f"clip.mkv {AT_ONE_SECOND} -f fill -o out.mkv").stderr
    )


def test_a_loss_is_reported_and_the_box_grows_until_a_second_track_corrects_it():
    make_walk(shown="not(between(n,12,19))")
    said = run(f"clip.mkv {AT_ONE_SECOND} -f fill -o out.mkv --report page.html").stderr
    assert (
        "1.20-" in said and "may be lost" in said and "may be lost" in Path("page.html").read_text()
    )
    widths = [hit["w"] for hit in hits(f"clip.mkv {AT_ONE_SECOND}")]
    assert widths[19] > 1.3 * widths[11]
    late = [
        hit
        for hit in hits(f"clip.mkv {AT_ONE_SECOND} --track 100,40,48,56@2")
        if hit["frame"] >= 20
    ]
    assert [hit["frame"] for hit in late] == list(range(20, 30)) and all(map(is_on_head, late))


def test_no_frame_leaves_that_it_cannot_reach():
    make_walk(frames=15)
    hide = "-f fill -o out.mkv"
    refused(f"clip.mkv --track 60,40,48,56@9 {hide}", 1, "the input ends before 9.00 s")
    refused(f"clip.mkv --start 1.3 {AT_ONE_SECOND} {hide}", 1, "without passing 1.00 s")
    data = Path("clip.mkv").read_bytes()
    refused(f"- {AT_ONE_SECOND} {hide}", 1, "cannot follow backward", input=data)
    assert len(hits(f"- {AT_ONE_SECOND}:1-", input=data)) == 5
    refused(f"clip.mkv --track 300,40,48,56@1 {hide}", 1, "outside the 224x128 picture")
    refused(f"clip.mkv {AT_ONE_SECOND}:2-3 {hide}", 2, "a span around that time")
    refused(f"clip.mkv {AT_ONE_SECOND} --no-follow {hide}", 2, "--no-follow")


def test_the_studio_keeps_following_when_its_search_changes(open_studio):
    make_walk()
    studio = open_studio("clip.mkv -f fill=on=hits --box 0,0,2,2 --backend cpu")
    for command in "pause on", "seek 1", "track 60,40,48,56", "step", "faces on", *["step"] * 6:
        studio.send(command)
    assert studio.status()["withholding"] is None
    studio.send("seek 2.5")
    assert "without passing 1.00 s" in studio.status()["withholding"]
    assert "--track '60,40,48,56@1.000000:1.000000-'" in studio.send("export-command")["command"]
