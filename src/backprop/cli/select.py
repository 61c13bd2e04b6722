"""`backprop select`"""

from typing import Any

import click

from backprop.cli import options, searching, terminal
from backprop.tasks import quick


@click.command()
@click.argument("data")
@options.settings(*quick.READING, "task", "ignore", "categorical", "weight", "test")
@searching.search
@options.settings(*quick.OPTIONS)
@options.workers
@options.plot
@options.as_json
def select(data: str, plot: str | None, force: bool, as_json: bool, **chosen: Any) -> None:
    """Choose a table's inputs by a genetic search.

    The choice is scored, beside that of all the inputs, on rows that the search never saw.

    \b
      backprop select penguins.csv --target species
      backprop select sensors.csv --target wear --price 0.02 --plot search.png
    """
    from backprop.tasks import selection

    options.claim([plot], force, [data])
    result = selection.select(data, progress=searching.generation, **chosen)
    command, test = result.settings.command("train", data), result.model.facts["test"]
    if plot:
        from backprop.plots import canvas
        from backprop.plots.evolution import evolution_figure

        canvas.save(evolution_figure(result.evolution), plot)
    if as_json:
        scores = {"score": result.score, "score_of_all": result.score_of_all}
        facts = {"measure": result.measure, "baseline": test["baseline"], "rows": test["rows"]}
        terminal.show_json(result.evolution.summary() | scores | facts | {"command": command})
    else:
        name, style = ("accuracy", ".2%") if result.model.labels else ("RMSE", ".4g")
        scores = {
            f"the {len(result.selected)} selected": result.score,
            f"all {len(result.evolution.names)}": result.score_of_all,
            "none": test["baseline"],
        }
        click.secho(f"\n{searching.choice(result.evolution)}", bold=True)
        click.echo(f"\nOn {test['rows']:,} rows that the search never saw:")
        terminal.table(["inputs", name], [[k, format(v, style)] for k, v in scores.items()], left=1)
        click.echo(f"\nTo train on them:\n  {terminal.printable(command)}")
