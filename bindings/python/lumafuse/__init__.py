"""Finds images in pictures and videos, and filters them.

An image is a NumPy array of uint8 (gray, RGB or RGBA), a PIL image or a path. Options are those of
the command line, with underscores: `min_score=0.9, scales=(0.5, 2)`.
"""

from ._api import Finder, Processor, Reader, apply, find, open
from ._library import LumafuseWarning, version
from ._options import Options
from ._pictures import Image, Layout
from ._results import Frame, Hit

__version__ = version()
__all__ = [
    "Finder",
    "Frame",
    "Hit",
    "Image",
    "Layout",
    "LumafuseWarning",
    "Options",
    "Processor",
    "Reader",
    "apply",
    "find",
    "open",
]
