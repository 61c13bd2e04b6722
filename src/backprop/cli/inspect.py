"""`backprop inspect`"""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from backprop.cli import options
from backprop.errors import DataError
from backprop.settings import Settings

if TYPE_CHECKING:
    from backprop.core.arrays import Array
    from backprop.core.structure import LayerReport
    from backprop.core.trace import Trace
    from backprop.model import Model
    from backprop.problem import Examples

MOST_PICTURES = 26
MOST_JUDGED = 2000


@click.command()
@click.argument("model_file", metavar="[MODEL]", required=False)
@click.argument("data", required=False)
@click.option(
    "--trace", metavar="LABEL", help="Show one training step on this letter, or on this row number."
)
@options.trace_view
@click.option("--untrained", is_flag=True, help="With no MODEL, look at the starting weights.")
@options.settings_for("glyphs", "validation", "format", "encoding", "chars", "size")
@options.plot
@options.as_json
def inspect(
    model_file: str | None,
    data: str | None,
    trace: str | None,
    detail: str | None,
    traced: tuple[int, ...],
    untrained: bool,
    plot: str | None,
    force: bool,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Look inside a network: layers, weights, one training step.

    With no MODEL it trains the article's network. Neurons are judged on DATA, or on the
    patterns that the model carries. A trace changes nothing. For a convolutional network, --plot
    has the kernels, and the feature maps of the first picture or of the traced one.

    \b
      backprop inspect letters.npz --plot weights.png
      backprop inspect digits.npz seven.png --plot maps.png
      backprop inspect --untrained --trace A --layer 2
    """
    from backprop.cli import terminal, watching
    from backprop.core import structure
    from backprop.fitting import Fitting
    from backprop.model import load

    options.needs("--trace", trace, detail=detail, layer=traced)
    options.not_with_model(model_file, None, chosen | {"untrained": untrained or None})
    options.claim([plot], force, [model_file, data])
    if model_file:
        model = load(model_file)
    else:
        fitting = Fitting.of(None, Settings.of(**chosen))
        model = fitting.model([]) if untrained else watching.run_briefly(fitting)
    examples = _examples(model, data, labelled=trace is not None)
    # On one picture, or on the averages that an image model carries, neurons cannot be judged.
    judged = (
        examples if model.codec.kind != "images" or (data and len(examples or ()) > 1) else None
    )
    reports = structure.inspect(model.network, _spread(judged, len(judged)) if judged else None)
    one = examples and (examples[:1] if trace is None else _chosen(examples, trace))
    if trace is not None and not one:
        raise DataError("This model carries no patterns to trace. Give DATA after the model.")
    step = _trace(model, one) if one and trace is not None else None
    text = (
        step.text(detail or "neurons", traced, [terminal.printable(n) for n in model.labels or ()])
        if step
        else ""
    )
    if plot:
        from backprop.plots import canvas, weights

        canvas.save(weights.weights_figure(model, one.x[:] if one else None), plot)
        if not one and len(model.network.shapes[1]) == 3:
            terminal.note("Give DATA after the model to draw its feature maps too.")
    if as_json:
        result = {"layers": model.network.outline, "parameters": model.network.parameters.size}
        result |= {"kind": model.codec.kind, "structure": [asdict(report) for report in reports]}
        terminal.show_json(result | ({"trace": asdict(step)} if step else {}))
    elif step:
        click.echo(
            f"One step on {terminal.printable(trace)}, with nothing carried over from earlier steps.\n{text}"
        )
    else:
        click.secho(f"Network {watching.headline(model)}\n", bold=True)
        _structure(model, reports)
        _pictures(model)


def _examples(model: "Model", data: str | None, labelled: bool) -> "Examples | None":
    import numpy as np

    from backprop.problem import Examples

    if not data:
        return model.codec.sample()
    if labelled or model.codec.kind != "images":
        return model.examples(data)
    parts = list(model.parts(data))  # a picture needs no label to be looked at
    return Examples(np.concatenate([_spread(part, sum(map(len, parts))) for part in parts]))


def _spread(examples: "Examples", total: int) -> "Array":
    """Rows from all through the data, which may be sorted by label."""
    return examples.x[:: -(-total // MOST_JUDGED)]


def _chosen(examples: "Examples", which: str) -> "Examples":
    import numpy as np

    from backprop.letters.glyphs import find

    names = [str(label) for label in np.asarray(examples.truth).tolist()]
    by_number = which not in names and which.isdecimal() and 0 < int(which) <= len(examples)
    row = int(which) - 1 if by_number else find(which, names)
    return examples[row : row + 1]


def _trace(model: "Model", one: "Examples") -> "Trace":
    from backprop.core.training import trace

    rule = {
        name: value
        for name in ("rule", "eta", "alpha", "loss")
        if (value := getattr(model.settings, name)) is not None
    }
    return trace(model.network, one.x[:], model.codec.targets(one.truth), **rule)


def _structure(model: "Model", reports: "list[LayerReport]") -> None:
    from backprop.cli import terminal

    def number(value: float | None) -> str:
        return "" if value is None else f"{value:.3g}"

    def size(shape: tuple[int, ...]) -> str:
        return "x".join(map(str, shape))

    network = model.network
    rows: list[list[object]] = [["inputs", "", size(network.shapes[0]), "", "", ""]]
    for n, r in enumerate(reports, 1):
        rows.append(
            [
                f"{n} {r.kind}",
                r.activation or "",
                size(r.shape),
                number(r.beta),
                f"{r.parameters:,}",
                number(r.largest_weight),
            ]
        )
    rows.append(["total", "", f"{network.neurons:,}", "", f"{network.parameters.size:,}", ""])
    terminal.table(
        ["layer", "activation", "neurons", "beta", "parameters", "largest weight"], rows, left=2
    )
    if len(model.networks) > 1:
        click.echo(f"The model averages {len(model.networks)} such networks; this is the first.")
    click.echo()
    if reports[-1].dead is None:
        click.echo("Give DATA after the model to look for saturated and dead neurons.")
        return
    for n, report in enumerate(reports, 1):
        if report.dead is not None and report.saturated is not None:
            meant = " (as outputs that aim at 0 and 1 should be)" * (
                n == len(reports) and bool(report.saturated)
            )
            click.echo(
                f"Layer {n}: {_some(report.dead, 'dead')}, {_some(report.saturated, 'saturated')}{meant}."
            )


def _some(neurons: tuple[int, ...], state: str) -> str:
    listed = f" ({', '.join(map(str, neurons))})" * (0 < len(neurons) <= 10)
    return f"{len(neurons) or 'none'} {state}{listed}"


def _pictures(model: "Model") -> None:
    import numpy as np

    from backprop.cli import terminal
    from backprop.core.convolution import Conv

    shape, w = model.codec.picture(), model.network.weights[0][:MOST_PICTURES]
    if isinstance(first := model.network.weighted[0][0], Conv):
        shape = (first.kernel, first.kernel)
    if shape is None or len(shape) > 2 or w.shape[1] != shape[0] * shape[1] or shape[1] > 16:
        return
    signs = np.array(list("=- +#"))[
        np.digitize(w / (np.abs(w).max() or 1), [-0.4, -0.12, 0.12, 0.4])
    ]
    click.echo("\nWhat the first layer looks for (# and + excite, = and - inhibit):")
    pictures = [
        [str(n), *(f"|{''.join(row)}|" for row in p.reshape(shape))] for n, p in enumerate(signs, 1)
    ]
    for batch in terminal.batches(len(pictures), shape[1] + 2):
        click.echo(
            "\n" + "\n".join(terminal.side_by_side([pictures[n] for n in batch], shape[1] + 2))
        )
