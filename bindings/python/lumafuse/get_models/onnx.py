"""Writes as much of ONNX's protocol buffers as the two models need."""

import itertools
import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass

Attribute = int | float | str | list[int]
FLOAT, INT64, OPERATOR_SET = 1, 7, 14


@dataclass
class Tensor:
    shape: Sequence[int]
    values: Sequence[float]
    kind: int = FLOAT

    def transposed(self, *axes: int) -> "Tensor":
        steps = [math.prod(self.shape[axis + 1 :]) for axis in axes]
        offsets = itertools.product(
            *(
                range(0, self.shape[axis] * step, step)
                for axis, step in zip(axes, steps, strict=True)
            )
        )
        return Tensor(
            [self.shape[axis] for axis in axes], [self.values[sum(each)] for each in offsets]
        )


def _number(value: int) -> bytes:
    value %= 2**64
    return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + _number(value // 128)


def _field(tag: int, *values: int | str | bytes) -> bytes:
    result = b""
    for value in values:
        if isinstance(value, int):
            result += _number(8 * tag) + _number(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            result += _number(8 * tag + 2) + _number(len(data)) + data
    return result


def _attribute(name: str, value: Attribute) -> bytes:
    if isinstance(value, list):
        return _field(1, name) + _field(8, *value) + _field(20, 7)
    if isinstance(value, float):
        return _field(1, name) + _number(8 * 2 + 5) + struct.pack("<f", value) + _field(20, 1)
    tag, kind = (3, 2) if isinstance(value, int) else (4, 3)
    return _field(1, name) + _field(tag, value) + _field(20, kind)


def _port(name: str, *shape: int | str) -> bytes:
    """Of floats. Without a shape, in any."""
    sides = [_field(1 if isinstance(side, int) else 2, side) for side in shape]
    tensor = _field(1, FLOAT) + (_field(2, _field(1, *sides)) if shape else b"")
    return _field(1, name) + _field(2, _field(1, tensor))


class Graph:
    """Its input is named "input". The engine is faster the more it knows of its shape."""

    def __init__(self, height: int | str, width: int | str) -> None:
        self.body = _field(2, "lumafuse") + _field(11, _port("input", 1, 3, height, width))
        self.names = (f"t{number}" for number in itertools.count())

    def _name(self, value: str | Tensor) -> str:
        if isinstance(value, str):
            return value
        name = next(self.names)
        data = struct.pack(
            f"<{len(value.values)}{'f' if value.kind == FLOAT else 'q'}", *value.values
        )
        self.body += _field(
            5, _field(1, *value.shape) + _field(2, value.kind) + _field(8, name) + _field(9, data)
        )
        return name

    def add(self, operator: str, *inputs: str | Tensor, output: str = "", **more: Attribute) -> str:
        """Returns the name of its result. With `output`, that is one of the model's."""
        name = output or next(self.names)
        node = _field(1, *map(self._name, inputs)) + _field(2, name) + _field(4, operator)
        self.body += _field(1, node + _field(5, *itertools.starmap(_attribute, more.items())))
        self.body += _field(12, _port(output)) if output else b""
        return name

    def enlarged(self, picture: str, times: int, smoothly: bool = False) -> str:
        nearest = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        manner = {"mode": "linear"} if smoothly else nearest
        return self.add("Resize", picture, "", Tensor([4], [1, 1, times, times]), **manner)

    def model(self) -> bytes:
        return _field(1, 8) + _field(7, self.body) + _field(8, _field(2, OPERATOR_SET))
