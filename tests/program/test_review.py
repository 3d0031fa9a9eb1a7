"""Analysing a file once, correcting its tracks, exporting it and keeping it as a project."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from remote import connect
from tools import (
    PORTRAIT,
    decode,
    ffmpeg,
    frame_times,
    hits,
    make_clip,
    needs_model,
    refused,
    run,
    save_frames,
    save_image,
    texture,
    wait_for,
)

PATCH = "clip.mkv -t patch.png -f fill=white --backend cpu"


def make_visits(shown="between(n,5,14)+between(n,35,44)"):
    """patch.png, 32x24, is at (10 + 2 n, 40) in those of 50 frames."""
    save_image("patch.png", texture(32, 24))
    graph = f"[0]format=yuv444p[back];[back][1]overlay=10+2*round(t*25):40:format=yuv444:enable='{shown}'"
    sources = "-f lavfi -i color=0x303030:s=160x120:r=25:d=2 -i patch.png -f lavfi -i sine=d=2"
    ffmpeg(f'{sources} -filter_complex "{graph}" -c:v ffv1 -g 5 -c:a pcm_s16le clip.mkv')


@pytest.fixture
def review(open_studio):
    def start(arguments=f"{PATCH} --codec ffv1"):
        studio = open_studio(arguments)
        studio.send("pause on")
        studio.send("analyze")
        return studio

    return start


def tracks(studio):
    return studio.send("tracks")["tracks"]


def covered(studio, more=""):
    """For each exported frame, which pixels are filled."""
    studio.send(f"export out.mkv replace {more}")
    return decode("out.mkv").min(3) > 250


def covered_frames(studio):
    return np.flatnonzero(covered(studio).sum((1, 2)) > 300).tolist()


def test_the_part_at_the_playhead_is_searched_first(open_studio):
    save_image("patch.png", texture(32, 24))
    graph = "overlay=40:40:enable='lt(t,4)+between(t,90,104)'"
    sources = "-f lavfi -i color=0x303030:s=160x120:r=5:d=110 -i patch.png"
    ffmpeg(f'{sources} -filter_complex "{graph}" -c:v ffv1 -g 5 clip.mkv')
    direct = open_studio(PATCH)
    direct.send("analyze")
    expected = tracks(direct)
    direct.quit()

    studio = open_studio(f"{PATCH.replace('cpu', 'reference')} --codec ffv1")
    studio.send("pause on")
    studio.send("seek 99")
    with connect() as waiting:
        waiting.sendall(b'{"command": "analyze"}\n')
        wait_for(lambda: studio.status()["review"])
        early = wait_for(lambda: [own for own in tracks(studio) if own["end"] > 103.9])
        assert early[0]["provisional"] and early[0]["start"] == 97
        # The new start must not cut off the seconds that are found later.
        studio.send(f"time-track {early[0]['id']} 98-106")
        assert json.loads(waiting.makefile().readline())["ok"]
    final = tracks(studio)
    assert [(own["id"], own["start"], own["provisional"]) for own in final] == [
        (own["id"], own["start"], False) for own in expected
    ]
    assert [own["end"] for own in final] == [expected[0]["end"], 106]


@pytest.mark.parametrize(
    "options", ["", "--angles -20:20", "--no-follow", "--start 0.3 --duration 1.2"]
)
def test_the_export_is_that_of_the_command_line_and_of_the_project(review, options):
    make_visits()
    studio = review(f"{PATCH} --codec ffv1 {options}")
    studio.send("export window.mkv")
    studio.send("save clip.lumafuse")
    studio.quit()
    run(f"{PATCH} {options} --codec ffv1 -o direct.mkv")
    os.remove("patch.png")
    run("clip.lumafuse --codec ffv1 -o project.mkv")
    window, direct = decode("window.mkv"), decode("direct.mkv")
    assert (window == decode("project.mkv")).all()
    # A project has corners in sixteenths of a pixel.
    assert (window != direct).any(3).sum((1, 2)).max() <= (40 if "angles" in options else 0)
    assert np.array_equal(frame_times("window.mkv"), frame_times("direct.mkv"))


def test_each_frame_is_shown_as_it_is_written_wherever_one_seeks(review):
    make_visits()
    studio = review()
    first, second = tracks(studio)
    studio.send(f"spare {first['id']}")
    written = covered(studio)
    assert not written[10].any() and written[40].any() and written[33].any()
    for command, frame in [
        ("seek 1.61", 40),
        ("seek 0.41", 10),
        ("seek 1.37", 34),
        ("step back", 33),
        ("step back", 32),
        ("step", 33),
    ]:
        studio.send(command)
        assert int(studio.status()["time"] * 25 + 1e-6) == frame
        shown = decode(studio.send("snapshot")["file"])[0].min(2) > 250
        assert (shown == written[frame]).all()
    assert [track["id"] for track in tracks(studio)] == [first["id"], second["id"]]
    studio.quit()


def test_each_edit_is_undone_and_redone(review):
    make_visits()
    studio = review(f"{PATCH} --codec ffv1 --lead 0 --hold 0")
    first, second = (track["id"] for track in tracks(studio))
    studio.send("seek 0.4")
    states = [covered(studio)]
    for command, frames in [
        (f"time-track {second} 1.2-", [*range(5, 15), *range(30, 45)]),
        (f"move-track {first} 20,30,50,44", [*range(5, 15), *range(30, 45)]),
        (f"split-track {first}", [*range(5, 15), *range(30, 45)]),
        (f"delete-track {first}", [*range(10, 15), *range(30, 45)]),
        ("add-box 0,0,30,30@1.88-1.96", [*range(10, 15), *range(30, 45), 47, 48]),
        ("spare all on", [47, 48]),
    ]:
        studio.send(command)
        states.append(covered(studio))
        assert np.flatnonzero(states[-1].sum((1, 2)) > 300).tolist() == frames
    assert states[2][12, 30:74, 24:74].all() and not states[1][12, 30:40].any()
    for state in states[-2::-1]:
        studio.send("undo")
        assert (covered(studio) == state).all()
    studio.refuses("undo", "nothing to undo")
    for _ in states[1:]:
        studio.send("redo")
    assert (covered(studio) == states[-1]).all()
    studio.refuses("words Ann", "get-models text")
    studio.refuses("words Bob", "get-models text")
    studio.refuses("analyze off", "undo them first")
    studio.refuses("export-command", "save a project")
    studio.quit()


@pytest.mark.threads
def test_edits_outlast_a_new_search_but_spare_nothing_more(review):
    make_visits()
    studio = review(f"{PATCH} --codec ffv1 --lead 0 --hold 0")
    studio.send(f"spare {tracks(studio)[0]['id']} on")
    studio.send("min-score 0.9")
    assert covered_frames(studio) == list(range(35, 45))
    # With a long hold, both visits are one track, which is more than was spared.
    Path("long.json").write_text('{"version": 1, "search": {"hold": 2, "lead": 0}}')
    studio.send("preset long.json")
    assert set(range(5, 45)) <= set(covered_frames(studio))
    studio.quit()


@pytest.mark.threads
def test_another_input_inherits_no_edit(review):
    make_visits()
    shutil.copy("clip.mkv", "other.mkv")
    studio = review()
    studio.send("spare all on")
    studio.send("open other.mkv")
    studio.refuses("undo", "nothing to undo")
    assert {10, 40} <= set(covered_frames(studio))
    studio.quit()


def test_a_recording_without_a_duration_has_an_end(review):
    make_visits()
    Path("piped.mkv").write_bytes(ffmpeg("-i clip.mkv -an -c copy -live 1 -f matroska -"))
    studio = review("piped.mkv --backend cpu")
    studio.send("seek 9")
    assert studio.status()["time"] == pytest.approx(1.96)
    studio.quit()


def test_a_doubt_is_covered_with_one_command(review):
    make_visits("not(between(n,15,29))")
    studio = review(f"{PATCH} --codec ffv1 --lead 0 --hold 0.1")
    doubts = studio.send("doubts")["doubts"]
    assert doubts and 20 not in covered_frames(studio)
    for _ in doubts:
        studio.send("fix-doubt 1")
    assert 20 in covered_frames(studio) and studio.status()["review"]["doubts"] == 0
    studio.refuses("fix-doubt 1", "no doubt")
    studio.quit()


def loudness(path):
    """Of each tenth of a second."""
    samples = np.frombuffer(ffmpeg(f"-i {path} -ac 1 -ar 8000 -f s16le -"), "i2")
    return np.abs(samples[: len(samples) // 800 * 800].reshape(-1, 800).astype(int)).max(1)


def test_silence_holds_in_a_part_a_project_and_a_recording(review):
    make_visits()
    studio = review()
    studio.send("silence 0.5-1")
    studio.send("bleep 1.5-1.8")
    studio.send("restore-sound 1.6-1.7")
    assert len(covered(studio, "0.2-1.8")) == 40
    assert np.flatnonzero(loudness("out.mkv") < 100).tolist() == [3, 4, 5, 6, 7]
    studio.send("save clip.lumafuse")
    run("clip.lumafuse -o project.mkv")
    assert np.flatnonzero(loudness("project.mkv") < 100).tolist() == [5, 6, 7, 8, 9]
    studio.send("silence 0-")
    studio.send("record on")
    studio.send("pause off")
    studio.plays(10)
    studio.send("undo")
    assert studio.status()["recording"] is None and loudness("lumafuse-0001.mkv").max() < 100
    studio.quit()


def test_an_export_copies_and_replaces_only_when_asked(open_studio):
    make_clip("clip.mp4", "-g 10 -pix_fmt yuv420p", seconds=2)
    studio = open_studio("clip.mp4 --box 0,0,40,40@0.1-0.3 -f fill --backend cpu")
    studio.send("export out.mp4 copy")
    changed = (decode("out.mp4") != decode("clip.mp4")).any((1, 2, 3))
    assert changed[5] and not changed[10:].any()
    studio.refuses("export out.mp4", "exists")
    studio.refuses("export clip.mp4 replace", "is the input")
    studio.refuses("export new.mp4 soon", "expected copy")
    studio.quit()


def test_nothing_is_exported_after_a_failed_search(open_studio):
    patch = texture(24, 24)
    save_image("patch.png", patch)
    save_frames("clip.mkv", [np.tile(patch, (1, 3))] * 3)
    studio = open_studio(f"{PATCH} --max-hits 2")
    studio.refuses("export out.mkv", "nothing was exported")
    studio.send("save clip.lumafuse")
    studio.quit()
    refused("clip.lumafuse -o out.mkv", 1, "before its search had ended")


def test_nothing_is_exported_from_a_video_that_has_changed_since_its_search(review):
    make_visits()
    studio = review()
    os.remove("clip.mkv")
    make_visits("between(n,20,24)")
    studio.refuses("export out.mkv", "has changed")
    studio.quit()


def test_a_project_exports_no_part_that_was_not_searched(review):
    make_visits()
    studio = review(f"{PATCH} --duration 1")
    studio.send("save clip.lumafuse")
    studio.quit()
    refused("clip.lumafuse --start 0.5 --duration 1 -o out.mkv", 1, "has not been searched")
    refused("clip.lumafuse --find faces -o out.mkv", 2, "does not go with a project")
    refused("clip.lumafuse -y --hits clip.lumafuse", 2, "is the project")


def test_boxes_by_frame_numbers_are_not_shifted_by_a_part(review):
    make_visits()
    Path("boxes.csv").write_text("frame,x,y,w,h\n30,0,0,40,40\n")
    studio = review("clip.mkv --boxes boxes.csv -f fill=white --codec ffv1 --backend cpu")
    assert covered_frames(studio) == [30]
    studio.refuses("export part.mkv 1-2", "only a frame's number")
    studio.send("save clip.lumafuse")
    studio.quit()
    assert [hit["frame"] for hit in hits("clip.lumafuse")] == [30]
    refused("clip.lumafuse --start 1 -o part.mkv", 1, "only a frame's number")


def test_a_moved_video_is_found_and_a_changed_one_refused(review, open_studio):
    make_visits()
    studio = review()
    studio.send("save clip.lumafuse")
    studio.quit()
    expected = hits("clip.lumafuse")
    os.rename("clip.mkv", "moved.mkv")
    refused("clip.lumafuse -o out.mkv", 1, "clip.mkv, is not there")
    assert hits("clip.lumafuse moved.mkv") == expected != []
    make_visits("between(n,20,24)")
    refused("clip.lumafuse -o out.mkv", 1, "has changed")
    studio = open_studio("clip.mkv --backend cpu")
    studio.refuses("open clip.lumafuse", "has changed")
    studio.refuses("save clip.lumafuse", "another video")
    studio.send("open clip.lumafuse moved.mkv")
    assert studio.status()["review"]["complete"] and len(tracks(studio)) == 2
    studio.quit()


def test_a_small_edit_to_a_large_video_is_noticed_and_a_copy_is_taken(review):
    save_image("patch.png", texture(32, 24))
    ffmpeg("-f lavfi -i color=gray:s=640x480:r=25:d=2 -pix_fmt yuv420p clip.y4m")
    studio = review("clip.y4m -t patch.png -f fill=white --backend cpu")
    studio.send("save clip.lumafuse")
    shutil.copyfile("clip.y4m", "copy.y4m")
    os.utime("copy.y4m", (1, 1))  # the clock may not tick before the edit
    with open("clip.y4m", "r+b") as video:
        video.seek(100_000)  # between the first two blocks that are sampled
        video.write(b"\xff" * 1000)
    studio.refuses("export out.mkv", "has changed")
    studio.refuses("open clip.lumafuse", "has changed")
    refused("clip.lumafuse -o out.mkv", 1, "has changed")
    refused("clip.lumafuse --headless", 1, "has changed")
    studio.send("open clip.lumafuse copy.y4m")
    studio.send("export out.mkv")
    studio.send("save again.lumafuse")
    studio.quit()
    assert len(decode("out.mkv")) == 50
    refused("again.lumafuse clip.y4m -o other.mkv", 1, "has changed")


def test_a_damaged_project_is_named_and_kept(review):
    make_visits()
    studio = review()
    studio.send("save clip.lumafuse")
    text = Path("clip.lumafuse").read_text()
    Path("clip.lumafuse").write_text(
        "\ufeff" + json.dumps(json.loads(text), indent=4), newline="\r\n"
    )
    assert hits("clip.lumafuse")
    for damaged, phrase in [
        (text[:-99], "is damaged"),
        (text.replace(" 32 24 ", " 12 24 "), "checksum"),
        (text.replace('"version": 1', '"version": 2', 1), "newer lumafuse"),
    ]:
        Path("clip.lumafuse").write_text(damaged)
        refused("clip.lumafuse -o out.mkv", 1, phrase)
        studio.refuses("save", phrase)
        assert Path("clip.lumafuse").read_text() == damaged
    studio.quit()


@pytest.mark.threads
def test_edits_survive_a_crash(review, open_studio):
    make_visits()
    studio = review()
    studio.send(f"delete-track {tracks(studio)[0]['id']}")
    wait_for(lambda: list(Path(os.environ["XDG_DATA_HOME"]).rglob("*.lumafuse")))
    studio.process.kill()
    studio.process.wait()
    os.remove("control.sock")
    studio = open_studio("clip.mkv --backend cpu")
    assert studio.status()["question"] == "recovery"
    studio.send("recover")
    assert [track["start"] > 1 for track in tracks(studio)] == [True]
    studio.send("quit ask")
    assert studio.status()["question"] == "quit"
    studio.send("quit discard")
    studio.ends()
    assert not list(Path(os.environ["XDG_DATA_HOME"]).rglob("*.lumafuse"))


def draw_words(words):
    font = "fontfile=/usr/share/fonts/truetype/dejavu/DejaVuSansMono.ttf"
    small = f"drawtext={font}:fontsize=16:text={words}:x=20:y=20:enable='lt(n,4)'"
    large = f"drawtext={font}:fontsize=22:text={words}:x=90:y=70:enable='gte(n,4)'"
    dark = "negate=enable='gte(n,4)'"
    ffmpeg(
        f'-f lavfi -i color=white:s=352x128:r=5:d=1.6 -vf "{small},{large},{dark}" -c:v ffv1 clip.mkv'
    )


def test_a_selected_text_is_found_as_text_or_as_a_thing_and_written_nowhere(models, open_studio):
    needs_model("text_detection.onnx")
    draw_words("Marigold")
    studio = open_studio("clip.mkv --backend cpu")
    studio.send("pause on")
    studio.send("seek 0.2")
    assert studio.send("hide-this 16,16,86,24")["as"] == "text"
    assert studio.status()["filters"] == "blur=on=hits"
    for name, command in [("word", "analyze"), ("selection", "hide-as thing")]:
        studio.send(command)
        studio.send("analyze")
        studio.send(f"save {name}.lumafuse")
        assert "arigold" not in Path(f"{name}.lumafuse").read_text()
        found = hits(f"{name}.lumafuse")
        assert {hit["frame"] for hit in found} == set(range(8))
        assert {hit["template"] for hit in found} == {name}
    studio.send("open word.lumafuse")
    assert studio.status()["review"]["complete"]
    studio.refuses("save-preset", "would repeat a text")
    assert "arigold" not in studio.quit()


def test_hiding_starts_from_a_clean_picture_when_the_demo_is_left(models, open_studio):
    studio = open_studio("--backend cpu")
    studio.refuses("export out.mp4", "needs a file")
    studio.send(["open", PORTRAIT])
    studio.send("hide faces")
    studio.send("export out.png")
    status = studio.status()
    assert status["templates"] == [] and status["filters"] == "blur=on=hits"
    changed = np.abs(decode("out.png") - decode(PORTRAIT))[0].max(2) > 8
    assert changed[150:300, 200:330].mean() > 0.5 and changed[500:].mean() < 0.01
    studio.quit()
