"""The help opens with commands that work."""

import shlex
from pathlib import Path

from tools import make_clip, run, save_image, texture


def test_the_examples():
    opening = run("--help").stdout.decode().split("\n\n")[0].splitlines()
    examples = [shlex.split(line)[1:] for line in opening if line.startswith("  lumafuse ")]
    assert len(examples) == 5
    make_clip("talk.mp4", seconds=0.2)
    save_image("logo.png", texture(48, 48))
    for words in examples:
        if "faces" in words or "/dev/video0" in words:
            # These need the models or a camera. With --version, the options are only checked.
            run([*words, "--version"])
        else:
            assert "has no effect" not in run([*words, "--backend", "cpu"]).stderr
    assert all(Path(name).stat().st_size for name in ["clean.mp4", "hits.csv", "graded.mp4"])
