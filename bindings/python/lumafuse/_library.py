"""The C library, and how its failures, warnings and interrupts reach Python."""

import errno
import os
import sys
import threading
import warnings
from collections.abc import Callable
from pathlib import Path
from types import TracebackType
from typing import Any

from ._ffi import ffi as generated

ffi: Any = generated
lib: Any = ffi.dlopen(str(Path(__file__).with_name("liblumafuse.so")))
lib.av_log_set_level(-8)  # quiet: what matters comes as a warning or an exception

# Anything of cffi's.
CData = Any

_this_thread = threading.local()


class LumafuseWarning(UserWarning):
    """Something was skipped, capped or ignored."""


def text(characters: CData) -> str:
    return os.fsdecode(ffi.string(characters))


def version() -> str:
    return text(lib.lumafuse_version())


def _keep(kind: type[BaseException], raised: BaseException, trace: TracebackType | None) -> None:
    _this_thread.raised = raised


def _run_signal_handlers(user: CData) -> bool:
    """Python runs them whenever it gets to run at all."""
    return False


interrupt = ffi.callback("bool(void *)", _run_signal_handlers, error=True, onerror=_keep)


def call(function: Callable[..., CData], *arguments: object) -> CData:
    """For a function whose last parameter is the error. cffi releases the interpreter meanwhile."""
    error = ffi.new("lumafuse_error *")
    if result := function(*arguments, error):
        return result
    number, message = ffi.errno, text(error.message)
    if raised := vars(_this_thread).pop("raised", None):
        raise raised
    ordinary = {errno.EINVAL: ValueError, errno.ENOMEM: MemoryError, errno.EIO: RuntimeError}
    raise ordinary[number](message) if number in ordinary else OSError(number, message)


def pass_on_warnings(processor: CData) -> None:
    while line := lib.lumafuse_next_warning(processor):
        depth = 1
        while sys._getframe(depth).f_globals.get("__package__") == __package__:
            depth += 1
        warnings.warn(text(line), LumafuseWarning, stacklevel=depth + 1)
