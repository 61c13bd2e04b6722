"""A model as an ONNX graph: preparation, networks, and the answers in the user's terms."""

import json
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from onnx import helper

from backprop import __version__
from backprop.core.activations import ACTIVATIONS, Softmax, sigmoid
from backprop.core.convolution import Conv, MaxPool, with_channels
from backprop.core.dropout import Dropout
from backprop.core.layers import Dense, Neurons
from backprop.core.network import Network
from backprop.errors import DataError, TooBigError
from backprop.exporting import graph_inputs
from backprop.exporting.nodes import Graph
from backprop.exporting.translation import translate
from backprop.model import Model
from backprop.problem import Codec
from backprop.tables.codec import TableCodec

OPSETS = {"": 17, "ai.onnx.ml": 3}
IR = 8
MOST_BYTES = 2**31 - 2**24  # a protobuf message ends at 2 GB


def write(model: Model) -> tuple[bytes, dict[str, str], dict[str, str]]:
    """The file, and the type and shape of each of its inputs and outputs."""
    graph, codec = Graph(_dtype(model)), model.codec
    if sum(n.parameters.size for n in model.networks) * graph.dtype.itemsize > MOST_BYTES:
        raise TooBigError("The weights take over 2 GB, the limit of an ONNX file.")
    x, turned = graph_inputs.prepare(graph, codec, model.network.sizes[0])
    answers = [_network(graph, network, x, turned) for network in model.networks]
    y = reduce(lambda total, answer: graph.node("Add", total, answer), answers)
    if len(answers) > 1:
        y = graph.node("Div", y, len(answers))
    _decode(graph, codec, y, model.network.sizes[-1])

    domains = sorted({node.domain for node in graph.nodes})
    proto = helper.make_model(
        helper.make_graph(graph.nodes, "backprop", graph.inputs, graph.outputs, graph.constants),
        opset_imports=[helper.make_opsetid(domain, OPSETS[domain]) for domain in domains],
        ir_version=IR,
        producer_name="backprop",
        producer_version=__version__,
    )
    metadata = {"kind": codec.kind} | graph.metadata
    helper.set_model_props(proto, {name: json.dumps(value) for name, value in metadata.items()})
    return proto.SerializeToString(), _described(graph.inputs), _described(graph.outputs)


def _dtype(model: Model) -> str:
    """Pixels gain nothing from float64, and onnxruntime has no convolution in it."""
    windows = any(isinstance(layer, Conv | MaxPool) for n in model.networks for layer in n.layers)
    if windows or model.codec.picture():
        return "float32"
    return np.result_type(*(network.dtype for network in model.networks)).name


def _network(graph: Graph, network: Network, x: str, turned: bool) -> str:
    """`turned` says that x has a column per pattern, not a row."""
    flat = True
    for layer, shape, w in zip(network.layers, network.shapes, network.matrices, strict=False):
        if isinstance(layer, Dropout):
            continue
        if not isinstance(layer, Dense | Conv | MaxPool):
            raise DataError(f"A {layer.kind} layer cannot be exported.")
        if isinstance(layer, Dense) != flat:
            x = graph.node("Flatten", x) if not flat else graph.reshape(x, *with_channels(shape))
            flat = not flat
        if isinstance(layer, MaxPool):
            x = graph.node("MaxPool", x, **_window(layer))
            continue
        weights, bias = w[:, : w.shape[1] - layer.bias], [w[:, -1]] * layer.bias
        if isinstance(layer, Conv):
            kernels = weights.reshape(layer.size, -1, layer.kernel, layer.kernel)
            z = graph.node("Conv", x, kernels, *bias, pads=[layer.padding] * 4, **_window(layer))
        else:
            z = graph.node("Gemm", x, weights.T, *bias, transA=int(turned))
        x, turned = _activate(graph, layer, z), False
    return x


def _window(layer: Conv | MaxPool) -> dict[str, list[int]]:
    return {"kernel_shape": [layer.kernel] * 2, "strides": [layer.stride] * 2}


def _activate(graph: Graph, layer: Neurons, z: str) -> str:
    activation = ACTIVATIONS[layer.activation]
    if isinstance(activation, Softmax):
        operator = "Softmax"
    elif activation.function is sigmoid:  # one pass, where its formula would take four
        operator = "Sigmoid"
    else:
        return translate(layer, z, graph.ufunc)
    return graph.node(operator, z if layer.beta == 1 else graph.node("Mul", z, layer.beta))


def _decode(graph: Graph, codec: Codec, y: str, outputs: int) -> None:
    if codec.labels:
        labels = np.array(codec.labels)
        if labels.dtype.kind not in "bif":
            labels = np.array([*map(str, codec.labels)], object)
        winner = graph.node("ArgMax", y, axis=1, keepdims=0)
        label = graph.node("Gather", graph.constant(labels, labels.dtype), winner)
        graph.output("prediction", label, labels.dtype)
        graph.output("outputs", y, graph.dtype, outputs)
        graph.metadata["labels"] = labels.tolist()
    elif isinstance(codec, TableCodec):
        centres, scales = (
            graph.constant(values, np.float64)
            for values in zip(*((t.centre, t.scale) for t in codec.wanted), strict=True)
        )
        values = graph.node("Add", graph.node("Mul", graph.cast(y, np.float64), scales), centres)
        shape = [outputs] * (outputs > 1)
        graph.output("prediction", graph.reshape(values, *shape), np.float64, *shape)
        graph.metadata["targets"] = codec.names()
    else:
        graph.output("prediction", y, graph.dtype, outputs)


def _described(values: Sequence[Any]) -> dict[str, str]:
    described = {}
    for value in values:
        tensor = value.type.tensor_type
        dtype = helper.tensor_dtype_to_np_dtype(tensor.elem_type).name.replace("object", "string")
        shape = ", ".join(str(side.dim_param or side.dim_value) for side in tensor.shape.dim)
        described[value.name] = f"{dtype} [{shape}]"
    return described
