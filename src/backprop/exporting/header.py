"""A dense model as one C99 header, which allocates nothing and keeps no state."""

import re
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from backprop import __version__
from backprop.core.activations import ACTIVATIONS, Softmax
from backprop.core.arrays import Array
from backprop.core.dropout import Dropout
from backprop.core.layers import Dense, Neurons
from backprop.core.network import Network
from backprop.errors import DataError, SettingError
from backprop.exporting import header_inputs
from backprop.exporting.header_inputs import Front
from backprop.exporting.source import BASIS, Source, literal, quoted
from backprop.exporting.translation import SPELLINGS, Value, translate
from backprop.model import Model
from backprop.tables.codec import TableCodec

TOLERANCE = 1e-4  # of the self-test, in the networks' own units
FRAMES = 200  # bytes of stack for saved registers and counters, over all the nested calls


def prefix_for(stem: str, prefix: str | None) -> str:
    if prefix is None:
        name = "_".join(re.findall("[A-Za-z0-9]+", stem))
        return name if name[:1].isalpha() else f"model_{name}".rstrip("_")
    if not re.fullmatch(r"[A-Za-z]\w*", prefix, re.ASCII):
        raise SettingError(
            f"--prefix must be a letter and then letters, digits or _, not {prefix[:40]!r}."
        )
    return prefix.rstrip("_")


def write(model: Model, prefix: str) -> Source:
    for layer in (layer for network in model.networks for layer in network.layers):
        if not isinstance(layer, Dense | Dropout):
            raise DataError(
                f"A C header takes dense layers only, and this model has a {layer.kind} layer. "
                "Export it as .onnx, or train with --hidden."
            )
    source = Source(prefix)
    front = header_inputs.front(source, model)
    source.code(f"""
        #include <math.h>
        #include <stdint.h>
        #include <string.h>

        #define $INPUTS {front.samples.shape[1]}
        #define $OUTPUTS {model.network.sizes[-1]}

        typedef {front.ctype} $input;
        typedef {source.number} $output;
        """)
    front.write()
    _dense(source)
    _predict(source, model, front, _networks(source, model.networks))
    _self_test(source, model, front)
    _introduce(source, model, front)
    return source


def _dense(source: Source) -> None:
    source.code(
        """
        /* y = W x + b. The weights lie input by input, then the biases. Returns where they end. */
        static const float *$dense(
            const float *w, const float *x, int inputs, float *y, int neurons, int bias)
        {
            for (int n = 0; n < neurons; n++) y[n] = 0;
            for (int i = 0; i < inputs + bias; i++, w += neurons) {
                const float signal = i < inputs ? x[i] : 1;
                if (signal != 0)
                    for (int n = 0; n < neurons; n++) y[n] += w[n] * signal;
            }
            return w;
        }
        """,
        130,
    )


def _activation(source: Source, layer: Neurons, name: str) -> bool:
    """Write the function that turns a layer's sums into its outputs, unless they are the same."""
    head = f"static void ${name}(float *y, int neurons)"
    if isinstance(ACTIVATIONS[layer.activation], Softmax):
        body = f"""
            {head}
            {{
                float largest = y[0], total = 0;
                for (int n = 1; n < neurons; n++) largest = y[n] > largest ? y[n] : largest;
                for (int n = 0; n < neurons; n++) {{
                    y[n] = expf({literal(layer.beta)} * (y[n] - largest));
                    total += y[n];
                }}
                for (int n = 0; n < neurons; n++) y[n] /= total;
            }}
            """
        source.code(source.calls(body), 140)
        return True
    lines: list[str] = []

    def do(ufunc: np.ufunc, *operands: Value) -> str:
        names = (v if isinstance(v, str) else literal(v) for v in operands)
        formula = SPELLINGS[ufunc].c.format(*(f"({n})" if n[0] == "-" else n for n in names))
        lines.append(f"    const float v{len(lines)} = {source.calls(formula)};")
        return f"v{len(lines) - 1}"

    result = translate(layer, "y[n]", do)
    if lines:
        loop = ["for (int n = 0; n < neurons; n++) {", *lines, f"    y[n] = {result};", "}"]
        source.function(head, loop, 44 + 12 * len(lines))
    return bool(lines)


def _networks(source: Source, networks: Sequence[Network]) -> list[str]:
    """Write the weights and activations. Returns the lines that add each network's outputs to `y`."""
    weights = np.concatenate([w.ravel("F") for n in networks for _, w in n.weighted])
    source.constant("float", "weights", weights, weights=True)
    functions: dict[tuple[str, float], str | None] = {}
    room, lines = {"a": 0, "b": 0}, []
    for layers, alike in groupby(networks, lambda n: [layer for layer, _ in n.weighted]):
        lines.append(f"for (int network = 0; network < {len(list(alike))}; network++) {{")
        x, inputs = "x", networks[0].sizes[0]
        for number, layer in enumerate(layers):
            y, key = "ab"[number % 2], (layer.activation, layer.beta)
            if key not in functions:
                name = re.sub(r"\W", "_", f"{layer.activation}{len(functions)}", flags=re.ASCII)
                functions[key] = name if _activation(source, layer, name) else None
            lines.append(f"    w = $dense(w, {x}, {inputs}, {y}, {layer.size}, {int(layer.bias)});")
            if functions[key]:
                lines.append(f"    ${functions[key]}({y}, {layer.size});")
            x, inputs, room[y] = y, layer.size, max(room[y], layer.size)
        lines += f"    for (int n = 0; n < $OUTPUTS; n++) y[n] += {x}[n];", "}"
        source.instructions += 44 + 32 * len(layers)
    source.stack += 4 * sum(room.values())
    buffers = ", ".join(f"{name}[{size}]" for name, size in room.items() if size)
    return ["const float *w = $weights;", f"float {buffers}, y[$OUTPUTS] = {{0}};", *lines]


def _predict(source: Source, model: Model, front: Front, networks: list[str]) -> None:
    codec, (inputs, outputs) = model.codec, model.network.ends
    answer = "y[n]" if len(model.networks) == 1 else f"y[n] / {len(model.networks)}"
    if isinstance(codec, TableCodec) and not codec.labels:
        source.constant(source.number, "target_centres", [t.centre for t in codec.wanted])
        source.constant("float", "target_scales", [t.scale for t in codec.wanted])
        answer = f"$target_centres[n] + ($output)($target_scales[n] * {answer})"
    else:
        answer = f"($output)({answer})"
        source.libraries.add("memcpy")  # which a compiler may make of that loop
    lines = [f"float x[{inputs}];", "$prepare(input, x);"]
    lines = [*(lines if front.prepares else ["const float *x = input;"]), *networks]
    lines += [
        "int largest = 0;",
        "for (int n = 0; n < $OUTPUTS; n++) {",
        f"    output[n] = {answer};",
        "    if (y[n] > y[largest]) largest = n;",
        "}",
        "return largest;",
    ]
    head = "static inline int $predict(const $input *input, $output *output)"
    source.function(head, lines, 130)
    source.stack += FRAMES + 4 * (inputs * front.prepares + outputs)
    if codec.labels:
        source.strings("labels", [*map(str, codec.labels)])
        source.code(
            """
            static inline const char *$label(int number)
            {
                return number >= 0 && number < $OUTPUTS ? $labels[number] : "";
            }
            """,
            32,
        )


def _self_test(source: Source, model: Model, front: Front) -> None:
    y: Array = model.respond(front.encoded).astype(float)
    slack = TOLERANCE * (1 + np.abs(y).max(axis=0))
    if isinstance(model.codec, TableCodec) and not model.labels:
        y, slack = model.codec.decode(y), slack * [target.scale for target in model.codec.wanted]
    source.constant(front.ctype, "test_inputs", front.samples)
    source.constant(source.number, "test_outputs", y)
    source.constant("float", "test_slack", slack)
    source.code(
        f"""
        static inline int $self_test(void)
        {{
            $output output[$OUTPUTS];
            for (int row = 0; row < {len(y)}; row++) {{
                $predict($test_inputs + row * $INPUTS, output);
                for (int n = 0; n < $OUTPUTS; n++) {{
                    const float miss = (float)(output[n] - $test_outputs[row * $OUTPUTS + n]);
                    if (!(miss <= $test_slack[n] && -miss <= $test_slack[n])) return 0;
                }}
            }}
            return 1;
        }}
        """,
        130,
    )
    source.stack += len(slack) * (8 if source.number == "double" else 4)


def _introduce(source: Source, model: Model, front: Front) -> None:
    codec, size, outputs = model.codec, source.footprint(), model.network.sizes[-1]
    shapes = ["-".join(map(str, network.outline)) for network in model.networks]
    what = f"The mean of {len(shapes)} neural networks" if len(shapes) > 1 else "A neural network"
    calls = ["    $predict(input, output);"]
    if codec.labels:
        calls = [
            "    int number = $predict(input, output);  the place of the largest output",
            "    $label(number);  its label, in UTF-8",
        ]
    names = codec.labels or codec.names()
    source.comment = [
        f"{what} ({', '.join(dict.fromkeys(shapes))}), written by backprop {__version__}.",
        "It is C99 and C++, allocates nothing and keeps no state. Link with -lm.",
        f"At most {size.flash:,} bytes of flash and {size.ram:,} of RAM ({BASIS}).",
        "",
        f"    {front.ctype} input[$INPUTS] = {{...}};",
        f"    {source.number} output[$OUTPUTS];",
        *calls,
        "    $self_test();  1 if this build gives the answers that Python gave, else 0",
        "",
        *front.comment,
        "",
        "Outputs, one for each label:"
        if codec.labels
        else "Outputs, in the table's own units:"
        if names
        else "The outputs are the last layer's.",
        *(f"    [{place}] {quoted(name)}" for place, name in enumerate(names)),
    ]
    source.ends = (
        {"input": f"{front.ctype} [{front.samples.shape[1]}]"},
        {"output": f"{source.number} [{outputs}]"},
    )
