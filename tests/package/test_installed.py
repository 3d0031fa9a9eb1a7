"""What scripts/test-package has installed and unpacked, used as someone without the source would."""

import gzip
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

WORK = Path(os.environ["LUMAFUSE_PACKAGED"])


@pytest.fixture(params=["installed", "unpacked/usr"])
def prefix(request, tmp_path, monkeypatch):
    folder = WORK / request.param
    library = next(folder.rglob("liblumafuse.so")).parent
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{folder}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("PKG_CONFIG_PATH", str(library / "pkgconfig"))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(library))
    return folder


def shell(command):
    result = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", command], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def options_in_help():
    return set(re.findall(r"^  (?:-., |    )(--[a-z-]+)", shell("lumafuse --help"), re.M))


def test_the_program_needs_no_checkout(prefix):
    assert not (WORK / "clone").exists()
    assert shell("lumafuse --version") == "lumafuse " + shell("pkg-config --modversion lumafuse")
    chain = f"{prefix}/share/lumafuse/examples/filters/vignette.cl,highlight"
    assert '"rocket.png"' in shell(f"lumafuse --frames 3 -f {chain} -o demo.mp4 --hits -")
    assert shell("ffprobe -v error -show_entries stream=nb_frames -of csv=p=0 demo.mp4") == "3\n"


def test_the_program_finds_its_looks(prefix):
    answer = shell(
        "lumafuse --headless --backend cpu --control s.sock & trap 'kill $!' EXIT\n"
        "until [[ -S s.sock ]]; do kill -0 $!; sleep 0.1; done\n"
        "lumafuse send s.sock look warm >&2; lumafuse send s.sock status"
    )
    assert f"lut={prefix.resolve()}/share/lumafuse/looks/warm.cube" in json.loads(answer)["filters"]


def test_the_program_finds_its_downloader(prefix):
    said = shell("! lumafuse get-models --models here --wheels nowhere 2>&1")
    assert "cannot get" in said and "nowhere/onnxruntime" in said


def test_the_example_program_finds_a_template(prefix):
    source = prefix / "share/lumafuse/examples/find.c"
    assert len(source.read_text().splitlines()) <= 30
    shell(
        f"cc -std=c11 -Wall -Wextra -pedantic -Werror {source} -o find $(pkg-config --cflags --libs lumafuse)"
    )
    shell("ffmpeg -f lavfi -i mandelbrot=s=320x240 -frames:v 3 clip.mp4")
    shell("ffmpeg -i clip.mp4 -vf crop=48:40:100:60 -frames:v 1 patch.png")
    found = shell("./find clip.mp4 patch.png").splitlines()
    assert found[0].startswith("0.000 s: 48x40 at 100,60")
    hits = map(json.loads, shell("lumafuse clip.mp4 -t patch.png --hits -").splitlines())
    assert found == [
        "{time:.3f} s: {w}x{h} at {x},{y}, score {score:.3f}".format(**hit) for hit in hits
    ]


def test_the_example_program_hides_a_template(prefix):
    source = prefix / "share/lumafuse/examples/hide.c"
    shell(
        f"cc -std=c11 -Wall -Wextra -pedantic -Werror {source} -o hide $(pkg-config --cflags --libs lumafuse)"
    )
    shell("ffmpeg -f lavfi -i mandelbrot=s=320x240 -frames:v 1 in.png")
    shell(
        "ffmpeg -i in.png -vf crop=48:40:100:60 patch.png; lumafuse in.png -t patch.png -f fill -o out.png"
    )
    raw = "-pix_fmt rgb24 -f rawvideo -"
    shell(f"ffmpeg -i in.png {raw} | ./hide 320 240 patch.png | cmp - <(ffmpeg -i out.png {raw})")


def test_the_library_exports_only_its_header(prefix):
    symbols = shell("nm -D --defined-only $LD_LIBRARY_PATH/liblumafuse.so.0")
    header = (prefix / "include/lumafuse/lumafuse.h").read_text()
    assert set(re.findall(r" [B-Z] (\w+)", symbols)) == set(re.findall(r"(lumafuse_\w+)\(", header))
    Path("user.cc").write_text(
        "#include <lumafuse/lumafuse.h>\nint main() { return !*lumafuse_version(); }\n"
    )
    shell("c++ user.cc $(pkg-config --cflags --libs lumafuse) && ./a.out")


def test_the_man_page_has_every_option_and_filter(prefix):
    Path("page").write_bytes(
        gzip.decompress((prefix / "share/man/man1/lumafuse.1.gz").read_bytes())
    )
    assert shell("groff -man -ww -z page 2>&1") == ""
    page = shell("groff -man -Tutf8 -P-cbou page")
    assert len(options_in_help()) > 40
    assert options_in_help() <= set(re.findall(r"--[a-z-]+", page))
    assert all(name in page for name in ["threshold=otsu", "sharpen", "start or stop recording"])


def test_completion(prefix):
    script = prefix / "share/bash-completion/completions/lumafuse"
    shell(f"shellcheck -s bash {script}")

    def offered(line):
        shown = re.split(r"[ =:]", line)[-1]
        call = f"COMP_LINE='{line}' COMP_POINT={len(line)} _lumafuse lumafuse '{shown}'"
        return sorted(
            shell(f'set +e; . {script}; {call}; printf "%s\\n" "${{COMPREPLY[@]}}"').split()
        )

    for name in ["mine.cl", "movie.mp4"]:
        Path(name).touch()
    assert set(offered("lumafuse --")) == options_in_help()
    assert offered("lumafuse be") == ["bench"]
    assert offered("lumafuse a.mp4 -t m") == ["mine.cl", "movie.mp4"]
    assert offered("lumafuse --backend r") == offered("lumafuse --backend=r") == ["reference"]
    assert offered("lumafuse -f gray,s") == ["gray,saturation", "gray,sharpen", "gray,sobel"]
    assert offered("lumafuse -f gray,mi") == ["gray,mine.cl"]
    assert offered("lumafuse -f gray,threshold=o") == ["otsu"]
    assert offered("lumafuse --threads m") == []


def test_the_desktop_file_and_its_icon(prefix):
    assert shell(f"desktop-file-validate {prefix}/share/applications/lumafuse.desktop") == ""
    assert (
        (prefix / "share/icons/hicolor/scalable/apps/lumafuse.svg").read_text().startswith("<svg")
    )


def test_the_package_depends_on_what_it_links():
    package = WORK / "lumafuse.deb"
    depends = set(re.findall(r"(?:^|[,|]) *([\w.+-]+)", shell(f"dpkg-deb -f {package} Depends")))
    needed = shell(
        f"objdump -p {WORK}/unpacked/usr/bin/lumafuse {WORK}/unpacked/usr/lib/*/liblumafuse.so"
    )
    for library in set(re.findall(r"NEEDED +(\S+)", needed)):
        owners = re.findall(r"^([\w.+-]+)", shell(f"dpkg-query -S '*/{library}'"), re.M)
        assert depends & set(owners), library
    assert "Inst lumafuse" in shell(f"apt-get --simulate --no-install-recommends install {package}")
