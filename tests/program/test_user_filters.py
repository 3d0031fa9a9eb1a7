"""Filter files in exports. test_studio.py reloads them in the window."""

import json
from pathlib import Path

import numpy as np
import pytest
from tools import ROOT, decode, make_moving_clip, preload, refused, run, save_image, texture

ADD = """FILTER(mine, "Adds to the luma", PER_PIXEL,
       NUMBER(amount, 1, -50, 50, "how much") REAL(gain, 1.0f, 0, 2, "a factor"))
{
    p.y = valid_luma((int)(p.y * arg.gain) + arg.amount, at.levels);
    return p;
}
"""


@pytest.fixture
def levels():
    picture = texture(40, 24) // 2
    save_image("in.png", picture)
    return picture


def filtered(chain, more=()):
    run(["in.png", "-f", chain, "-y", "-o", "out.pgm", *more])
    return decode("out.pgm", "gray")[0, :, :, 0]


def test_parameters_and_fusion(levels):
    Path("mine.cl").write_text(ADD)
    assert np.array_equal(filtered("./mine.cl"), levels + 1)
    chain = "mine.cl=3:gain=0.5,invert,./mine.cl=amount=-2"
    assert np.array_equal(filtered(chain), 255 - (levels // 2 + 3) - 2)
    assert np.array_equal(filtered(chain, ["--no-fuse"]), 255 - (levels // 2 + 3) - 2)
    source = run("in.png -f gray,./mine.cl=amount=3,highlight --dump-kernel").stdout.decode()
    assert source.count("kernel void") == 1
    assert "how much (-50 to 50, default 1)" in run("filters -f mine.cl").stdout.decode()
    refused("in.png -f mine.cl=amount=51 -o x.png", 2, "mine.cl", "from -50 to 50")
    refused("in.png -f mine.cl=size=1 -o x.png", 2, "amount, gain")


def test_built_in_filters_work_as_files():
    make_moving_clip(size="96x72")
    names = ["sharpen", "posterize=9", "pixelate=8", "highlight", "sobel=on=hits"]
    names += ["threshold_otsu=on=hits:pad=4", "threshold_adaptive=on=rest:pad=9"]
    files = [
        f"{ROOT}/kernels/filters/{n.split('=')[0]}.cl{''.join(n.partition('=')[1:])}" for n in names
    ]
    built_in = [
        name.replace("=", ":", 1).replace("_", "=") if "_" in name else name for name in names
    ]
    outputs = [
        run(["clip.mkv", "-t", "patch.png", "--frames", 2, "-f", ",".join(chain), "-o", "-"]).stdout
        for chain in (files, built_in)
    ]
    assert outputs[0] == outputs[1]


def test_files_as_people_save_them(levels):
    text = (
        "// FILTER(decoy) { and é\n/* } */\n"
        + ADD.replace(") REAL", "),\n REAL").rstrip()
        + " // end"
    )
    Path('my, "é".cl').write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert np.array_equal(filtered("'my, \"é\".cl'=7"), levels + 7)


def test_names_belong_to_their_file(levels):
    text = """#define ROWS %d
        enum { FIRST = ROWS, SECOND };
        typedef struct { int width; } block;
        constant int width = 0, steps[2] = {FIRST, SECOND};
        int between(block b) { return b.width + steps[1]; }
        static int min(int a) { return a; }
        FILTER(gray, "") { p.y += min(between((block){at.width - 40})) + width; return p; }"""
    Path("a.cl").write_text(text % 1)
    Path("b.cl").write_text((text % 10).replace("int width = 0, ", "int ").replace("+ width", ""))
    assert np.array_equal(filtered("a.cl,gray,b.cl,gamma=1"), levels + 2 + 11)


def test_the_examples_do_what_they_say():
    save_image("flat.png", np.full((60, 80, 3), (200, 100, 40)))
    stripes = np.tile(np.arange(80) * 3, (60, 1))
    save_image("in.png", stripes)
    examples = ROOT / "examples/filters"
    run(f"flat.png -f {examples}/vignette.cl=0.5 -o out.png")
    assert (
        np.abs(decode("out.png")[0, [30, 0], [40, 0]] - [(200, 100, 40), (100, 50, 20)]).max() <= 2
    )
    rippled = filtered(f"{examples}/ripple.cl=5:length=40")
    assert list(rippled[[0, 10, 30], 40]) == [120, 135, 105]
    edge = np.where(stripes < 120, 50, 200)
    speckled = edge.copy()
    speckled[20, 20] = 75
    save_image("in.png", speckled)
    assert np.abs(filtered(f"{examples}/oil.cl") - edge).max() == 1


def test_time_counts_seconds():
    make_moving_clip()
    Path("clock.cl").write_text('FILTER(clock, "") { p.y = 16 + round(at.time * 100); return p; }')
    run("clip.mkv --start 0.2 --frames 3 -f clock.cl -o out.mkv --codec ffv1")
    assert list(decode("out.mkv", "gray", "extractplanes=y,setrange=pc")[:, 0, 0, 0]) == [
        36,
        40,
        44,
    ]


@pytest.mark.parametrize(
    "old, new, complaint",
    [
        ("arg.amount", "arg.amuont", "bad.cl:4:"),
        ("valid_luma", "missing", "bad.cl:4:11: "),
        ("return p;", "", "bad.cl:6:1: "),
        ("amount", "half", "bad.cl:1:1: "),
    ],
)
def test_a_compile_error_names_the_users_line(levels, old, new, complaint):
    Path("good.cl").write_text(ADD)
    Path("bad.cl").write_text(ADD.replace(old, new))
    message = run("in.png -f gray,good.cl,bad.cl -o out.png", 1).stderr
    assert (
        f"lumafuse: {complaint}" in message
        and "good.cl" not in message
        and "lf_user" not in message
    )
    assert not Path("out.png").exists()


@pytest.mark.parametrize(
    "old, new, phrases",
    [
        ("FILTER", "filter", ["bad.cl:1:", "no FILTER"]),
        ("}", "", ["bad.cl:3:", "never closed"]),
        ("1, -50", "99, -50", ["bad.cl:2:", "default of amount"]),
        ("gain, 1", "amount, 1", ["bad.cl:2:", "two parameters"]),
        ("gain, 1", "pad, 1", ["bad.cl:2:", "'pad'"]),
        ("-50, 50,", "50,", ["bad.cl:2:", "NUMBER(name, default, min, max"]),
        ("PER_PIXEL", "FAST", ["bad.cl:1:", "'FAST'"]),
        ("PER_PIXEL", "READS_WINDOW", ["bad.cl:1:", "radius"]),
        ("{", '{\n#include "other.cl"', ["bad.cl:4:", "#include"]),
        ("{", "{\0", ["bad.cl", "UTF-8"]),
        ("{", "{" + " " * 2**20, ["bad.cl", "1 MiB"]),
    ],
    ids=range(11),
)
def test_a_bad_declaration_names_its_line(levels, old, new, phrases):
    Path("bad.cl").write_text(ADD.replace(old, new))
    refused("in.png -f bad.cl -o out.png", 1, *phrases)


def test_no_export_goes_on_without_the_filter(tmp_path):
    make_moving_clip()
    Path("mine.cl").write_text(ADD)
    export = "clip.mkv -f mine.cl -o out.mp4"
    refused("clip.mkv -f gone.cl -o out.mp4", 1, "gone.cl", "No such file")
    refused("clip.mkv -f mine.cl -t patch.png --hits mine.cl -y", 2, "is a filter")
    for backend in ["cpu", "reference"]:
        refused(f"{export} --backend {backend}", 1, "mine.cl needs an OpenCL device")
    refused(export, 1, "needs an OpenCL device", env={"OCL_ICD_VENDORS": str(tmp_path)})
    failing = {"FAILING_CALL": "clEnqueueNDRangeKernel", "FAILING_FROM": "9"}
    refused(export, 1, "cannot take over mine.cl", env={**preload("opencl_faults"), **failing})


def test_the_benchmark_times_a_chain():
    Path("mine.cl").write_text(ADD)
    for chain, backends in [("sobel", ["cpu", "gpu"]), ("mine.cl", ["gpu"])]:
        results = json.loads(run(f"bench -f {chain} --size 96x72 --json").stdout)
        assert results["filters"] == chain and "search" not in results
        assert [row["backend"] for row in results["chain"]] == backends
