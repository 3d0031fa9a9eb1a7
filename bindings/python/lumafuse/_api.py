"""The objects and functions that users call."""

import math
import os
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Self, Unpack

from ._library import CData, call, ffi, interrupt, lib, pass_on_warnings
from ._options import Options, Templates, create, encode
from ._pictures import Array, Image, Layout, Path, as_array, as_picture, check_layout
from ._results import Frame, Hit

# Starting threads would take longer than searching fewer.
_FEWEST_SHARED_PIXELS = 200_000


def _destroy(handle: CData, owner: int) -> None:
    # A forked process lacks the threads that this would wait for.
    if os.getpid() == owner:
        lib.lumafuse_destroy(handle)


class _Handle:
    """A processor of the library's. Threads that share it take turns."""

    def __init__(self, templates: Templates, layout: Layout, options: Mapping[str, object]) -> None:
        self._layout = check_layout(layout)
        self._lock = threading.RLock()
        self._handle = create(templates, layout, options)
        self._destroy = weakref.finalize(self, _destroy, self._handle, os.getpid())
        # A daemon thread may still be in a call then.
        self._destroy.atexit = False  # type: ignore[misc]
        self._forms: dict[int, tuple[tuple[int, ...], Layout]] = {}  # of frames on their way
        lib.lumafuse_set_interrupt(self._handle, interrupt, ffi.NULL)
        pass_on_warnings(self._handle)

    def close(self) -> None:
        """Frees its threads and memory now, and not when it is collected. Frames stay usable."""
        with self._lock:
            self._destroy()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *ignored: object) -> None:
        self.close()

    def __reduce__(self) -> str:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled; make another")

    def _require_open(self) -> None:
        if not self._destroy.alive:
            raise ValueError(f"this {type(self).__name__} is closed")

    def _run(self, function: Callable[..., CData], *arguments: object) -> None:
        self._require_open()
        try:
            call(function, self._handle, *arguments)
        finally:
            pass_on_warnings(self._handle)

    def _send(self, image: object, time: float = -1) -> None:
        if isinstance(image, str | os.PathLike):
            image = _load(image, self._layout)
        array, layout = as_array(image, self._layout)
        picture = as_picture(array, layout)
        self._require_open()
        number = lib.lumafuse_frame_count(self._handle)
        try:
            self._run(lib.lumafuse_send, picture.pointer, time)
        finally:
            # An interrupt, or a warning that is raised, may come after the frame was taken.
            if lib.lumafuse_frame_count(self._handle) > number:
                self._forms[number] = array.shape, layout

    def _receive(self) -> list[Frame]:
        frames = []
        while result := lib.lumafuse_receive(self._handle):
            frames.append(Frame(result, *self._forms.pop(result.frame, (None, self._layout))))
        return frames


class Finder(_Handle):
    """Searches many images for the same templates, each image on its own."""

    def __init__(
        self, templates: Templates = (), *, layout: Layout = "rgb", **options: Unpack[Options]
    ) -> None:
        _require_something(templates, options)
        super().__init__(templates, layout, {"no_follow": True, **options})

    def find(self, image: Image) -> list[Hit]:
        """Best first."""
        with self._lock:
            self._send(image)
            self._run(lib.lumafuse_flush)
            return self._receive()[-1].hits


class Processor(_Handle):
    """Searches and filters the frames of a video, and follows what it finds."""

    def __init__(
        self,
        templates: Templates = (),
        filters: str | None = None,
        *,
        layout: Layout = "rgb",
        **options: Unpack[Options],
    ) -> None:
        super().__init__(templates, layout, {"filters": filters, **options})

    def send(self, image: Image, time: float | None = None) -> list[Frame]:
        """Returns the frames that are now finished.

        Where a filter covers the hits, a frame waits for those of the next `lead` seconds. Without
        a `time`, it follows the last one at `fps`, or else at 30.
        """
        if time is not None and not time >= 0:
            raise ValueError(f"a time is 0 or more, not {time}")
        with self._lock:
            self._send(image, -1 if time is None else time)
            return self._receive()

    def flush(self) -> list[Frame]:
        """Returns the frames that wait."""
        with self._lock:
            self._run(lib.lumafuse_flush)
            frames = self._receive()
            self._forms.clear()  # of those that a failure has lost
            return frames

    def run(self, images: Iterable[Image]) -> Iterator[Frame]:
        """Sends them all, and flushes."""
        for image in images:
            yield from self.send(image)
        yield from self.flush()

    def apply(self, image: Image, time: float | None = None) -> Array:
        """Filters a frame at once, and so without a lead."""
        with self._lock:
            if self._forms:
                raise ValueError("frames that were sent are waiting; flush them first")
            try:
                return (self.send(image, time) + self.flush())[-1].image
            finally:
                self._forms.clear()


class Reader(_Handle):
    """The frames of an input. See `open`."""

    def __init__(
        self,
        source: Path,
        templates: Templates = (),
        filters: str | None = None,
        *,
        layout: Layout = "rgb",
        **options: Unpack[Options],
    ) -> None:
        super().__init__(templates, layout, {"filters": filters, **options})
        self._ready: deque[Frame] = deque()
        self._has_ended = ffi.new("bool *")
        self._run(lib.lumafuse_open, encode(source))

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Frame:
        with self._lock:
            while not self._ready and not self._has_ended[0]:
                self._run(lib.lumafuse_read, self._has_ended)
                self._ready += self._receive()
            if not self._ready:
                self.close()
                raise StopIteration
            return self._ready.popleft()


def _require_something(templates: Templates, options: Options) -> None:
    if (
        isinstance(templates, list | tuple | Mapping)
        and not templates
        and not any(options.get(name) for name in ["preset", "words", "regex", "track"])
        and (options.get("find") or "nothing") == "nothing"
    ):
        raise ValueError("there is no template to search for")


def _only_frame(reader: Reader, path: Path) -> Frame:
    with reader:
        frame = next(reader)
        if next(reader, None):
            raise ValueError(f"{os.fspath(path)} has several frames; use lumafuse.open")
    return frame


def _load(path: Path, layout: Layout) -> Array:
    return _only_frame(Reader(path, layout=layout, backend="cpu", threads=1), path).image


def _for_one_image(image: object, filters: str, options: Options) -> Options:
    """Starting a GPU takes longer than any one image."""
    needs_device = ".cl" in filters or options.get("device") is not None or options.get("preset")
    is_little_work = math.prod(
        getattr(image, "shape", ())[:2] or [math.inf]
    ) < _FEWEST_SHARED_PIXELS and not options.keys() & {"scales", "angles", "perspective"}
    return {
        "backend": None if needs_device else "cpu",
        "threads": 1 if is_little_work else None,
        **options,
    }


def find(
    image: Image, template: Templates = (), *, layout: Layout = "rgb", **options: Unpack[Options]
) -> list[Hit]:
    """Every instance of a template, or of several, best first. For many images, use a `Finder`."""
    options = _for_one_image(image, "", options)
    if isinstance(image, str | os.PathLike):
        _require_something(template, options)
        return _only_frame(Reader(image, template, layout=layout, **options), image).hits
    with Finder(template, layout=layout, **options) as finder:
        return finder.find(image)


def apply(
    image: Image,
    filters: str,
    templates: Templates = (),
    *,
    layout: Layout = "rgb",
    **options: Unpack[Options],
) -> Array:
    """The image through a chain as for `-f`, as a new array like the one given."""
    if not isinstance(filters, str):
        raise TypeError(f"filters are a text such as 'gray,blur', not {type(filters).__name__}")
    options = _for_one_image(image, filters, options)
    if isinstance(image, str | os.PathLike):
        return _only_frame(Reader(image, templates, filters, layout=layout, **options), image).image
    with Processor(templates, filters, layout=layout, **options) as processor:
        return processor.apply(image)


def open(
    source: Path,
    templates: Templates = (),
    filters: str | None = None,
    *,
    layout: Layout = "rgb",
    **options: Unpack[Options],
) -> Reader:
    """The searched and filtered frames of a video, a camera or a URL, for a `for` loop."""
    return Reader(source, templates, filters, layout=layout, **options)
