"""The window worked by mouse, and how its overlay fits."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from desktop import CHOICES, exported, find_buttons
from tools import decode, fed_frames, ffmpeg, run, save_image, wait_for

# Places in a window of 864x480 at a scale of 1.
SWITCH, SWATCH, VALUE, EARLIER, LATER, REMOVE = 542, 650, 800, 774, 798, 822
TRACK = (638, 766)
ADD, CARDS = (775, 39), {"cpu": (80, 50), "gpu": (210, 50)}
TOOLS = ["Camera", "Open", "Filters", "Help", "Record"]
INVERTING_TABLE = "LUT_1D_SIZE 2\n1 1 1\n0 0 0\n"


def row(number):
    """Of the panel, or of a menu without a field."""
    return 73 + 26 * number


def listed(number):
    """In a menu with a field."""
    return row(number) + 34


@pytest.fixture
def open_plain(open_window, tmp_path):
    """Without OpenCL, whose compiling would take most of the time."""
    (tmp_path / ".no_drivers").mkdir()
    bare = {"OCL_ICD_VENDORS": str(tmp_path / ".no_drivers")}

    def open_one(arguments, env=None):
        window = open_window(arguments, {**bare, **(env or {})})
        wait_for(lambda: window.status()["frames"])
        return window

    return open_one


@pytest.fixture
def white():
    save_image("white.png", np.full((480, 864, 3), 255))


def click(window, x, y, button=1, times=1):
    window.xdo(f"mousemove {x} {y} click --repeat {times} --delay 1 {button}")


def has(window, member, value):
    wait_for(lambda: window.status()[member] == value)


def open_panel(window):
    window.press("p")
    wait_for(lambda: window.status()["window"]["panel"])


def find_tools(window):
    return find_buttons(window, 446, TOOLS)


@pytest.fixture
def copy(display):
    """Offers bytes for pasting."""
    owners = []

    def offer(data, selection="clipboard"):
        command = ["xclip", "-display", display, "-selection", selection]
        owners.append(
            subprocess.Popen([*command, "-quiet"], stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
        )
        owners[-1].stdin.write(data)
        owners[-1].stdin.close()
        wait_for(lambda: subprocess.run([*command, "-o"], capture_output=True).stdout == data)

    yield offer
    for owner in owners:
        owner.kill()
        owner.wait()


def test_sliders_drag_and_take_the_wheel(white, open_plain):
    window = open_plain("white.png -f blur=20,gamma --overlay-scale 1")
    open_panel(window)
    window.drag(700, row(1), sum(TRACK) // 2, 400)
    has(window, "filters", "blur=50,gamma")
    click(window, 700, row(1), 4, 3)
    click(window, 700, row(4), 5)
    has(window, "filters", "blur=53,gamma=1.4")
    window.drag(700, row(1), 100, row(1))
    click(window, sum(TRACK) // 2, row(4))
    has(window, "filters", "blur,gamma=1")
    click(window, VALUE, row(1))
    window.press("7")
    click(window, 560, row(4))
    has(window, "filters", "blur=7,gamma=1")
    assert window.status()["templates"] == []
    window.finish()


def test_clicks_add_switch_move_and_remove(white, open_plain):
    window = open_plain("white.png -f invert,sobel --overlay-scale 1")
    open_panel(window)
    for places, chain in [
        ([ADD, (600, listed(0))], "invert,gray,sobel"),
        ([(LATER, row(1))], "invert,sobel,gray"),
        ([(EARLIER, row(1))], "sobel,invert,gray"),
        ([(SWITCH, row(2))], "sobel,invert"),
        ([(600, row(0)), (SWITCH, row(2))], "sobel,invert,gray"),
    ]:
        for place in places:
            click(window, *place)
        has(window, "filters", chain)
    click(window, REMOVE, row(0))
    has(window, "filters", "invert,gray")
    window.finish()


def test_the_wheel_scrolls_past_sliders_to_a_choice(white, open_plain):
    rest = ",".join(["gray"] * 12)
    window = open_plain(f"white.png -f gray,gamma,gray,flip,{rest} --overlay-scale 1")
    open_panel(window)
    click(window, 700, row(0), 5, 2)
    click(window, 700, row(1))
    click(window, 600, row(2))
    has(window, "filters", f"gray,gamma,gray,flip=both,{rest}")
    window.finish()


def test_a_card_chooses_its_backend(white, open_window):
    window = open_window("white.png --backend cpu --overlay-scale 1")
    for backend in ["gpu", "cpu"]:
        click(window, *CARDS[backend])
        has(window, "backend", backend)
    window.finish()


def test_a_colour_is_picked_from_the_unfiltered_picture(open_plain):
    picture = np.full((480, 864, 3), 128)
    picture[:, 600:] = (32, 160, 64)
    save_image("in.png", picture)
    window = open_plain("in.png -f fill,flip --overlay-scale 1")
    open_panel(window)
    click(window, SWATCH, row(1))
    wait_for(lambda: np.abs(window.pixels()[300, 100] - (32, 160, 64)).max() <= 2)
    click(window, 100, 300)
    wait_for(lambda: window.status()["filters"] != "fill,flip")
    picked = bytes.fromhex(window.status()["filters"].removeprefix("fill=0x")[:6])
    assert np.abs(np.array(list(picked)) - (32, 160, 64)).max() <= 1
    click(window, SWATCH, row(1))
    click(window, 634, row(5) + 12)
    has(window, "filters", "fill=0xff0000,flip")
    wait_for(lambda: window.pixels()[300, 100, 0] > 250)
    window.finish()


def test_fields_take_a_paste(white, open_plain, copy):
    window = open_plain("white.png --overlay-scale 1")
    copy("Grüße, 世界\n".encode())
    window.press("p a t e x t Return ctrl+v Return")
    has(window, "filters", "text=Grüße\\, 世界")
    click(window, 700, row(1))
    window.press("End BackSpace Home Right Right Delete u e Return")
    has(window, "filters", "text=Grueße\\, 世")
    copy(b"42", "primary")
    click(window, VALUE, row(2))
    click(window, VALUE, row(2), 2)
    window.press("Return")
    has(window, "filters", "text=Grueße\\, 世:x=42")
    copy(b"9" * 5000)
    window.press("Return End shift+Insert 0 Return")
    has(window, "filters", "text=Grueße\\, 世:x=420")
    window.finish()


def test_the_buttons_lead_to_a_look_a_file_and_a_camera(white, camera, open_plain):
    Path("clips").mkdir()
    ffmpeg("-f lavfi -i color=white:s=864x480 -frames:v 1 clips/one.png")
    window = open_plain("white.png -f invert,invert --overlay-scale 1", camera)
    tools = find_tools(window)
    click(window, *find_buttons(window, 402, CHOICES)["Looks"])
    click(window, 600, row(4))
    has(window, "look", "noir")
    for key, look in [("F3", "vivid"), ("0", None)]:
        window.press(key)
        has(window, "look", look)
    assert window.status()["filters"] == "invert,invert"
    click(window, *tools["Open"])
    click(window, 600, listed(2) + 22)
    window.press("o n Return")
    has(window, "input", str(Path("clips/one.png").resolve()))
    # Its first frame puts the window in the middle of the screen. A key is taken after that.
    wait_for(lambda: "X=0" not in window.xdo(f"getwindowgeometry --shell {window.id}"))
    window.press("h")
    wait_for(lambda: window.status()["window"]["help"])
    window.xdo(f"windowmove --sync {window.id} 0 0")
    click(window, *tools["Camera"])
    click(window, 600, row(0))
    has(window, "input", "/dev/video77")
    window.quit()


def test_dropped_tables_presets_and_pictures(white, open_plain):
    for name in ["one.cube", "two, too.cube"]:
        Path(name).write_text(INVERTING_TABLE)
    run("-f gray --save-preset p.json")
    window = open_plain("white.png -f blur --overlay off")
    here = Path.cwd()
    for name, chain in [
        ("two, too.cube", f"blur,lut={here}/two\\, too.cube"),
        ("one.cube", f"blur,lut={here}/one.cube"),
        ("p.json", "blur,gray"),
    ]:
        window.drop(name)
        has(window, "filters", chain)
    window.xdo("mousemove 5 5 key p Down Down a o v e r Return")
    window.drop("white.png")
    wait_for(lambda: f"overlay={here}/white.png" in window.status()["filters"])
    assert window.status()["templates"] == []
    window.quit()


def test_a_drag_shows_the_source_to_the_user_alone(scene, camera, open_plain):
    window = open_plain(
        "scene.png -f flip,fill -o /dev/video78 --output-size 64x36 --window --overlay off", camera
    )
    black, flipped = np.zeros((480, 864, 3), int), decode("scene.png")[0][:, ::-1]
    window.send("record on")
    window.press("t")
    wait_for(lambda: np.abs(window.pixels() - flipped)[60:400].max() <= 2)
    window.press("Escape")
    wait_for(lambda: window.pixels()[60:].max() == 0)
    window.xdo(f"mousemove {864 - 680} 200 mousedown 1 mousemove {864 - 600} 264")
    wait_for(lambda: np.abs(window.pixels() - flipped)[60:, 300:].max() <= 2)
    sent = len(fed_frames(64, 36))
    wait_for(lambda: len(fed_frames(64, 36)) > sent + 1)
    assert decode(window.send("snapshot")["file"]).max() == 0
    window.xdo("mouseup 1")
    wait_for(lambda: window.status()["templates"])
    assert fed_frames(64, 36)[: sent + 2, :36].max() == 16
    window.send("record off")
    assert decode("lumafuse-0001.mkv")[0].max() <= 1
    window.send("filters fill=on=all")
    window.shows(black)
    window.send("export-command")
    assert np.abs(decode("template-0001.png") - decode("patch.png")).max() <= 2
    window.finish()


def test_scores_follow_a_flip(scene, open_plain):
    window = open_plain("scene.png -t patch.png -f gray,flip --overlay-scale 1")

    def columns():
        return np.flatnonzero((window.pixels() == (0, 255, 0)).all(2).any(0))

    wait_for(lambda: len(columns()))
    left, width = 288, 560  # of the picture, beside the compact timings
    assert columns().min() == pytest.approx(left + (864 - 680) * width / 864, abs=1)
    window.finish()


def test_live_outputs_are_marked(white, camera, open_plain):
    window = open_plain("white.png -o /dev/video78 --output-size 64x36 --window", camera)

    def badges():
        red = (np.abs(window.pixels()[:, 330] - (217, 31, 45)).max(1) <= 2).astype(int)
        return round(np.ptp(np.flatnonzero(red)) / 27) if red.any() else 0

    wait_for(lambda: badges() == 1 and window.title().startswith("[LIVE] white.png"))
    window.press("r")
    wait_for(lambda: badges() == 2 and window.title().startswith("[LIVE] [REC] white.png"))
    window.finish()


def test_escape_ends_one_thing_at_a_time(white, open_plain):
    window = open_plain("white.png -f blur")
    window.send("fullscreen on")
    window.press("p Return Escape")
    wait_for(lambda: window.status()["window"]["panel"])
    window.press("h")
    wait_for(lambda: window.status()["window"]["help"])
    assert not window.status()["window"]["panel"]
    window.press("Escape")
    wait_for(lambda: not window.status()["window"]["help"])
    assert window.status()["window"]["fullscreen"]
    window.press("Escape")
    wait_for(lambda: not window.status()["window"]["fullscreen"])
    window.finish("Escape")


def test_a_menu_closes_when_it_loses_its_place(white, open_plain):
    window = open_plain("white.png -f invert,invert --overlay-scale 1")
    filters = find_tools(window)["Filters"]
    window.press("p a")
    click(window, *filters)
    window.press("v")
    wait_for(lambda: window.status()["window"]["split"])
    open_panel(window)
    window.press("i")
    wait_for(lambda: not window.status()["window"]["panel"])
    window.xdo("mousemove 5 5")
    wait_for(lambda: window.pixels()[436, filters[0], 2] < 128)
    window.send("panel on")
    wait_for(lambda: window.pixels()[436, filters[0], 2] > 250)
    window.press("x")
    has(window, "filters", "invert")
    window.finish()


def timings_width(window):
    """From the first pixel that is not black to the next that is."""
    edges = np.flatnonzero(np.diff(window.pixels()[45].max(1) > 0))
    return len(edges) > 1 and edges[1] - edges[0]


def test_the_overlay_has_three_forms(white, open_plain):
    window = open_plain("white.png --overlay off")
    window.shows(exported("white.png"))
    click(window, 400, 200, 3)
    wait_for(lambda: timings_width(window) == 288)
    window.press("d")
    wait_for(lambda: timings_width(window) == 198)
    assert window.status()["window"]["overlay"] == "compact"
    window.refuses("overlay tiny", "full or compact")
    window.finish()


def test_no_panel_covers_the_picture(white, open_plain):
    window = open_plain("white.png -f invert,invert")
    last = None

    def new_area():
        area = window.white_area()
        return area and area != last and abs(area[2] - area[3] * 864 / 480) < 2 and area

    for size, commands in [
        ("1280 720", ["overlay full", "panel on", "overlay compact", "help on", "help off"]),
        ("360 640", ["overlay compact", "overlay full"]),
        ("500 360", ["overlay auto"]),
    ]:
        window.xdo(f"windowsize --sync {window.id} {size}")
        for command in commands:
            window.send(command)
            last = wait_for(new_area)
    window.finish()


def test_the_picture_stays_in_its_place_during_a_drag(white, open_plain):
    window = open_plain("white.png -f invert,invert")
    left, top, width, _ = wait_for(window.white_area)
    window.xdo(f"mousemove {left + 20} {top + 20} mousedown 1 mousemove {left + 60} {top + 60}")
    wait_for(lambda: not window.white_area())
    window.send("overlay off")
    wait_for(lambda: not window.pixels()[:, :left].any())
    assert (window.pixels()[top + 100].min(1) == 255).sum() == width
    window.xdo("key Escape mouseup 1")
    window.shows(exported("white.png"))
    window.finish()


def test_a_narrow_window_has_the_panel_under_the_timings(open_plain):
    save_image("tall.png", np.full((160, 90, 3), 255))
    window = open_plain("tall.png -f invert,invert")
    wait_for(lambda: window.pixels().shape == (480, 480, 3) and window.pixels().max() == 255)
    window.xdo(f"windowsize {window.id} 360 640")
    wait_for(lambda: window.pixels().shape == (640, 360, 3) and timings_width(window) == 198)
    open_panel(window)
    wait_for(lambda: 0 < window.pixels()[100, 150, 0] < 60)
    assert window.pixels()[84].max() == 0 and timings_width(window) == 198
    window.finish()


def test_the_overlay_grows_with_the_density(open_plain):
    save_image("small.png", np.full((240, 320, 3), 255))
    Path("resources").write_text("Xft.dpi: 192\n")
    window = open_plain("small.png", {"XENVIRONMENT": "resources"})
    wait_for(lambda: window.pixels().shape == (900, 1200, 3))
    window.xdo(f"windowsize {window.id} 960 720")
    wait_for(lambda: window.pixels().shape[1] == 960 and timings_width(window) == 2 * 198)
    window.finish()
