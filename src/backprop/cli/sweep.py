"""`backprop sweep`"""

from typing import TYPE_CHECKING, Any

import click

from backprop.cli import options
from backprop.errors import SettingError
from backprop.parsing import count

if TYPE_CHECKING:
    from backprop.tasks.trials import Sweep, Trial


@click.command(cls=options.Sectioned)
@click.argument("data", required=False)
@options.checked(
    "--seeds",
    parse=count,
    metavar="N",
    help="Starts for each setting; 10 by default.",
    default="10",
)
@click.option(
    "-o", "--output", metavar="CSV", help="Write each run here. The same command again resumes."
)
@click.option(
    "--max-bytes", metavar="N", help="Find the best model whose C header fits N bytes of flash."
)
@options.workers
@options.settings()
@options.plot
@options.as_json
def sweep(
    data: str | None,
    output: str | None,
    plot: str | None,
    force: bool,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Try settings from many starts, and recommend one.

    An option takes a list (0.2,0.6), a range (4..13) or a range with a step (0.1..0.9/0.2).
    On the letters, --hidden is 4..13 unless given.

    \b
      backprop sweep --hidden 4..13 --seeds 20
      backprop sweep --hidden 9 --eta 0.1..0.9/0.2 --alpha 0,0.3,0.6,0.9 --plot heat.png
      backprop sweep penguins.csv --target species --max-bytes 8K
    """
    from backprop.cli import terminal
    from backprop.tasks import sweeping

    if output and output.lower().endswith(".json"):
        raise SettingError(f"-o writes CSV. For JSON, use: --json > {output}")
    options.claim([plot], force, [data, output, chosen["validation"]])
    options.claim([output], True, [data, chosen["validation"]])
    try:
        with terminal.progress("run") as update:
            result = sweeping.sweep(data, output=output, force=force, progress=update, **chosen)
    except KeyboardInterrupt:
        terminal.note(
            f"The same command goes on from {output}."
            if output
            else "With -o runs.csv, a sweep can resume."
        )
        raise
    command = result.command(data)
    if plot:
        from backprop.plots import canvas, training

        canvas.save(training.sweep_figure(result), plot)
    if as_json:
        terminal.show_json(
            {"runs": result.runs, "best": result.best and result.best | {"command": command}}
        )
    else:
        _table(result)
        click.echo(f"\n{_verdict(result)}" + (f"\n  {command}" if command else ""))


def _table(result: "Sweep") -> None:
    from backprop.cli import terminal

    def figure(value: float | None, style: str = ".4g") -> str:
        return "-" if value is None else format(value, style)

    def cells(trial: "Trial") -> dict[str, str]:
        row = {
            name: text or "-" for name, text in trial.spelled(result.varied or ["hidden"]).items()
        }
        row["weights"] = f"{trial.parameters:,}"
        if trial.flash:
            row["flash"] = f"{trial.flash:,}"
        if any(t.settings.target_error for t in result.trials):
            row["converged"] = f"{sum(bool(run.converged) for run in trial.runs)}/{len(trial.runs)}"
            row["median epochs"] = f"{trial.epochs[0]:.0f}" if trial.epochs else "-"
            row["range"] = "{1}..{2}".format(*trial.epochs) if trial.epochs else "-"
        row["ERMS"] = figure(trial.median("erms"), ".4f")
        if result.judged_by == "validation":
            row["validation ERMS"] = figure(trial.median("validation"), ".4f")
            row[result.score_name] = figure(
                trial.median("score"), ".2%" if result.score_name == "accuracy" else ".4g"
            )
        if any(run.diverged for t in result.trials for run in t.runs):
            row["diverged"] = str(sum(run.diverged for run in trial.runs))
        return row | {"": "<-" * (trial is result.winner)}

    rows = [cells(trial) for trial in result.trials]
    terminal.table(list(rows[0]), [list(row.values()) for row in rows])


def _verdict(result: "Sweep") -> str:
    from backprop.tasks.trials import RELIABLE

    if result.winner is None:
        return "No setting learned reliably. Try more --hidden neurons, more --epochs or another --eta."
    if result.judged_by == "converged":
        return f"The smallest network that converges from at least {RELIABLE:.0%} of starts:"
    error = "validation error" if result.judged_by == "validation" else "training error"
    if result.max_bytes:
        return f"The lowest {error} within {result.max_bytes:,} bytes of flash:"
    return f"The smallest network whose {error} is within the noise of the lowest:"
