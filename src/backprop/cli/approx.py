"""`backprop approx`"""

from typing import Any

import click

from backprop.cli import options
from backprop.settings import Settings

NETWORK = ("preset", "hidden", "activation", "output_activation", "beta", "init", "ensemble")
LEARNING = (
    "rule",
    "eta",
    "alpha",
    "schedule",
    "epochs",
    "batch_size",
    "target_error",
    "restarts",
    "seed",
    "engine",
)
READING = ("target", "use", "encoding", "separator", "decimal", "header", "sheet")


@click.command(cls=options.Sectioned)
@click.argument("points")
@click.option("-o", "--output", metavar="MODEL", help="Save the model here (.npz).")
@options.settings(*NETWORK, *LEARNING, *READING)
@options.plot
@options.as_json
def approx(
    points: str, output: str | None, plot: str | None, force: bool, as_json: bool, **chosen: Any
) -> None:
    """Fit a smooth curve through x, y points.

    The default rule, lm, passes through clean points and smooths noisy ones.

    \b
      backprop approx points.csv --plot fit.png
      backprop approx points.csv --preset hsynapse
    """
    from backprop.cli import terminal, watching
    from backprop.tasks.approx import Curve, prepare

    options.claim([output, plot], force, [points])
    fitting, x, y = prepare(points, Settings.of(**chosen))
    curve = Curve(watching.run(fitting), x, y)
    model, history = curve.model, curve.model.histories[0]
    if output:
        model.save(output)
    if plot:
        from backprop.plots import canvas
        from backprop.plots.curve import curve_figure

        canvas.save(curve_figure(curve, watching.headline(model)), plot)
    if as_json:
        terminal.show_json(watching.summary(model) | {"rmse": curve.rmse})
    else:
        click.secho(f"Network {watching.headline(model)}\n", bold=True)
        click.echo(terminal.chart(*curve.line(), points=(x, y), height=13) + "\n")
        click.echo(watching.ending(history, model.settings.target_error))
        click.secho(f"RMSE {curve.rmse:.3g} at the {len(x):,} points.", bold=True)
    terminal.note(f"Saved to {output}." if output else "Not saved. Add -o curve.npz to keep it.")
    if history.converged is False:
        raise click.exceptions.Exit(3)
