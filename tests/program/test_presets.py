import json
import os
import shlex
from pathlib import Path

import pytest
from tools import make_moving_clip, refused, run

SEARCH = "--method ssd --min-score 0.93 --scales 0.9:1.1 --region 2,4,150,100 --max-hits 9"
SEARCH += " --match-color --keep-score 0.9 --hold 1:00 --lead 0 --all-boxes"
CHAIN = "gamma=2.2,threshold=adaptive:5:on=rest:pad=3,highlight=red:width=2"


@pytest.fixture(autouse=True)
def clip():
    make_moving_clip(seconds=0.2)


def result(arguments, **more):
    return run(f"{Path('clip.mkv').resolve()} {arguments} -o -", **more).stdout


def test_a_preset_gives_what_its_options_give():
    options = f"-t patch.png -f {CHAIN} {SEARCH}"
    expected = result(f"{options} --save-preset first.json")
    assert result("--preset first.json") == expected != result("-t patch.png -f gray")
    assert (
        run("clip.mkv --preset first.json --hits -").stdout
        == run(f"clip.mkv {options} --hits -").stdout
    )
    assert run("--preset first.json --save-preset -").stdout == Path("first.json").read_bytes()
    assert json.loads(Path("first.json").read_text())["search"] == {
        "method": "ssd", "min-score": 0.93, "max-hits": 9, "region": [2, 4, 150, 100],
        "scales": [0.9, 1.1], "match-color": True, "keep-score": 0.9, "hold": 60, "lead": 0,
        "no-follow": False, "all-boxes": True,
    }  # fmt: skip


def test_options_override_it_in_any_order():
    os.link("patch.png", "other.png")
    run(f"-t patch.png -f {CHAIN} {SEARCH} --save-preset p.json")
    changed = json.loads(
        run("-f gray --hold 2 --preset p.json -t other.png --match-color=no --save-preset -").stdout
    )
    original = json.loads(Path("p.json").read_text())
    assert changed == {
        **original,
        "filters": [{"filter": "gray"}],
        "templates": ["other.png"],
        "search": {**original["search"], "hold": 2, "match-color": False},
    }


def test_paths_move_with_the_file():
    for folder in ["projét/presets", "projét/logos", "elsewhere"]:
        Path(folder).mkdir(parents=True)
    template = 'projét/logos/café, "日本".png'
    os.link("patch.png", template)
    Path("projét/presets/a=b").write_text(
        'FILTER(a, "", REAL(x, 1, 0, 9)) { p.y /= arg.x; return p; }'
    )
    options = f"-t {shlex.quote(template)} -f 'projét/presets/a\\=b=2.5,highlight'"
    expected = result(f"{options} --save-preset projét/presets/p.json")
    saved = json.loads(Path("projét/presets/p.json").read_text())
    assert saved["templates"] == ['../logos/café, "日本".png']
    assert saved["filters"][0] == {"filter": "./a=b", "x": 2.5}
    os.rename("projét", "moved")
    os.symlink("../moved/presets/p.json", "elsewhere/link.json")
    for path in ["../moved/presets/p.json", "link.json"]:
        assert result(f"--preset {path}", cwd="elsewhere") == expected


def test_a_file_edited_by_hand():
    os.link("patch.png", "é.png")
    text = """\n{"search": {"scales": "0.9:1.1", "hold": "0:02", "max-hits": 4.0},
        \t"templates": ["\\u00e9.png"], "comment": "für später",
        "filters": [{"filter": "threshold", "level": "otsu"}, "Grey", {"width": "5", "colour": "#ff0000", "filter": "highlight"}], "version": 1}\n\n"""
    Path("p.json").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    options = (
        "-t é.png -f threshold=otsu,gray,highlight=red:5 --scales 0.9:1.1 --hold 2 --max-hits 4"
    )
    assert run("--preset p.json --save-preset -").stdout == run(f"{options} --save-preset -").stdout


GOOD = """{
  "version": 1,
  "filters": [
    {"filter": "threshold", "level": 100},
    {
      "filter": "threshold",
      "level": 101
    }
  ],
  "templates": ["patch.png",
                "./patch.png"],
  "search": {
    "method": "ncc",
    "no-follow": false
  }
}"""


@pytest.mark.parametrize(
    "old, new, line, phrase",
    [
        ("101", "256", 7, "from 0 to 255"),
        ("101", "null", 7, "'null'"),
        ('"level": 101', '"levle": 101', 7, "levle"),
        ('"threshold",\n', '"treshold",\n', 6, "unknown filter 'treshold'"),
        ('"threshold",\n', '"gone.cl",\n', 6, "gone.cl"),
        ('"filter": "threshold",\n', "\n", 5, "a filter is"),
        ("./patch.png", "gone.png", 11, "gone.png"),
        ('"./patch.png"', "7", 11, "path"),
        ("ncc", "sad", 13, "ncc|ssd"),
        ("false", '"maybe"', 14, "true or false"),
        ("no-follow", "output", 14, "unknown search setting"),
        ("no-follow", "method", 14, "duplicate"),
        ("search", "serach", 12, "unknown key"),
        ("100},", "100}", 5, "expected"),
        ('"templates": [', '"templates": 3, "comment": [', 10, "a list"),
        ('"version": 1', '"new": 0,\n"version": 2', 3, "newer lumafuse"),
        ('"version": 1,', "", 1, "version"),
        ("ncc", "caf\udce9", 13, "UTF-8"),
        (GOOD, "", 1, "expected"),
        (GOOD, "[1]", 1, "object"),
    ],
    ids=range(20),
)
def test_a_mistake_is_named_with_its_line(old, new, line, phrase):
    text = GOOD.replace(old, new).replace("\n", "\r\n")
    Path("p.json").write_bytes(text.encode(errors="surrogateescape"))
    refused("clip.mkv --preset p.json -o out.mp4", 1, f"p.json:{line}: ", phrase)


def test_saving_loses_nothing():
    Path("p.json").write_text(GOOD)
    refused("-f gray --save-preset p.json", 1, "-y")
    refused("-t gone.png --save-preset p.json -y", 1, "gone.png")
    refused("clip.mkv --preset p.json --hits p.json -y", 2, "is the preset")
    refused("-t patch.png --save-preset patch.png -y", 2, "is a template")
    assert Path("p.json").read_text() == GOOD
    run("--preset p.json --hold 1 --save-preset p.json -y")
    assert json.loads(Path("p.json").read_text())["search"]["hold"] == 1
