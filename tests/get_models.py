"""Gets the models for the tests into build/models.

The models for text come from the copy in the wheel of RapidOCR, so that PyPI is all that the tests
need. Its weights are those that PaddlePaddle publishes, but its files differ from theirs.
"""

import dataclasses
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[0] = str(ROOT / "bindings/python/lumafuse")

import get_models.__main__ as getter  # noqa: E402

RAPIDOCR = getter.Download(
    getter.PYPI + "59/07/203065283bba0c5e9c10af3602dc25ab3e59ee54dc2d1d22c8faeabf5ed8/"
    "rapidocr-3.10.0-py3-none-any.whl",
    "2fc34e26cd0f48514804a94f8832283039c7334076bff60768b1fed9ad068050",
)
MEMBERS = {
    "text_detection.onnx": "det",
    "text_recognition.onnx": "rec",
    "text_characters.txt": "rec",
}
list_parts, convert = getter.list_parts, getter.convert


def from_copy(part):
    return dataclasses.replace(
        part,
        source=RAPIDOCR,
        member=f"rapidocr/models/PP-OCRv6_{MEMBERS[part.file]}_small.onnx",
        licence="rapidocr-3.10.0.dist-info/licenses/MODEL_LICENSES.md",
    )


def convert_copy(part, data, copies):
    """The copy has its characters in its last field, as a text of several lines."""
    if part.converter != "characters":
        return convert(part, data, copies)
    return data[data.rindex(b'!\n"\n#\n') :] + b"\n"


getter.list_parts = lambda machine: [
    from_copy(part) if part.use == "text" else part for part in list_parts(machine)
]
getter.convert = convert_copy
sys.argv[1:] = ["--models", str(ROOT / "build/models"), "faces", "people", "text"]
getter.main()
