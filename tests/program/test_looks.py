"""Looks and presets in a running studio: they apply, and never make it hide less."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from desktop import exported, numbered_clip
from tools import decode, run, save_image, texture, wait_for


def test_each_look_is_its_preset_and_replaces_the_last(open_studio):
    save_image("in.png", np.dstack([texture(96, 64, seed, 8) for seed in range(3)]))
    studio = open_studio("in.png --backend cpu")
    looks = studio.send("looks")["looks"]
    pictures = {decode("in.png")[0].tobytes()}
    for look in looks:
        studio.send(f"look {look['name']}")
        shown = decode(studio.send("snapshot")["file"])[0]
        assert np.array_equal(shown, exported(f"in.png --preset {look['file']}"))
        assert studio.status()["look"] == look["name"]
        pictures.add(shown.tobytes())
    assert len(pictures) == len(looks) + 1 == 9
    studio.refuses("look pretty", "the looks are: warm, ")
    studio.send("look none")
    assert (studio.status()["filters"], studio.status()["look"]) == ("", None)
    studio.quit()


def test_a_look_follows_what_hides_and_removes_none_of_it(scene, open_studio):
    studio = open_studio("scene.png -t patch.png -f invert,chromakey,fill,highlight --backend cpu")
    studio.send("look sketch")
    assert studio.status()["filters"] == (
        "invert,chromakey,fill,median,sobel,gamma=1.15,invert,highlight"
    )
    studio.send("set-filter median on hits")
    studio.send("look none")
    assert studio.status()["filters"] == "invert,chromakey,fill,median=on=hits,highlight"
    assert studio.status()["templates"] == ["patch.png"]
    studio.quit()


def test_a_preset_can_keep_what_hides(scene, open_studio):
    save_image("other.png", decode("scene.png")[0][300:340, 100:160])
    run("-f invert,pixelate -t other.png --min-score 0.99 --save-preset p.json")
    studio = open_studio("scene.png -t patch.png -f flip,zoom,gray,fill --backend cpu")
    limit = studio.status()["min_score"]
    for _ in range(2):
        assert "zoom, fill, the templates" in studio.send("preset p.json keep")["message"]
        status = studio.status()
        assert status["filters"] == "flip,zoom,fill,invert,pixelate"
        assert (status["templates"], status["min_score"]) == (["patch.png", "other.png"], limit)
    studio.refuses("preset p.json all", "'keep'")
    studio.send("preset p.json")
    status = studio.status()
    assert (status["filters"], status["templates"]) == ("invert,pixelate", ["other.png"])
    studio.quit()


def test_frames_go_on_while_a_preset_is_read(open_studio):
    numbered_clip(2, size="64x64")
    os.mkfifo("slow.cube")
    Path("p.json").write_text('{"version": 1, "filters": [{"filter": "lut", "file": "slow.cube"}]}')
    studio = open_studio("numbers.mkv --backend cpu --codec ffv1")
    studio.send("record on")
    with ThreadPoolExecutor() as sender:
        loading = sender.submit(studio.send, "preset p.json")
        with open("slow.cube", "w") as table:
            studio.plays()
            table.write("LUT_1D_SIZE 2\n0 0 0\n1 1 1\n")
        loading.result()
    wait_for(lambda: studio.status()["filters"] == "lut=slow.cube")
    studio.plays()
    studio.quit()
    numbers = np.round(decode("lumafuse-0001.mkv", "gray")[:, 0, 0, 0] / 2)
    assert len(numbers) >= 6 and (np.diff(numbers) % 20 == 1).all()
