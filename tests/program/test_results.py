"""Known answers, through the whole program."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from tools import (
    BACKENDS,
    decode,
    ffmpeg,
    make_clip,
    make_moving_clip,
    raw_frames,
    read_lines,
    run,
    save_image,
    texture,
)


@pytest.mark.parametrize("backend", BACKENDS)
def test_threshold_of_a_tiny_image(backend):
    Path("in.pgm").write_text("P2\n5 2\n255\n10 130 128 200 0\n255 126 127 128 100\n")
    run(f"in.pgm -f threshold=128 -o out.pgm --backend {backend}")
    assert list(Path("out.pgm").read_bytes()[-10:]) == [0, 255, 255, 255, 0, 255, 0, 0, 255, 0]


@pytest.mark.parametrize("backend", ["cpu", "gpu"])
@pytest.mark.parametrize("method", ["ncc", "ssd"])
def test_patches_are_found_where_they_were_cut(backend, method):
    picture = np.dstack([texture(1500, 1000, seed, 3) for seed in range(3)])
    save_image("scene.png", picture)
    places = [(623, 774), (0, 0), (1436, 0), (0, 952), (1436, 952)]
    for index, (x, y) in enumerate(places):
        save_image(f"{index}.png", picture[y : y + 48, x : x + 64])
    templates = " ".join(f"-t {index}.png" for index in range(len(places)))
    run(f"scene.png {templates} --method {method} --backend {backend} --hits hits.jsonl")
    hits = read_lines("hits.jsonl")
    assert [(h["template"], h["x"], h["y"], h["w"], h["h"], h["score"]) for h in hits] == [
        (f"{index}.png", x, y, 64, 48, 1) for index, (x, y) in enumerate(places)
    ]


def test_backends_and_fusion_give_the_same_bytes_and_hits():
    make_moving_clip()
    results = set()
    for choice in [*BACKENDS, "gpu --no-fuse", "cpu --no-fuse --threads 3 --simd portable"]:
        chain = "-f gray,threshold=100,highlight=color=red:width=2"
        video = run(
            f"clip.mkv -t patch.png {chain} -o - --hits hits.jsonl -y --backend {choice}"
        ).stdout
        results.add((video, Path("hits.jsonl").read_text()))
    assert len(results) == 1
    hits = read_lines("hits.jsonl")
    assert [(h["frame"], h["time"], h["x"], h["y"]) for h in hits] == [
        (n, n / 25, 10 + 2 * n, 40) for n in range(25)
    ]
    assert list(hits[0]) == "frame time template x y w h score scale state id".split()


def test_a_template_as_large_as_the_frame():
    save_image("all.png", texture(97, 61))
    for backend in BACKENDS:
        hit = json.loads(run(f"all.png -t all.png --hits - --backend {backend}").stdout)
        assert (hit["x"], hit["y"], hit["score"]) == (0, 0, 1)


def test_every_instance_is_reported_up_to_the_limit():
    patch = texture(16, 16, grain=2)
    save_image("patch.png", patch)
    save_image("scene.png", np.tile(patch, (3, 5)))
    run("scene.png -t patch.png --hits all.jsonl")
    places = [(x, y) for y in (0, 16, 32) for x in (0, 16, 32, 48, 64)]
    assert [(h["x"], h["y"]) for h in read_lines("all.jsonl")] == places
    assert "--max-hits" in run("scene.png -t patch.png --hits few.jsonl --max-hits 4").stderr
    assert [(h["x"], h["y"]) for h in read_lines("few.jsonl")] == places[:4]
    run("scene.png -t patch.png --hits part.jsonl --region 10,10,40,30")
    assert [(h["x"], h["y"]) for h in read_lines("part.jsonl")] == [(16, 16), (32, 16)]


def test_transparent_pixels_do_not_count():
    scene = texture(120, 90)
    alpha = np.where(texture(40, 32, 5, 8) > 100, 128, 127)
    patch = np.where(alpha == 128, scene[20:52, 50:90], texture(40, 32, 9))
    save_image("scene.png", scene)
    save_image("patch.png", np.dstack([patch, patch, patch, alpha]))
    for backend in BACKENDS:
        hit = json.loads(run(f"scene.png -t patch.png --hits - --backend {backend}").stdout)
        assert (hit["x"], hit["y"], hit["score"]) == (50, 20, 1)


def test_highlight_is_in_colour_on_gray_input_and_touches_nothing_else():
    scene = texture(80, 60)
    save_image("scene.png", scene)
    save_image("patch.png", scene[11:31, 21:51])
    run("scene.png -t patch.png -f gray,highlight=red:2 -o out.png")
    expected = np.dstack([scene] * 3)
    expected[11:31, 21:51] = (255, 0, 0)
    expected[13:29, 23:49] = scene[13:29, 23:49, None]
    assert np.abs(decode("out.png")[0] - expected).max() <= 1


def test_no_filter_changes_no_byte():
    make_clip("clip.mp4")
    run("clip.mp4 -o out.mkv --codec ffv1")
    assert raw_frames("out.mkv") == raw_frames("clip.mp4")


def test_a_chain_may_be_typed_loosely():
    make_clip("clip.mp4")
    strict = run("clip.mp4 -f gray,threshold=90 -o -").stdout
    for chain in [
        " Grey , THRESHOLD = 90 ",
        "grayscale,threshold=level=90,",
        "gray,threshold='90'",
    ]:
        assert run(["clip.mp4", "-f", chain, "-o", "-"]).stdout == strict


def test_names_stay_text():
    name, video = '=1+1, "é:字" %d.PNG', "http: 100%d, 'x'.MP4"
    make_moving_clip()
    Path("patch.png").rename(name)
    ffmpeg(["-i", "clip.mkv", "-c", "copy", "-f", "mp4", f"file:{video}"])
    env = {"LC_ALL": "de_DE.UTF-8"}
    run([video, "-t", name, "--hits", "hits.jsonl", "-o", "out: %d.MP4"], env=env)
    assert read_lines("hits.jsonl")[1]["template"] == name
    assert len(decode("out: %d.MP4")) == 25
    run([video, "-t", name, "--hits", "hits.CSV"], env=env)
    row = list(csv.DictReader(Path("hits.CSV").read_text().splitlines()))[1]
    assert (row["template"], row["time"], row["x"]) == ("'" + name, "0.04", "12")


def test_the_demo_finds_its_rocket_in_every_frame():
    run("--hits hits.jsonl --stats stats.json")
    assert [h["frame"] for h in read_lines("hits.jsonl")] == list(range(240))
    stats = read_lines("stats.json")[0]
    search = stats["stages"]["search"]
    assert (stats["frames"], stats["drops"]) == (240, 0)
    assert 0 < search["median"] <= search["p99"] <= search["max"]


def test_the_chain_is_one_kernel_unless_unfused():
    chain = "-f gray,threshold,highlight --dump-kernel"
    assert run(chain).stdout.count(b"kernel void") == 1
    assert run(f"{chain} --no-fuse").stdout.count(b"kernel void") == 3


def test_listings():
    filters = run("filters").stdout.decode()
    assert all(
        word in filters for word in ["gray", "threshold", "level", "0 to 255", "highlight", "width"]
    )
    assert "compute units" in run("devices").stdout.decode()
    assert "--min-score" in run("--help").stdout.decode()


@pytest.mark.parametrize("backend", ["cpu", "gpu"])
def test_the_stages_add_up_to_the_frame_time(backend):
    make_moving_clip()
    run(f"clip.mkv -t patch.png --backend {backend} -o out.y4m --stats stats.json")
    medians = {name: ms["median"] for name, ms in read_lines("stats.json")[0]["stages"].items()}
    assert list(medians) == ["frame", "upload", "search", "model", "filter", "download", "host"]
    assert medians.pop("frame") == pytest.approx(sum(medians.values()), rel=1e-3)
    assert min(medians["search"], medians["filter"], medians["host"]) > 0


@pytest.mark.threads
def test_threads_change_nothing_in_a_whole_export():
    make_moving_clip(more="-f lavfi -i sine=d=1 -crf 12")
    options = "clip.mkv -t patch.png --scales 0.8:1.2 -f sharpen,blur,threshold=otsu --backend cpu"
    for threads in [1, 4]:
        run(f"{options} --threads {threads} --hits {threads}.csv --codec ffv1 -o {threads}.mkv")
    assert raw_frames("1.mkv") == raw_frames("4.mkv")
    assert Path("1.csv").read_text() == Path("4.csv").read_text()


def test_the_benchmark_reports_both_backends():
    make_moving_clip()
    results = json.loads(run("bench clip.mkv --size 96x72 --json").stdout)
    assert [row["backend"] for row in results["chain"] + results["search"]] == ["cpu", "gpu"] * 2
    assert results["search"][0]["template"] == "64x64"
    assert set(results["gpu_wins_from"]) == {"chain", "search"}
    assert "pinned_upload_gb_s" in results["ceilings"]
    assert "patch.png" in run("bench clip.mkv -t patch.png --backend cpu").stdout.decode()
