"""A private PulseAudio with two null sinks, and a clapperboard for the first and a screen."""

import ctypes
import os
import struct
import subprocess
import tempfile
import threading
import time

import numpy as np
from tools import needs_program, wait_for

RATE = 48000


class SoundServer:
    def __init__(self):
        needs_program("pulseaudio")
        # The path of a socket must be short.
        self.folder = tempfile.TemporaryDirectory()
        self.socket = f"{self.folder.name}/socket"
        homes = dict.fromkeys(["HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"], self.folder.name)
        self.env = {"PULSE_SERVER": f"unix:{self.socket}", **homes}
        command = "pulseaudio -n --exit-idle-time=-1 --use-pid-file=no --disable-shm".split()
        command += ["--realtime=no", "--high-priority=no", "-L"]
        command += [f"module-native-protocol-unix socket={self.socket} auth-anonymous=1"]
        self.process = subprocess.Popen(
            command, env={**os.environ, **self.env}, stderr=subprocess.DEVNULL
        )
        wait_for(lambda: os.path.exists(self.socket))
        self.modules = {}
        self.plug("room")
        self.plug("other")

    def control(self, command):
        env = {**os.environ, **self.env}
        return subprocess.check_output(["pactl", *command.split()], env=env, text=True)

    def plug(self, name):
        # With rewinds, an idle null sink sleeps for two seconds at a time.
        module = f"module-null-sink sink_name={name} rate={RATE} norewinds=1"
        self.modules[name] = self.control(f"load-module {module}")

    def unplug(self, name):
        self.control(f"unload-module {self.modules.pop(name)}")

    def listeners(self):
        return len(self.control("list short source-outputs").splitlines())

    def close(self):
        self.process.kill()
        self.process.wait()
        self.folder.cleanup()


class Clapperboard(threading.Thread):
    """About twice a second, turns the screen white when the server says that a beep is played."""

    def __init__(self, server, display):
        super().__init__()
        self.is_on = True
        self.pulse, self.x = ctypes.CDLL("libpulse-simple.so.0"), ctypes.CDLL("libX11.so.6")
        self.pulse.pa_simple_new.restype = self.x.XOpenDisplay.restype = ctypes.c_void_p
        self.pulse.pa_simple_get_latency.restype = ctypes.c_uint64
        playback, s16le = 1, 3
        form = struct.pack("iIB3x", s16le, RATE, 1)
        # Writing never waits for room, and playing begins at once.
        buffer = struct.pack("5i", -1, 4 * RATE, 2, -1, -1)
        address = server.env["PULSE_SERVER"].encode()
        self.stream = ctypes.c_void_p(
            self.pulse.pa_simple_new(
                address, b"test", playback, b"room", b"beeps", form, None, buffer, None
            )
        )
        self.screen = ctypes.c_void_p(self.x.XOpenDisplay(display.encode()))
        self.start()

    def paint(self, colour):
        root = self.x.XDefaultRootWindow(self.screen)
        self.x.XSetWindowBackground(self.screen, root, colour)
        self.x.XClearWindow(self.screen, root)
        self.x.XSync(self.screen, 0)

    def play(self, samples):
        data = samples.astype("<i2").tobytes()
        self.pulse.pa_simple_write(self.stream, data, len(data), None)

    def run(self):
        # The period is no multiple of a frame's, so that the flashes fall anywhere between frames.
        n = np.arange(round(0.507 * RATE))
        beep = 9000 * np.sin(2 * np.pi * n / 48) * (n < RATE / 20)
        while self.is_on:
            self.play(beep)
            latency = self.pulse.pa_simple_get_latency(self.stream, None) / 1e6
            wait = latency - len(beep) / RATE
            if wait > 0:
                time.sleep(wait)
                self.paint(0xFFFFFF)
                time.sleep(0.1)
                self.paint(0)

    def close(self):
        self.is_on = False
        self.join()
        self.pulse.pa_simple_free(self.stream)
        self.x.XCloseDisplay(self.screen)
