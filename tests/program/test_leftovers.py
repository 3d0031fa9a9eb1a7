"""The temporary files of killed runs do not pile up."""

import os
import subprocess
from pathlib import Path

from tools import decode, make_clip, run, start, wait_for


def temporaries(folder="."):
    return set(Path(folder).glob(".lumafuse-*"))


def test_the_next_run_removes_a_killed_ones_files_and_no_others():
    make_clip("in.y4m", size="64x48", seconds=2)
    Path(".lumafuse-settings").touch()

    def start_unfinished(name):
        before = temporaries()
        process = start(f"- -o {name}.mkv --stats {name}.json --backend cpu", stdin=subprocess.PIPE)
        process.stdin.write(Path("in.y4m").read_bytes())
        process.stdin.flush()
        wait_for(lambda: len(temporaries() - before) == 2)
        return process

    with start_unfinished("alive") as alive:
        needed = temporaries()
        with start_unfinished("killed") as killed:
            killed.kill()
        assert temporaries() > needed
        run("in.y4m -o next.mkv --backend cpu")
        assert temporaries() == needed
        alive.communicate()
    assert alive.returncode == 0 and len(decode("alive.mkv")) == 50
    assert temporaries() == {Path(".lumafuse-settings")}


def test_the_kernel_cache_is_cleared_of_leftovers(tmp_path):
    Path("lumafuse").mkdir()
    Path("lumafuse/.lumafuse-0123abcd").write_bytes(b"half a kernel")
    # PoCL keeps its own cache where it is, which spares a build.
    pocl = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "pocl/kcache")
    caches = {"XDG_CACHE_HOME": str(tmp_path), "POCL_CACHE_DIR": str(pocl)}
    run("--frames 1 -f invert -o out.png --backend gpu", env=caches)
    assert any(Path("lumafuse").iterdir()) and not temporaries("lumafuse")
