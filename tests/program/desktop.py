"""A lumafuse window on an X server, driven by real events and read back from the screen."""

import os
import subprocess
import time

import numpy as np
from remote import Remote
from tools import BUILD, decode, ffmpeg, run, wait_for, words

SCREEN = (1000, 1600)
SCREEN_FILES = {}  # in which private X servers keep their pixels, by display
CHOICES = ["Faces", "Text", "Plates", "This", "Background", "Looks", "Export"]


class Window(Remote):
    def __init__(self, display, arguments, env):
        self.display = display
        self.env = {**os.environ, "DISPLAY": display}
        super().__init__(arguments, {**env, "DISPLAY": display})
        self.id = wait_for(self.find)
        self.xdo(f"windowmove {self.id} 0 0 mousemove 5 5")

    def find(self):
        assert self.process.poll() is None, self.process.stderr.read()
        return self.xdo(f"search --all --onlyvisible --pid {self.process.pid} --name ' - lumafuse'")

    def xdo(self, command):
        result = subprocess.run(
            ["xdotool", *words(command)], env=self.env, capture_output=True, text=True
        )
        return result.stdout.strip()

    def press(self, keys):
        self.xdo(f"key {keys}")

    def drag(self, left, top, right, bottom):
        self.xdo(f"mousemove {left} {top} mousedown 1 mousemove {right} {bottom} mouseup 1")

    def drop(self, path):
        subprocess.run(
            [BUILD / "tests" / "drop_file", self.id, os.path.abspath(path)],
            env=self.env,
            check=True,
            timeout=30,
        )
        self.xdo("mousemove 800 500")

    def title(self):
        return self.xdo(f"getwindowname {self.id}")

    def use(self, backend):
        self.press(backend[0])
        wait_for(lambda: f"- {backend} -" in self.title())

    def pixels(self):
        place = dict(
            line.split("=") for line in self.xdo(f"getwindowgeometry --shell {self.id}").split()
        )
        x, y, width, height = (int(place[key]) for key in ["X", "Y", "WIDTH", "HEIGHT"])
        if SCREEN_FILES.get(self.display):
            screen = np.memmap(SCREEN_FILES[self.display], "u1", "r")[-np.prod(SCREEN) * 4 :]
            return screen.reshape(*SCREEN, 4)[y : y + height, x : x + width, 2::-1].astype(int)
        grab = f"-f x11grab -draw_mouse 0 -video_size {width}x{height} -i {self.display}+{x},{y}"
        data = ffmpeg(f"{grab} -frames:v 1 -pix_fmt rgb24 -f rawvideo -")
        return np.frombuffer(data, "u1").reshape(height, width, 3).astype(int)

    def white_area(self, level=255):
        """The left, top, width and height of a white picture, or None if anything lies on it."""
        white = (self.pixels() == level).all(2)
        rows, columns = np.nonzero(white)
        if not len(rows) or not white[rows.min() : rows.max(), columns.min() : columns.max()].all():
            return None
        return columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1

    def shows(self, expected, tolerance=2):
        """Waits until no pixel is further off than that."""

        end = time.monotonic() + 30
        while True:
            shown = self.pixels()
            error = np.abs(shown - expected).max() if shown.shape == expected.shape else np.inf
            if error <= tolerance:
                return
            assert time.monotonic() < end, f"a window of {shown.shape} is off by {error}"
            time.sleep(0.05)

    def finish(self, key="q"):
        if key:
            self.press(key)
        return self.ends()


def find_buttons(window, y, names):
    """The middles of the first buttons in a toolbar, which are lighter than the bar."""

    def middles():
        line = window.pixels()[y - 11].max(1)
        bar = line[np.flatnonzero(line)[2:10]].min(initial=255) if line.any() else 255
        edges = np.flatnonzero(np.diff(line > bar + 8))
        runs = zip(edges[::2], edges[1::2], strict=True)
        found = [(begin + end) // 2 for begin, end in runs if end - begin > 20]
        return len(found) >= len(names) and found

    return {name: (x, y) for name, x in zip(names, wait_for(middles), strict=False)}


def exported(arguments):
    run(f"{arguments} --frames 1 -y -o expected.png --backend cpu")
    return decode("expected.png")[0]


def numbered_clip(seconds, more="", size="856x480"):
    """Frame n has the gray level 2 n."""
    ffmpeg(
        f"-f lavfi -i color=s={size}:r=10:d={seconds},format=gray,geq=2*N {more} -c:v ffv1 -g 5 numbers.mkv"
    )


def number_shown(window):
    return round(window.pixels()[200, 700, 0] / 2)
