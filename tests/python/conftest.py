import numpy as np
import pytest
from tools import save_image, texture


@pytest.fixture(autouse=True)
def scene(tmp_path, monkeypatch):
    """scene.png has button.png at (100, 60)."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DISPLAY", raising=False)
    picture = np.dstack([texture(320, 240, seed) for seed in range(3)]).astype("u1")
    save_image("scene.png", picture)
    save_image("button.png", picture[60:92, 100:148])
    return picture


@pytest.fixture
def button(scene):
    return scene[60:92, 100:148]
