"""Lets a convolutional model take pictures of any size, although it declares only one."""

from onnx_ml_pb2 import ModelProto


def convert(data: bytes) -> bytes:
    model = ModelProto.FromString(data)
    del model.graph.value_info[:]
    for port in model.graph.input[0], model.graph.output[0]:
        for axis in 2, 3:
            port.type.tensor_type.shape.dim[axis].dim_param = f"{port.name}_{axis}"
    return bytes(model.SerializeToString())
