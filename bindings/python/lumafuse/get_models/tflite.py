"""Turns the selfie segmentation from TFLite into ONNX, with channels first."""

import struct
from typing import Any

from schema_py_generated import BuiltinOperator as Code
from schema_py_generated import ModelT

from .onnx import Graph, Tensor

# This model's pools take in the whole picture.
PLAIN = {
    Code.ADD: "Add",
    Code.AVERAGE_POOL_2D: "GlobalAveragePool",
    Code.LOGISTIC: "Sigmoid",
    Code.RELU: "Relu",
}


def _convolve(graph: Graph, stride: int, code: int, inputs: list[Any]) -> str:
    picture, weights, bias = inputs
    is_depthwise = code == Code.DEPTHWISE_CONV_2D
    weights = weights.transposed(3, 0, 1, 2) if is_depthwise else weights.transposed(0, 3, 1, 2)
    side = weights.shape[2]
    # TensorFlow's SAME padding for a picture of even size: an odd pixel goes at the end.
    before, after = (side - stride) // 2, (side - stride + 1) // 2
    return graph.add(
        "Conv",
        picture,
        weights,
        bias,
        strides=[stride] * 2,
        pads=[before, before, after, after],
        group=weights.shape[0] if is_depthwise else 1,
    )


def convert(data: bytes) -> bytes:
    model = ModelT.InitFromPackedBuf(data)
    codes = [max(entry.deprecatedBuiltinCode, entry.builtinCode) for entry in model.operatorCodes]
    source = model.subgraphs[0]
    shapes = [[int(side) for side in tensor.shape] for tensor in source.tensors]
    graph = Graph(256, 256)
    values: dict[int, Any] = {source.inputs[0]: "input"}
    for operator in source.operators:
        code, numbers = codes[operator.opcodeIndex], operator.inputs
        inputs = [values.get(number, "") for number in numbers]
        result: str | Tensor
        if code == Code.DEQUANTIZE:
            halves = bytes(model.buffers[source.tensors[numbers[0]].buffer].data)
            result = Tensor(shapes[numbers[0]], struct.unpack(f"<{len(halves) // 2}e", halves))
        elif code in (Code.CONV_2D, Code.DEPTHWISE_CONV_2D):
            result = _convolve(graph, operator.builtinOptions.strideW, code, inputs)
        elif code == Code.RESIZE_BILINEAR:
            result = graph.enlarged(inputs[0], 2, smoothly=True)
        elif code == Code.CUSTOM:
            picture, weights, bias = values[numbers[0]], values[numbers[1]], values[numbers[2]]
            # A transposed convolution that doubles the size, to one channel.
            kernels = Tensor([4, weights.shape[3], 1, 1], weights.values)
            quarters = graph.add("Conv", picture, kernels, Tensor([4], [*bias.values] * 4))
            result = graph.add("DepthToSpace", quarters, blocksize=2)
        elif code == Code.HARD_SWISH:
            # The runtime keeps its fast layout only if this follows a convolution, so it gets one.
            count = shapes[numbers[0]][3]
            copy = graph.add("Conv", inputs[0], Tensor([count, 1, 1, 1], [1] * count), group=count)
            result = graph.add("Mul", inputs[0], graph.add("HardSigmoid", copy, alpha=1 / 6))
        elif code == Code.MUL:
            # To broadcast, the runtime would change the layout of the larger one and back.
            sides = [shapes[number][1] for number in numbers]
            result = graph.add(
                "Mul",
                *(
                    each if side > 1 else graph.enlarged(each, max(sides))
                    for each, side in zip(inputs, sides, strict=True)
                ),
            )
        else:
            result = graph.add(PLAIN[code], *inputs)
        values[operator.outputs[0]] = result
    graph.add("Identity", values[source.outputs[0]], output="person")
    return graph.model()
