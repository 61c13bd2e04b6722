"""`backprop forecast`"""

import csv
import math
import sys
from typing import TYPE_CHECKING, Any

import click

from backprop.cli import options, searching, terminal
from backprop.settings import Settings, flag
from backprop.tasks import quick

if TYPE_CHECKING:
    from backprop.tasks.forecasting import Forecast

VERDICTS = {
    "better": 'It beats "{}", the best of the simple rules.',
    "unclear": 'It does not clearly beat "{}": the gain could be luck.',
    "no better": 'It does not beat "{}", so trust it no more than that rule.',
}


@click.command()
@click.argument("file")
@click.option("--ahead", metavar="N", help="Steps to forecast; 1 by default.")
@click.option(
    "--level", metavar="X", help="Outcomes that the interval should hold; 0.8 by default."
)
@click.option("--time", metavar="COLUMN", help="It gives each row's date or number; or none.")
@click.option("--season", metavar="N", help="Steps in a cycle, or 1 for none; by default, found.")
@click.option("--backtest", metavar="N", help="Test on the last N steps; a quarter by default.")
@click.option("--refit", metavar="N", help="In the backtest, learn afresh every N steps.")
@click.option("--inputs", metavar="NAMES", multiple=True, help="Take only these: lag1,mean4.")
@click.option("--select", is_flag=True, help="Choose the inputs by a genetic search.")
@searching.search
@options.settings(*quick.READING, *quick.OPTIONS)
@options.workers
@options.plot
@options.as_json
def forecast(file: str, plot: str | None, force: bool, as_json: bool, **chosen: Any) -> None:
    """Continue a series, as CSV with an interval.

    The same method is first tested on the series' own past, beside two simple rules. --use adds
    the past of other columns to the inputs.

    \b
      backprop forecast sales.csv --target sales --ahead 12 --plot sales.png
      backprop forecast power.csv --target load --ahead 14 --use temperature --select
    """
    from backprop.series.timeline import spelled
    from backprop.tasks import forecasting

    options.claim([plot], force, [file])
    result = forecasting.forecast(file, progress=searching.generation, **chosen)
    columns = {"prediction": result.prediction, "low": result.low, "high": result.high}
    rows = [
        {"date" if result.dates.dtype.kind == "M" else "step": when}
        | {name: _rounded(values[n], result.backtest.mae) for name, values in columns.items()}
        for n, when in enumerate(
            spelled(result.series.timeline.stamps[-len(result.dates) - 1 :])[1:]
        )
    ]
    command = _command(file, chosen, result.inputs) if result.evolution else None
    _report(result, command)
    if plot:
        from backprop.plots import canvas
        from backprop.plots.forecast import forecast_figure

        canvas.save(forecast_figure(result), plot)
    if as_json:
        terminal.show_json({"forecast": rows} | _summary(result, command))
    else:
        writer = csv.DictWriter(sys.stdout, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        sys.stdout.flush()


def _rounded(value: float, error: float) -> float | None:
    """To a ten-thousandth of the usual error, or finer."""
    if math.isnan(value):
        return None
    places = 4 - math.floor(math.log10(error)) if error else 300
    return float(f"{round(float(value), places):.12g}") + 0.0


def _summary(result: "Forecast", command: str | None) -> dict[str, Any]:
    summary = {"target": result.series.name, "step": result.series.timeline.step}
    facts = {
        name: getattr(result, name) for name in ("level", "seasons", "logged", "trust", "inputs")
    }
    search = {"mae_of_all": result.mae_of_all, "command": command}
    return {
        **summary,
        **facts,
        "backtest": result.backtest.summary(),
        **(result.evolution.summary() | search if result.evolution else {}),
    }


def _command(file: str, chosen: dict[str, Any], inputs: list[str]) -> str:
    """The same forecast, with no search."""
    own = ("ahead", "level", "time", "season", "backtest", "refit")
    words = [word for name in own if chosen[name] for word in (flag(name), chosen[name])]
    apart = any("," in name for name in inputs)
    words += (w for part in (inputs if apart else [",".join(inputs)]) for w in ("--inputs", part))
    settings = Settings.of(**{name: chosen[name] for name in (*quick.READING, *quick.OPTIONS)})
    return settings.command("forecast", file, *words)


def _report(result: "Forecast", command: str | None) -> None:
    from backprop.series.timeline import spelled

    series, test = result.series, result.backtest
    stamps, summary = series.timeline.stamps, test.summary()
    first, last, start = spelled(stamps[[0, len(series) - 1, test.origins[0] + 1]])
    errors = {"this forecast": test.mae, **summary["baselines"]}
    if result.mae_of_all is not None:
        errors = {"this forecast": test.mae, "with all inputs": result.mae_of_all} | errors
    seasons = ", ".join(result.seasons) or "none"
    lines = [
        f"{series.name}: {len(series):,} steps from {first} to {last}. Step: {series.timeline.step}.",
        f"Seasons allowed for: {seasons}." + " Changes are learned as ratios." * result.logged,
        searching.choice(result.evolution)
        if result.evolution
        else f"Inputs: {', '.join(result.inputs)}.",
        f"The networks' correction to the linear rule counts {result.trust:.0%}.",
        "",
        f"Backtest: {len(test.origins):,} forecasts of {len(result.dates):,} ahead, from {start} on.",
        f"  {'':{max(map(len, errors))}}  mean absolute error",
    ]
    for name, error in errors.items():
        simple = name in test.rivals and error > 1e-9 * abs(series.values[-1]) + 1e-300
        share = f"  the forecast's is {test.mae / error:.2f} of this" if simple else ""
        lines.append(f"  {name:{max(map(len, errors))}}  {error:<9.5g}{share}".rstrip())
    if len(test.rivals) == 1:
        lines.append("  same as last season: no season was found (--season N gives one)")
    lines.append(VERDICTS[test.verdict].format(test.best_rival))
    if test.coverage is not None:
        lines.append(
            f"The {100 * result.level:.4g}% interval held {test.coverage:.0%} of the outcomes."
        )
    if command:
        lines += "", "To forecast from these inputs with no search:", f"  {command}"
    terminal.note("\n".join(map(terminal.printable, [*lines, ""])))
