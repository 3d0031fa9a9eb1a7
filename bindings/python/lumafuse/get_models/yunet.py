"""Makes YuNet's ONNX from its makers' library, which has the weights as named arrays."""

import struct

from .onnx import INT64, Graph, Tensor

DYNAMIC_SYMBOLS = 11


def _read_arrays(library: bytes) -> dict[str, tuple[float, ...]]:
    """From a 64-bit ELF file."""
    (start,), (count,) = (
        struct.unpack_from("<Q", library, 40),
        struct.unpack_from("<H", library, 60),
    )
    sections = [struct.unpack_from("<4xI8xQQQI", library, start + 64 * i) for i in range(count)]
    _, _, first, size, link = next(each for each in sections if each[0] == DYNAMIC_SYMBOLS)
    arrays = {}
    for place in range(first, first + size, 24):
        name_at, section, address, length = struct.unpack_from("<I2xHQQ", library, place)
        name_at += sections[link][2]
        name = library[name_at : library.index(0, name_at)].decode()
        if name.endswith(("_weight", "_bias")):
            offset = address - sections[section][1] + sections[section][2]
            arrays[name] = struct.unpack_from(f"<{length // 4}f", library, offset)
    return arrays


def convert(library: bytes) -> bytes:
    arrays, graph = _read_arrays(library), Graph("height", "width")

    def layer(name: str) -> tuple[tuple[float, ...], Tensor]:
        bias = arrays[f"{name}_bias"]
        return arrays[f"{name}_weight"], Tensor([len(bias)], bias)

    def separable(picture: str, name: str) -> str:
        weights, bias = layer(f"{name}_pw")
        count = len(bias.values)
        picture = graph.add(
            "Conv", picture, Tensor([count, len(weights) // count, 1, 1], weights), bias
        )
        weights, bias = layer(f"{name}_dw")
        kernels = Tensor([1, 3, 3, count], weights).transposed(3, 0, 1, 2)
        return graph.add("Conv", picture, kernels, bias, pads=[1] * 4, group=count)

    def unit(picture: str, name: str) -> str:
        return graph.add("Relu", separable(picture, name))

    # Each of the first kernels is padded from 27 to 32 values.
    weights, bias = layer("backbone__model0_pw")
    kernels = Tensor([16, 3, 3, 3], [value for i, value in enumerate(weights) if i % 32 < 27])
    picture = graph.add(
        "Conv", "input", kernels.transposed(0, 3, 1, 2), bias, pads=[1] * 4, strides=[2, 2]
    )
    picture, stages = unit(graph.add("Relu", picture), "backbone__model0_dp"), []
    for stage in range(1, 6):
        if stage != 2:
            picture = graph.add("MaxPool", picture, kernel_shape=[2, 2], strides=[2, 2])
        picture = unit(unit(picture, f"backbone__model{stage}_dp1"), f"backbone__model{stage}_dp2")
        stages.append(picture)
    for level in (2, 1, 0):
        if level < 2:
            picture = graph.add("Add", stages[level + 2], graph.enlarged(picture, 2))
        picture = unit(picture, f"neck__lateral_convs__{level}")
        for head, width in {"cls": 1, "obj": 1, "bbox": 4}.items():
            values = separable(picture, f"bbox_head__multi_level_{head}__{level}")
            values = graph.add("Transpose", values, perm=[0, 2, 3, 1])
            values = graph.add("Reshape", values, Tensor([3], [1, -1, width], INT64))
            graph.add(
                "Identity" if head == "bbox" else "Sigmoid", values, output=f"{head}_{8 << level}"
            )
    return graph.model()
