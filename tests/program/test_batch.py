"""Several inputs and folders in one run."""

import os
import pty
import shutil
import signal
from pathlib import Path

import pytest
from browser import shown_by_browser
from tools import (
    decode,
    ffmpeg,
    make_clip,
    make_moving_clip,
    raw_frames,
    read_lines,
    refused,
    run,
    start,
    wait_for,
)

HIDE = "-t patch.png -f fill --backend cpu"


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*.*"))


@pytest.fixture
def folder():
    Path("in/deep").mkdir(parents=True)
    make_moving_clip("in/a.mp4")
    make_moving_clip("in/deep/b.MOV", size="192x96")
    make_clip("in/empty.avi")
    ffmpeg("-i in/a.mp4 -frames:v 1 in/photo.png")


@pytest.mark.threads
def test_each_input_gets_what_a_run_of_its_own_gives(folder):
    Path("in/notes.txt").write_text("no video")
    Path("in/.hidden.mp4").write_text("no video")
    more = "--hits lists/{name}.jsonl --crf 0"
    lines = run(f"in {HIDE} -o out/{{name}}.{{ext}} {more}").stderr.splitlines()
    assert files_in("out") == ["a.mp4", "b.MOV", "empty.mp4", "photo.png"]
    assert len(lines) == 4 and "tags" in lines[1] and "in/notes.txt" in lines[0]
    assert "4 of 4 files, 76 frames" in lines[2] and "nothing was found in in/empty.avi" in lines[3]
    for source, name in ("in/a.mp4", "a.mp4"), ("in/deep/b.MOV", "b.MOV"):
        run(f"{source} {HIDE} --crf 0 -o alone.mp4 --hits alone.jsonl -y")
        assert raw_frames(f"out/{name}") == raw_frames("alone.mp4")
        assert read_lines(f"lists/{Path(name).stem}.jsonl") == read_lines("alone.jsonl")
    assert decode("out/photo.png")[0, 42:62, 12:40].max() == 0


def test_a_bad_file_is_named_and_the_rest_go_on(folder):
    Path("in/bad.mp4").write_text("no video")
    message = run(f"in missing.mp4 {HIDE} -o out/{{name}}.mp4", 1).stderr
    assert files_in("out") == ["a.mp4", "b.mp4", "empty.mp4", "photo.mp4"]
    assert "4 of 6 files" in message
    assert all(name in message.splitlines()[-1] for name in ("2 failed", "in/bad.mp4", "missing"))


def test_clashes_are_refused_before_anything_is_written(folder):
    refused("in/a.mp4 in/empty.avi -o out.mp4", 2, "would both be written to out.mp4", "{name}")
    refused(f"in {HIDE} -o out/{{name}}.mp4 --hits all.csv", 2, "both be written to all.csv")
    refused("in -o in/{name}.mp4 -y", 2, "in/a.mp4 is the input")
    shutil.copy("in/a.mp4", "in/a2.mp4")
    refused("in -o in/{name}2.mp4 -y", 2, "in/a2.mp4 is an input, and the output of another")
    shutil.copy("in/a.mp4", "in/deep/a.mkv")
    refused("in -o out/{name}.mp4", 2, "in/a.mp4 and in/deep/a.mkv", "out/a.mp4")


def test_what_suits_one_input_only_is_refused(folder):
    refused("in/a.mp4 out.mp4", 2, "unexpected 'out.mp4'", "-o")
    refused(f"in {HIDE} --spare 1 -o out/{{name}}.mp4", 2, "--spare takes one input")
    refused("in --window -o out/{name}.mp4", 2, "take one input")
    refused("in -t none.png -o out/{name}.mp4", 1, "none.png")
    refused("in --find faces --models none -o out/{name}.mp4", 1, "get-models")
    Path("bare").mkdir()
    refused("bare -o out/{name}.mp4", 1, "bare has no videos or photos")


def test_a_name_stays_text():
    Path("in").mkdir()
    make_clip("clip.mp4", "-frames:v 1")
    names = ["100%d", "{name} {ext}", "a:b", "<b>&", "two.dots"]
    for name in names:
        shutil.copy("clip.mp4", f"in/{name}.mp4")
    run("in --box 0,0,9,9 -o out/{name}.png --report page.html")
    assert files_in("out") == sorted(f"{name}.png" for name in names)
    run("in -o numbered/{name}-%02d.png")
    assert files_in("numbered") == sorted(f"{name}-01.png" for name in names)
    assert "<b>&" not in Path("page.html").read_text()


def test_skipping_resumes_even_within_the_folder(folder):
    command = f"in {HIDE} -o in/out/{{name}}.{{ext}} --report page.html --skip-existing"
    run(command)
    Path("in/out/a.mp4").rename("in/out/a.partial.mp4")
    stamp, page = Path("in/out/b.MOV").stat().st_mtime_ns, Path("page.html").read_text()
    message = run(command).stderr
    assert "1 of 4 files" in message and "skipped 3" in message and "wrote page-2.html" in message
    assert Path("in/out/a.mp4").exists() and Path("in/out/b.MOV").stat().st_mtime_ns == stamp
    assert Path("page.html").read_text() == page
    assert "skipped all 4 files" in run(command).stderr


def test_one_input_takes_a_name_too(folder):
    assert "wrote new/a.mp4" in run("in/a.mp4 -o new/{name}.{ext}").stderr
    assert "skipped in/a.mp4" in run("in/a.mp4 -o new/a.mp4 --skip-existing").stderr


def test_one_page_has_the_most_doubtful_first(folder):
    Path("in/bad.mp4").write_text("no video")
    ffmpeg("-i in/a.mp4 -vf gblur=sigma=2:enable='floor(n/10)' in/faint.mp4")
    run(f"patch.png in {HIDE} --min-score 0.85 --report pages/all.html", 1)
    page = shown_by_browser("pages/all.html")
    rows = [line.split("\t") for line in page["text"].splitlines() if "\t" in line][1:]
    assert len(rows) == 7 and rows[0][0] == "in/bad.mp4" and "bad.mp4" in rows[0][3]
    kinds = ["doubts" if int(row[1]) else row[3] or "sure" for row in rows[1:]]
    assert list(dict.fromkeys(kinds)) == ["doubts", "nothing was found", "sure"]
    assert page["pictures"] and all(page["pictures"]) and not page["requests"]
    run(f"in/a.mp4 in/faint.mp4 {HIDE} --report pages/{{name}}.html")
    assert files_in("pages") == ["a.html", "all.html", "faint.html"]


def test_an_expectation_names_the_files_that_miss_it(folder):
    both = "in/a.mp4 in/empty.avi -t patch.png --expect"
    assert "in/a.mp4: patch.png should be absent" in run(f"{both} absent", 3).stderr
    assert "in/empty.avi: patch.png should be present" in run(f"{both} present", 3).stderr


def test_a_model_is_loaded_once(models):
    """It is gone after the first input has been opened."""
    for width in 200, 220, 240:
        ffmpeg(f"-i one.png -vf scale={width}:-2 {width}.jpg")
    os.mkfifo("first")
    inputs = "first 200.jpg 220.jpg 240.jpg --threads 1 --backend cpu"
    with start(f"{inputs} --find faces --hits {{name}}.jsonl") as process:
        with open("first", "wb") as pipe:
            (models / "yunet.onnx").unlink()
            pipe.write(Path("one.png").read_bytes())
        assert process.wait() == 0
    assert all(len(read_lines(f"{name}.jsonl")) == 1 for name in ("first", 200, 220, 240))


def test_an_interrupt_leaves_only_whole_files_under_their_names():
    Path("in").mkdir()
    make_clip("in/a.mp4")
    for name in "bcd":
        ffmpeg(f"-stream_loop 2000 -i in/a.mp4 -c copy in/{name}.mp4")
    terminal, other_end = pty.openpty()
    with start("in -f invert --backend cpu -o out/{name}.mp4", stderr=other_end) as process:
        shown = b""
        while b" left" not in shown:
            shown += os.read(terminal, 4096)
        wait_for(Path("out/a.mp4").exists)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    os.close(terminal), os.close(other_end)
    assert "a.mp4" in files_in("out")
    assert all(name == "a.mp4" or ".partial." in name for name in files_in("out"))
    assert all(raw_frames(f"out/{name}") for name in files_in("out"))
