"""Turns the selfie segmentation from TFLite into ONNX, with channels first."""

import math
import struct
from dataclasses import dataclass
from typing import Any

from .onnx import Graph, Tensor

ADD, POOL, CONVOLVE, DEPTHWISE, DEQUANTIZE, RESIZE, CUSTOM = 0, 1, 3, 4, 6, 23, 32
MULTIPLY, HARD_SWISH = 18, 117
# This model's pools take in the whole picture.
PLAIN = {
    ADD: "Add",
    POOL: "GlobalAveragePool",
    14: "Sigmoid",
    19: "Relu",
}


@dataclass
class Table:
    """Of a FlatBuffer. Fields go by their place in the schema."""

    data: bytes
    start: int

    def _read(self, form: str, place: int) -> Any:  # noqa: ANN401
        return struct.unpack_from(f"<{form}", self.data, place)[0]

    def _find(self, field: int) -> int:
        offsets = self.start - self._read("i", self.start)
        is_listed = 4 + 2 * field < self._read("H", offsets)
        offset: int = self._read("H", offsets + 4 + 2 * field) if is_listed else 0
        return offset and self.start + offset

    def _follow(self, place: int) -> int:
        return place + int(self._read("I", place))

    def number(self, field: int, form: str = "i") -> int:
        return int(self._read(form, place)) if (place := self._find(field)) else 0

    def table(self, field: int) -> "Table":
        return Table(self.data, self._follow(self._find(field)))

    def _places(self, field: int) -> range:
        start = self._follow(self._find(field))
        return range(start + 4, start + 4 + 4 * self._read("I", start), 4)

    def numbers(self, field: int) -> list[int]:
        return [self._read("i", place) for place in self._places(field)]

    def tables(self, field: int) -> list["Table"]:
        return [Table(self.data, self._follow(place)) for place in self._places(field)]

    def halves(self, field: int, count: int) -> tuple[float, ...]:
        return struct.unpack_from(f"<{count}e", self.data, self._places(field).start)


def _convolve(graph: Graph, operator: Table, code: int, inputs: list[Any]) -> str:
    picture, weights, bias = inputs
    weights = (
        weights.transposed(3, 0, 1, 2) if code == DEPTHWISE else weights.transposed(0, 3, 1, 2)
    )
    stride, side = operator.table(4).number(1), weights.shape[2]
    # What keeps the size of an even picture; an odd rest goes after it.
    before, after = (side - stride) // 2, (side - stride + 1) // 2
    return graph.add(
        "Conv",
        picture,
        weights,
        bias,
        strides=[stride] * 2,
        pads=[before, before, after, after],
        group=weights.shape[0] if code == DEPTHWISE else 1,
    )


def to_onnx(data: bytes) -> bytes:
    model = Table(data, int.from_bytes(data[:4], "little"))
    codes = [max(entry.number(0, "b"), entry.number(3)) for entry in model.tables(1)]
    source, buffers = model.tables(2)[0], model.tables(4)
    tensors = source.tables(0)
    graph = Graph(256, 256)
    values: dict[int, Any] = {source.numbers(1)[0]: "input"}
    for operator in source.tables(3):
        code, numbers = codes[operator.number(0)], operator.numbers(1)
        inputs = [values.get(number, "") for number in numbers]
        result: str | Tensor
        if code == DEQUANTIZE:
            shape = tensors[numbers[0]].numbers(0)
            result = Tensor(
                shape, buffers[tensors[numbers[0]].number(2)].halves(0, math.prod(shape))
            )
        elif code in (CONVOLVE, DEPTHWISE):
            result = _convolve(graph, operator, code, inputs)
        elif code == RESIZE:
            result = graph.enlarged(inputs[0], 2, smoothly=True)
        elif code == CUSTOM:
            picture, weights, bias = values[numbers[0]], values[numbers[1]], values[numbers[2]]
            # A transposed convolution that doubles the size, to one channel.
            kernels = Tensor([4, weights.shape[3], 1, 1], weights.values)
            quarters = graph.add("Conv", picture, kernels, Tensor([4], [*bias.values] * 4))
            result = graph.add("DepthToSpace", quarters, blocksize=2)
        elif code == HARD_SWISH:
            # Only as the end of a convolution does it keep the engine's fast layout.
            count = tensors[numbers[0]].numbers(0)[3]
            copy = graph.add("Conv", inputs[0], Tensor([count, 1, 1, 1], [1] * count), group=count)
            result = graph.add("Mul", inputs[0], graph.add("HardSigmoid", copy, alpha=1 / 6))
        elif code == MULTIPLY:
            # To broadcast, the engine would change the layout of the larger one and back.
            sides = [tensors[number].numbers(0)[1] for number in numbers]
            result = graph.add(
                "Mul",
                *(
                    each if side > 1 else graph.enlarged(each, max(sides))
                    for each, side in zip(inputs, sides, strict=True)
                ),
            )
        else:
            result = graph.add(PLAIN[code], *inputs)
        values[operator.numbers(2)[0]] = result
    graph.add("Identity", values[source.numbers(2)[0]], output="person")
    return graph.model()
