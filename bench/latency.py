"""Measures the delay from capture to screen, for lumafuse's CPU backend and for ffplay.

Both read the tests' stand-in camera, which delivers 720p MJPEG at 30 fps on a known clock, and
sharpen and saturate it. Each frame carries its number as a gray patch, and this script notes when
each number reaches the X server's screen. So the delay holds the driver's queue, decoding,
filtering and drawing, but no sensor and no monitor. It needs $DISPLAY, and a build with the tests.
"""

import argparse
import ctypes
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from common import PROGRAM, ffmpeg, print_table

FPS, NUMBERS, GRAY_STEP, SETTLING_SECONDS = 30, 60, 4, 5
# This place stays where it is when the picture shrinks to make room for the timings.
PATCH_X, PATCH_Y = 1232, 236
FFPLAY = (
    "ffplay -v error -noborder -fflags nobuffer -flags low_delay -framedrop -probesize 32"
    " -analyzeduration 0 -f v4l2 -input_format mjpeg -video_size 1280x720 /dev/video77"
    " -vf setpts=0,unsharp=3:3:2,eq=saturation=1.5"
)


class Screen:
    """One pixel of the X server's screen."""

    def __init__(self, x: int, y: int) -> None:
        self.x11 = ctypes.CDLL("libX11.so.6")
        self.x11.XOpenDisplay.restype = self.x11.XGetImage.restype = ctypes.c_void_p
        self.display = ctypes.c_void_p(self.x11.XOpenDisplay(None))
        self.place = (self.x11.XDefaultRootWindow(self.display), x, y, 1, 1, ctypes.c_ulong(-1), 2)

    def number(self) -> int:
        image = ctypes.c_void_p(self.x11.XGetImage(self.display, *self.place))
        green: int = self.x11.XGetPixel(image, 0, 0) >> 8 & 255
        self.x11.XDestroyImage(image)
        return round(green / GRAY_STEP) - 1


def make_frames(clip: Path, folder: Path) -> None:
    raw = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "1280x720"]
    data = ffmpeg("-stream_loop", -1, "-i", clip, "-frames:v", NUMBERS, *raw, "-")
    frames = np.frombuffer(data, np.uint8).reshape(NUMBERS, 720, 1280, 3).copy()
    for number, frame in enumerate(frames):
        frame[PATCH_Y - 32 : PATCH_Y + 32, PATCH_X - 32 : PATCH_X + 32] = GRAY_STEP * (number + 1)
    jpegs = ["-pix_fmt", "yuvj422p", "-q:v", 3, "-start_number", 0, folder / "frame-%d.jpg"]
    ffmpeg(*raw, "-i", "-", *jpegs, data=frames.tobytes())


def patch_on_screen(pid: int) -> Screen:
    find = f"xdotool search --all --onlyvisible --pid {pid} --name . getwindowgeometry --shell"
    place = dict(line.split("=") for line in subprocess.getoutput(find).split())
    scale = int(place["WIDTH"]) / 1280
    return Screen(int(place["X"]) + int(PATCH_X * scale), int(place["Y"]) + int(PATCH_Y * scale))


def watch(command: list[str], camera: Path, folder: Path, seconds: float) -> list[float | None]:
    stand_in = {"LD_PRELOAD": str(camera.resolve()), "CAMERA_FOLDER": str(folder)}
    with subprocess.Popen(command, env={**os.environ, **stand_in}) as player:
        try:
            time.sleep(SETTLING_SECONDS)
            screen = patch_on_screen(player.pid)
            started = int((folder / "started").read_text()) / 1e6
            begin, shown = time.monotonic(), screen.number()
            frame = int((begin - started) * FPS)
            frame -= (frame - shown) % NUMBERS
            sightings = []
            while (now := time.monotonic()) < begin + seconds:
                if (number := screen.number()) != shown:
                    frame += (number - shown) % NUMBERS
                    shown = number
                    sightings.append((now - begin, time.monotonic() - started - frame / FPS))
                time.sleep(0.001)
        finally:
            player.terminate()
    times, delays = np.array(sightings).T
    tenths = [delays[times < seconds / 10], delays[times > seconds * 9 / 10]]
    figures = [np.median(delays), np.percentile(delays, 99), *map(np.median, tenths)]
    return [*(1000 * float(figure) for figure in figures), len(delays) / seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help="real footage for the camera to show")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--peer-minutes", type=float, default=1, help="0 leaves ffplay out")
    parser.add_argument("--program", type=Path, default=PROGRAM)
    given = parser.parse_args()
    camera = given.program.parent / "tests" / "libcamera.so"
    own = [str(given.program), "/dev/video77", "--backend", "cpu", "-f", "sharpen,saturation"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        make_frames(given.clip, folder)
        rows = {"lumafuse cpu": watch(own, camera, folder, 60 * given.minutes)}
        if given.peer_minutes:
            rows["ffplay"] = watch(FFPLAY.split(), camera, folder, 60 * given.peer_minutes)
    print_table(["ms", "median", "p99", "first tenth", "last tenth", "frames a second"], rows)


if __name__ == "__main__":
    main()
