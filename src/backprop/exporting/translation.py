"""An activation in another language, a line of its formula at a time.

The exporters know NumPy's ufuncs rather than the activations, so a new activation needs no change here.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from backprop.core.activations import ACTIVATIONS
from backprop.core.formulas import COMPOSED
from backprop.core.layers import Neurons
from backprop.errors import DataError


class Spelling(NamedTuple):
    c: str
    onnx: str
    test: bool = False  # it gives true or false, which the next line takes as 1 or 0


SPELLINGS: dict[np.ufunc, Spelling] = {
    np.add: Spelling("{0} + {1}", "Add"),
    np.subtract: Spelling("{0} - {1}", "Sub"),
    np.multiply: Spelling("{0} * {1}", "Mul"),
    np.divide: Spelling("{0} / {1}", "Div"),
    np.negative: Spelling("-{0}", "Neg"),
    np.maximum: Spelling("{0} < {1} ? {1} : {0}", "Max"),
    np.minimum: Spelling("{0} > {1} ? {1} : {0}", "Min"),
    np.absolute: Spelling("{0} < 0 ? -{0} : {0}", "Abs"),
    np.sign: Spelling("(float)(({0} > 0) - ({0} < 0))", "Sign"),
    np.greater: Spelling("{0} > {1} ? 1.0f : 0.0f", "Greater", True),
    np.greater_equal: Spelling("{0} >= {1} ? 1.0f : 0.0f", "GreaterOrEqual", True),
    np.less: Spelling("{0} < {1} ? 1.0f : 0.0f", "Less", True),
    np.less_equal: Spelling("{0} <= {1} ? 1.0f : 0.0f", "LessOrEqual", True),
    np.equal: Spelling("{0} == {1} ? 1.0f : 0.0f", "Equal", True),
    np.power: Spelling("powf({0}, {1})", "Pow"),
    np.sqrt: Spelling("sqrtf({0})", "Sqrt"),
    np.exp: Spelling("expf({0})", "Exp"),
    np.log: Spelling("logf({0})", "Log"),
    np.tanh: Spelling("tanhf({0})", "Tanh"),
    np.sin: Spelling("sinf({0})", "Sin"),
    np.cos: Spelling("cosf({0})", "Cos"),
    np.arctan: Spelling("atanf({0})", "Atan"),
    np.arcsinh: Spelling("asinhf({0})", "Asinh"),
    np.floor: Spelling("floorf({0})", "Floor"),
    np.ceil: Spelling("ceilf({0})", "Ceil"),
}

Value = str | float  # a name in the other language, or a number
Emit = Callable[..., str]  # writes one ufunc of some values, and names the result


def translate(layer: Neurons, z: str, do: Emit) -> str:
    """The name of the layer's output for the sum `z`. Softmax is not elementwise, so not for here."""
    formula = ACTIVATIONS[layer.activation].formula
    values: list[Value] = [z, layer.beta]
    for ufunc, places in formula.lines:
        operands = [values[place] if isinstance(place, int) else place for place in places]
        if ufunc is np.multiply and operands[0] == 1:
            values.append(operands[1])
        elif ufunc in COMPOSED:
            values.append(COMPOSED[ufunc](do, *operands))
        elif ufunc in SPELLINGS:
            values.append(do(ufunc, *operands))
        else:
            raise DataError(
                f"The activation {layer.activation} uses numpy.{ufunc.__name__}, which cannot be "
                f"exported. These can: {', '.join(u.__name__ for u in [*SPELLINGS, *COMPOSED])}."
            )
    return str(values[formula.results[0]])
