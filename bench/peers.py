"""Other tools' zero-mean normalised cross-correlation, timed in milliseconds a frame.

Each gets gray levels ready made, and only OpenCV's OpenCL path has to move them or look for a peak.
"""

import ctypes
import glob
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from common import CORES, ffmpeg, median_ms, seconds_of, side_by_side_ms
from numpy.typing import NDArray

Gray = NDArray[np.uint8]
Peer = Callable[[list[Gray], Gray], float | None]
FIND_RECT_PATIENCE = 10


@contextmanager
def one_opencv_thread() -> Iterator[None]:
    cv2.setNumThreads(1)
    yield
    cv2.setNumThreads(CORES)


def opencv_one_core(frames: list[Gray], template: Gray) -> float:
    with one_opencv_thread():
        return median_ms(lambda f: cv2.matchTemplate(f, template, cv2.TM_CCOEFF_NORMED), frames)


def opencv_all_cores(frames: list[Gray], template: Gray) -> float:
    """matchTemplate runs on one thread, so each core gets a frame."""
    with one_opencv_thread():
        return side_by_side_ms(
            lambda f: cv2.matchTemplate(f, template, cv2.TM_CCOEFF_NORMED),
            [frames[core % len(frames)] for core in range(CORES)],
        )


def opencv_opencl(frames: list[Gray], template: Gray) -> float:
    on_device = cv2.UMat(template)
    return median_ms(
        lambda f: cv2.minMaxLoc(cv2.matchTemplate(cv2.UMat(f), on_device, cv2.TM_CCOEFF_NORMED)),
        frames,
    )


class Size(ctypes.Structure):
    _fields_ = [("width", ctypes.c_int), ("height", ctypes.c_int)]


class StreamContext(ctypes.Structure):
    _fields_ = [
        ("stream", ctypes.c_void_p),
        *[(name, ctypes.c_int) for name in ("device", "processors", "threads", "block_threads")],
        ("shared_memory", ctypes.c_size_t),
        *[(name, ctypes.c_int) for name in ("major", "minor", "flags", "reserved")],
    ]


def npp_library() -> str | None:
    return next(iter(sorted(glob.glob("/usr/local/cuda*/lib64/libnppist.so*"))), None)


def npp(frames: list[Gray], template: Gray) -> float:
    import cupy

    library = ctypes.CDLL(npp_library())
    card = cupy.cuda.runtime.getDeviceProperties(0)
    keys = "multiProcessorCount maxThreadsPerMultiProcessor maxThreadsPerBlock sharedMemPerBlock"
    context = StreamContext(None, 0, *(card[key] for key in [*keys.split(), "major", "minor"]))
    size, own_size = Size(*frames[0].shape[::-1]), Size(*template.shape[::-1])
    needed = ctypes.c_size_t()
    library.nppiValidNormLevelGetBufferHostSize_8u32f_C1R_Ctx(size, ctypes.byref(needed), context)
    scratch, wanted = cupy.empty(needed.value, "u1"), cupy.asarray(template)
    scores = cupy.empty((size.height - own_size.height + 1, size.width - own_size.width + 1), "f4")

    def correlate(frame: Any) -> None:  # noqa: ANN401
        source, pattern, target, work = (
            ctypes.c_void_p(array.data.ptr) for array in (frame, wanted, scores, scratch)
        )
        status = library.nppiCrossCorrValid_NormLevel_8u32f_C1R_Ctx(
            source,
            size.width,
            size,
            pattern,
            own_size.width,
            own_size,
            target,
            scores.strides[0],
            work,
            context,
        )
        cupy.cuda.runtime.deviceSynchronize()
        if status != 0:
            raise RuntimeError(f"NPP failed with status {status}")

    return median_ms(correlate, [cupy.asarray(frame) for frame in frames])


def cufft(frames: list[Gray], template: Gray) -> float:
    import cupy

    shape = frames[0].shape
    spectrum = cupy.conj(cupy.fft.rfft2(cupy.asarray(template, "f4"), shape))

    def correlate(frame: object) -> None:
        cupy.fft.irfft2(cupy.fft.rfft2(frame) * spectrum, shape)
        cupy.cuda.runtime.deviceSynchronize()

    return median_ms(correlate, [cupy.asarray(frame, "f4") for frame in frames] * 5)


def find_rect(frames: list[Gray], template: Gray) -> float | None:
    """With its default pyramid, which is not exact, and for one instance. None if too slow."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "template.pgm"
        cv2.imwrite(str(path), template)
        height, width = frames[0].shape

        def run(filters: str) -> float:
            source = ["-f", "rawvideo", "-pix_fmt", "gray", "-s", f"{width}x{height}", "-i", "-"]
            arguments = [*source, "-vf", f"format=yuvj420p,{filters}", "-f", "null", "-"]
            return seconds_of(
                lambda: ffmpeg(*arguments, data=frames[0].tobytes() * 2, timeout=FIND_RECT_PATIENCE)
            )

        try:
            limits = f"xmax={width - template.shape[1]}:ymax={height - template.shape[0]}"
            return 500 * (run(f"find_rect={path}:{limits}") - run("null"))
        except subprocess.TimeoutExpired:
            return None


def available(gpu: bool) -> dict[str, Peer]:
    peers: dict[str, Peer] = {
        f"OpenCV {cv2.__version__} CPU, a frame on each core": opencv_all_cores,
        f"OpenCV {cv2.__version__} CPU, 1 thread": opencv_one_core,
    }
    if gpu and cv2.ocl.haveOpenCL():
        peers[f"OpenCV {cv2.__version__} OpenCL"] = opencv_opencl
    if gpu and npp_library():
        peers["NPP, frame already on the device"] = npp
        peers["cuFFT, bare correlation, frame already on the device"] = cufft
    return peers
