"""An ONNX graph under construction."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from onnx import helper, numpy_helper

from backprop.errors import DataError
from backprop.exporting.translation import SPELLINGS, Value

SINGLE_ONLY = {"Cos", "Atan", "Asinh", "Floor", "Ceil"}  # some runtimes have no float64 for these


class Graph:
    """Values go by their names. `dtype` is what the networks compute in."""

    def __init__(self, dtype: DTypeLike) -> None:
        self.dtype = np.dtype(dtype)
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.inputs: list[Any] = []
        self.outputs: list[Any] = []
        self.metadata: dict[str, Any] = {}

    def constant(self, values: Any, dtype: DTypeLike | None = None) -> str:
        with np.errstate(over="ignore"):
            array = np.array(values, dtype or self.dtype)
        if array.dtype.kind == "f" and (np.isinf(array) & np.isfinite(values)).any():
            raise DataError(f"The model holds a number too large for {array.dtype}.")
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return f"c{len(self.constants) - 1}"

    def whole(self, values: Any) -> str:
        return self.constant(values, np.int64)

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """An input that is not a name becomes a constant of the graph's own type."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        result = f"{operator.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def cast(self, value: str, dtype: DTypeLike | None = None) -> str:
        return self.node("Cast", value, to=_type(dtype or self.dtype))

    def reshape(self, value: str, *shape: int) -> str:
        """One pattern's shape; the first axis stays the patterns'."""
        return self.node("Reshape", value, self.whole([-1, *shape]))

    def ufunc(self, ufunc: np.ufunc, *operands: Value) -> str:
        spelling = SPELLINGS[ufunc]
        if ufunc is np.maximum and operands[1] == 0:  # a runtime fuses this one with the product
            return self.node("Relu", operands[0])
        if spelling.onnx in SINGLE_ONLY and self.dtype != np.float32:
            single = self.node("Cast", operands[0], to=_type(np.float32))
            return self.cast(self.node(spelling.onnx, single))
        result = self.node(spelling.onnx, *operands)
        return self.cast(result) if spelling.test else result

    def input(self, name: str, dtype: DTypeLike, *shape: int) -> str:
        self.inputs.append(helper.make_tensor_value_info(name, _type(dtype), ["rows", *shape]))
        return name

    def output(self, name: str, value: str, dtype: DTypeLike, *shape: int) -> None:
        self.nodes.append(helper.make_node("Identity", [value], [name]))
        self.outputs.append(helper.make_tensor_value_info(name, _type(dtype), ["rows", *shape]))


def _type(dtype: DTypeLike) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))
