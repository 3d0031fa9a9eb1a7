"""A script that takes on its user's locale gets the same pixels and messages."""

import locale
import subprocess
from pathlib import Path

import lumafuse
import numpy as np
import pytest
from tools import decode, run


@pytest.fixture(scope="module")
def locales(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")
    subprocess.check_call(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder / "de_DE"])
    return folder


@pytest.fixture(autouse=True)
def german(scene, locales, monkeypatch):
    Path("dim.cube").write_text("LUT_1D_SIZE 2\n0.25 0 0\n0.5 0.75 1\n")
    Path("bad.cube").write_text("LUT_1D_SIZE 2.5\n")
    Path("dim.cl").write_text(
        'FILTER(dim, "", 0, REAL(share, 0.75, 0.25, 1.5, ""))\n'
        "{ p.y = p.y * arg.share * 0.5f; return p; }"
    )
    monkeypatch.setenv("LOCPATH", str(locales))
    usual = locale.setlocale(locale.LC_ALL)
    locale.setlocale(locale.LC_ALL, "de_DE")
    monkeypatch.delenv("LOCPATH")
    assert locale.str(1.5) == "1,5"
    yield
    locale.setlocale(locale.LC_ALL, usual)


@pytest.mark.parametrize("chain", ["gamma=1.5,zoom=1.25", "lut=dim.cube:amount=0.5", "./dim.cl"])
def test_pixels_are_the_programs(scene, chain):
    run(f"scene.png -f {chain} -o out.png")
    assert np.abs(lumafuse.apply(scene, chain) - decode("out.png")[0]).max() <= 1


@pytest.mark.parametrize(
    ("chain", "status"), [("./dim.cl=share=1.75", 2), ("lut=bad.cube", 1), ("lut=none.cube", 1)]
)
def test_messages_are_the_programs(scene, chain, status):
    with pytest.raises((ValueError, OSError)) as refusal:
        lumafuse.apply(scene, chain)
    assert refusal.value.args[-1] in run(f"scene.png -f {chain} -o out.png", status).stderr
