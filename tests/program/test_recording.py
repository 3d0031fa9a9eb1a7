"""The sound of recordings: a file's own, or a microphone's.

With LUMAFUSE_TEST_SECONDS=600, the tests named `stays_in_step` record for that long.
"""

import os
import signal
import subprocess
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from desktop import numbered_clip
from sound_server import RATE, Clapperboard, SoundServer
from tools import decode, ffmpeg, frame_times, make_clip, probe, refused, run, start, wait_for

SECONDS = float(os.environ.get("LUMAFUSE_TEST_SECONDS", 2.5))
CAMERA = "/dev/video77 --size 320x240 --backend cpu"
RECORDING = "lumafuse-0001.mkv"


@pytest.fixture(autouse=True)
def no_hardware(tmp_path, monkeypatch):
    """No test reaches the machine's own sound server, or waits for OpenCL."""
    monkeypatch.setenv("PULSE_SERVER", f"unix:{tmp_path}/none")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))


@pytest.fixture
def server(no_hardware, monkeypatch):
    with closing(SoundServer()) as private:
        monkeypatch.setenv("PULSE_SERVER", private.env["PULSE_SERVER"])
        yield private


def sound_of(path):
    placed = "aresample=async=1:min_hard_comp=0.005:first_pts=0"
    data = ffmpeg(f"-copyts -i {path} -af {placed} -ac 1 -ar {RATE} -f s16le -")
    return np.frombuffer(data, "<i2")


def stream_kinds(path):
    return [stream["codec_type"] for stream in probe(path)["streams"]]


def beep_times(sound):
    """Of those that follow a silence."""
    loud = np.flatnonzero(np.abs(sound) > 3000)
    return loud[np.diff(loud, prepend=0) > RATE / 50] / RATE


def levels(path):
    return decode(path, "gray", "crop=2:2,setrange=pc,setpts=N/TB")[:, 0, 0, 0]


def nearest(times, time):
    return times[np.abs(times - time).argmin()]


def report(offsets):
    """In seconds that the sound is late. Shown by pytest -s."""
    ms = 1000 * np.array(offsets)
    first, last = np.median(ms[:20]), np.median(ms[-20:])
    print(
        f"{len(ms)} beeps: first {first:.1f} ms, last {last:.1f}, {ms.min():.1f} to {ms.max():.1f}"
    )


def record_for(studio, seconds):
    studio.send("record on")
    time.sleep(seconds)
    studio.plays()
    studio.send("record off")


def beeping_clip(seconds, first=0, last=99):
    """Frames `first` to `last` begin with a beep, of 500 + 100 n Hz for frame n."""
    beeps = "sin(2*PI*(500+100*floor(10*t))*t)*lt(mod(t\\,0.1)\\,0.05)/3"
    sound = f"aevalsrc={beeps}:s=44100:d={seconds},atrim={first / 10}:{last / 10 + 0.1}"
    numbered_clip(seconds, f"-copyts -f lavfi -i '{sound}' -c:a flac", "64x36")


def beep_offsets(first=0, last=99):
    """Checks that each frame of the recording has its own beep. Gives their numbers too."""
    sound, times = sound_of(RECORDING), frame_times(RECORDING)
    numbers = np.round(decode(RECORDING, "gray")[:, 0, 0, 0] / 2)
    beeps, offsets = beep_times(sound), []
    for number, shown in zip(numbers[1:], times[1:], strict=True):
        heard = sound[round((shown + 0.01) * RATE) :][: RATE * 3 // 100]
        if len(heard) == 0:
            break
        if not first <= number <= last:
            assert np.abs(heard).max() < 300, number
            continue
        pitch = 10 * np.abs(np.fft.rfft(heard, RATE // 10)).argmax()
        assert pitch == pytest.approx(500 + 100 * number, abs=30)
        offsets.append(nearest(beeps, shown) - shown)
    assert np.abs(offsets).max() < 0.005
    return offsets, numbers


def test_a_looping_file_stays_in_step(open_studio):
    beeping_clip(1.1, 3, 8)
    studio = open_studio("numbers.mkv --start 0.2 --backend cpu --crf 0")
    record_for(studio, SECONDS)
    assert "with the file's sound" in studio.quit()
    offsets, numbers = beep_offsets(3, 8)
    assert numbers.min() == 2 and (np.diff(numbers) < 0).any()
    assert len(sound_of(RECORDING)) / RATE == pytest.approx(len(numbers) / 10, abs=0.03)
    report(offsets)


@pytest.mark.threads
def test_the_sound_follows_pauses_steps_seeks_and_delays(open_studio):
    beeping_clip(9)
    studio = open_studio("numbers.mkv --backend cpu --crf 0")
    assert studio.status()["recording_sound"] is None
    studio.send("record on")
    sound = {"from": "file", "name": "numbers.mkv", "lost": None}
    assert studio.status()["recording_sound"] == sound
    for commands in ["seek 6", "pause on,step,step,seek 1,step,pause off", "seek 2.5"]:
        studio.plays(2)
        for command in commands.split(","):
            studio.send(command)
    studio.process.send_signal(signal.SIGSTOP)
    time.sleep(0.3)
    studio.process.send_signal(signal.SIGCONT)
    studio.plays()
    studio.quit()
    assert {60, 10, 11, 25} <= set(beep_offsets()[1])
    assert np.allclose(np.diff(frame_times(RECORDING)), 0.1, atol=0.002)


def test_the_sound_goes_on_while_frames_are_withheld_and_survives_a_crash(open_studio):
    beeping_clip(9)
    Path("mine.cl").write_text('FILTER(mine, "") { return p; }')
    studio = open_studio("numbers.mkv --backend cpu --crf 0")
    studio.send("record on")
    studio.plays(2)
    studio.ask("filters ./mine.cl")
    studio.plays(2)
    studio.send("seek 5")
    studio.plays(2)
    studio.send("filters ''")
    studio.plays(4)
    wait_for(lambda: levels(RECORDING).max() > 100)
    studio.process.kill()
    studio.process.wait()
    times, beeps = frame_times(RECORDING), beep_times(sound_of(RECORDING))
    assert np.diff(times).max() > 0.4 and beep_offsets()[1].max() > 50
    assert np.allclose(np.diff(beeps), 0.1, atol=0.005)
    assert beeps[-1] == pytest.approx(times[-1], abs=0.35)


def test_a_file_that_has_gone_is_recorded_in_silence(open_studio):
    beeping_clip(1)
    studio = open_studio("numbers.mkv --backend cpu")
    Path("numbers.mkv").unlink()
    studio.send("record on")
    assert "numbers.mkv" in studio.hears("goes on without sound")
    assert "numbers.mkv" in studio.status()["recording_sound"]["lost"]
    studio.plays()
    studio.quit()
    assert len(frame_times(RECORDING)) >= 3 and not sound_of(RECORDING).any()


def test_sound_that_cannot_be_decoded_is_said(open_studio):
    make_clip("clip.mkv", "-f lavfi -i sine=d=1 -c:a aac -bsf:a noise=2")
    studio = open_studio("clip.mkv --backend cpu")
    record_for(studio, 0.3)
    assert "some of the sound of clip.mkv could not be decoded" in studio.quit()


def test_a_microphone_with_a_wrong_rate_stays_in_step(camera):
    """Left alone, it would be 70 ms off in the end."""
    seconds, exports = SECONDS + 1, {}
    for speed, path in [(0.98, Path("slow/out.mp4")), (1.02, Path("fast/out.webm"))]:
        path.parent.mkdir()
        (path.parent / "microphone-speed").write_text(str(speed))
        arguments = f"{CAMERA} --microphone alsa:null --start 0.2 --duration {seconds} -o {path}"
        exports[path] = start(arguments, {**camera, "CAMERA_FOLDER": str(path.parent)})
    for path, export in exports.items():
        messages = export.communicate()[1]
        assert export.returncode == 0, messages
        sound = sound_of(path)
        assert len(sound) / RATE == pytest.approx(seconds, abs=0.05)
        # The first may have begun before the microphone.
        offsets = (beep_times(sound)[1:] + 0.2 + 0.25) % 0.5 - 0.25
        assert len(offsets) >= 3 and np.abs(offsets).max() < 0.04
        report(offsets)


@pytest.mark.threads
def test_a_paused_camera_leaves_its_sound_out(camera, open_studio):
    Path("microphone-speed").write_text("1")
    studio = open_studio(f"{CAMERA} --microphone alsa:null --crf 0", camera)
    studio.send("record on")
    studio.plays(20)
    for command in ["pause on", "step", "step"]:
        studio.send(command)
        time.sleep(0.25)
    studio.send("pause off")
    studio.plays(40)
    studio.quit()
    times, beeps = frame_times(RECORDING), beep_times(sound_of(RECORDING))
    captured = np.unwrap(levels(RECORDING) - 16, period=200) / 30
    left_out = captured - times
    assert left_out[-1] - left_out[0] > 0.6
    assert np.abs((beeps[-2:] + left_out[-1] + 0.25) % 0.5 - 0.25).max() < 0.02


def test_the_screen_stays_in_step(server, display, open_studio):
    if b"no input format" in start("--input-format x11grab :none --headless").communicate()[1]:
        pytest.skip("the FFmpeg that lumafuse is linked with cannot grab screens")
    with closing(Clapperboard(server, display)):
        screen = f"--input-format x11grab {display} --size 32x32 --fps 60"
        studio = open_studio(f"{screen} --backend cpu --microphone room.monitor")
        record_for(studio, SECONDS)
        studio.quit()
    times, beeps = frame_times(RECORDING), beep_times(sound_of(RECORDING))
    before = np.flatnonzero(np.diff(levels(RECORDING)) > 100)
    flashes = (times[before] + times[before + 1]) / 2
    offsets = [nearest(beeps, flash) - flash for flash in flashes if beeps[0] < flash < beeps[-1]]
    assert len(offsets) >= 2 and abs(np.median(offsets[-20:])) < 0.04
    report(offsets)


def test_the_microphone_is_open_only_while_it_records(server, camera, open_studio):
    studio = open_studio(CAMERA, camera)
    studio.send("record on")
    studio.plays(6)
    assert studio.status()["recording_sound"] is None
    # The only client is the one that asks.
    assert len(server.control("list short clients").splitlines()) == 1
    assert "without sound; --microphone" in studio.quit()
    assert stream_kinds(RECORDING) == ["video"]

    studio = open_studio(f"{CAMERA} --microphone default", camera)
    assert "--microphone default" in studio.send("export-command")["command"]
    assert server.listeners() == 0
    studio.send("record on")
    wait_for(lambda: server.listeners() == 1)
    sound = {"from": "microphone", "name": "default", "lost": None}
    assert studio.status()["recording_sound"] == sound
    studio.send("record off")
    wait_for(lambda: server.listeners() == 0)

    beeping_clip(1)
    studio.send("open numbers.mkv")
    studio.send("record on")
    studio.plays()
    assert studio.status()["recording_sound"]["from"] == "file" and server.listeners() == 0
    studio.quit()


def test_a_microphone_that_goes_is_said_and_waited_for(server, camera, open_studio):
    studio = open_studio(f"{CAMERA} --microphone room.monitor", camera)
    studio.send("record on")
    first = studio.status()["frames"]
    wait_for(server.listeners)
    server.unplug("room")
    studio.hears("the microphone room.monitor has gone")
    assert "has gone" in studio.status()["recording_sound"]["lost"]
    # PulseAudio has offered the other source in its place.
    assert server.listeners() == 0
    server.plug("room")
    studio.hears("the sound is back")
    # A server that hangs keeps neither the frames nor the program waiting.
    server.process.send_signal(signal.SIGSTOP)
    studio.plays(20)
    frames = studio.status()["frames"] - first
    assert "gave no sound for" in studio.quit()
    times = frame_times(RECORDING)
    assert len(times) >= frames
    assert len(sound_of(RECORDING)) / RATE == pytest.approx(times[-1], abs=0.1)


def test_the_source_that_replaces_a_microphone_is_not_recorded(server, camera, open_studio):
    Path("tone.raw").write_bytes(
        np.tile(np.repeat([9000, -9000], 24), 60000).astype("<i2").tobytes()
    )
    playing = "pacat --device=other --latency-msec=20 --channels=1 --rate=48000 tone.raw"
    with subprocess.Popen(playing.split(), env={**os.environ, **server.env}) as player:
        studio = open_studio(f"{CAMERA} --microphone room.monitor", camera)
        studio.send("record on")
        wait_for(server.listeners)
        server.unplug("room")
        studio.hears("has gone")
        studio.plays(6)
        studio.quit()
        player.kill()
    assert np.abs(sound_of(RECORDING)).max() < 300


@pytest.mark.parametrize("mode", ["-o out.mp4", "--headless --control control.sock"])
def test_a_wrong_microphone_is_refused_at_once(server, camera, mode):
    for name in ["started", "mode"]:
        Path(name).touch()
    Path("config").mkdir()  # for PulseAudio's cookie
    arguments = f"{CAMERA} {mode} --microphone"
    refused(f"{arguments} rom", 1, "no microphone 'rom'", "room.monitor", env=camera)
    assert "cannot open the microphone" in run(f"{arguments} alsa:rom", 1, env=camera).stderr
    server.close()
    refused(f"{arguments} default", 1, "no PulseAudio", env=camera)


@pytest.mark.parametrize(
    "arguments, reason",
    [
        ("clip.mp4 --backend cpu -o out.mp4", "on this input"),
        (f"{CAMERA} -o out.gif", "on this output"),
        (f"{CAMERA} --headless", "without -o"),
    ],
)
def test_an_idle_microphone_is_said_and_not_opened(camera, arguments, reason):
    make_clip("clip.mp4")
    messages = run(f"{arguments} --frames 2 --microphone default", env=camera).stderr
    assert f"--microphone has no effect {reason}" in messages
