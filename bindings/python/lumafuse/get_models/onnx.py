"""Builds an ONNX model, operator by operator."""

import itertools
import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from onnx_ml_pb2 import AttributeProto, ModelProto, TensorProto

Attribute = int | float | str | list[int]
FLOAT, INT64 = TensorProto.FLOAT, TensorProto.INT64
IR_VERSION, OPERATOR_SET = 8, 14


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


def _attribute(name: str, value: Attribute) -> dict[str, Any]:
    if isinstance(value, list):
        return {"name": name, "type": AttributeProto.INTS, "ints": value}
    if isinstance(value, float):
        return {"name": name, "type": AttributeProto.FLOAT, "f": value}
    if isinstance(value, int):
        return {"name": name, "type": AttributeProto.INT, "i": value}
    return {"name": name, "type": AttributeProto.STRING, "s": value.encode()}


class Graph:
    """Its input is named "input". The runtime is faster the more it knows of that shape."""

    def __init__(self, height: int | str, width: int | str) -> None:
        self.proto = ModelProto(ir_version=IR_VERSION, opset_import=[{"version": OPERATOR_SET}])
        self.graph = self.proto.graph
        self.graph.name = "lumafuse"
        tensor = self.graph.input.add(name="input").type.tensor_type
        tensor.elem_type = FLOAT
        for side in (1, 3, height, width):
            tensor.shape.dim.add(**{"dim_value" if isinstance(side, int) else "dim_param": side})
        self.names = (f"t{number}" for number in itertools.count())

    def _name(self, value: str | Tensor) -> str:
        if isinstance(value, str):
            return value
        name = next(self.names)
        data = struct.pack(
            f"<{len(value.values)}{'f' if value.kind == FLOAT else 'q'}", *value.values
        )
        self.graph.initializer.add(name=name, dims=value.shape, data_type=value.kind, raw_data=data)
        return name

    def add(self, operator: str, *inputs: str | Tensor, output: str = "", **more: Attribute) -> str:
        """Returns the name of its result. With `output`, that is one of the model's."""
        name = output or next(self.names)
        self.graph.node.add(
            op_type=operator,
            input=[self._name(each) for each in inputs],
            output=[name],
            attribute=[_attribute(*each) for each in more.items()],
        )
        if output:
            self.graph.output.add(name=output).type.tensor_type.elem_type = FLOAT
        return name

    def enlarged(self, picture: str, times: int, smoothly: bool = False) -> str:
        nearest = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        manner = {"mode": "linear"} if smoothly else nearest
        return self.add("Resize", picture, "", Tensor([4], [1, 1, times, times]), **manner)

    def model(self) -> bytes:
        return bytes(self.proto.SerializeToString())
