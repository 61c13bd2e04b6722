"""What `select` and `forecast` share: the options of a genetic search, and saying how it goes."""

import click

from backprop.cli import options, terminal
from backprop.tables.table import listed
from backprop.tasks.genetic import Evolution

search = options.together(
    click.option("--generations", metavar="N", help="The most that the search runs for."),
    click.option("--population", metavar="N", help="New choices of inputs tried in each."),
    click.option("--price", metavar="X", help="An input must cut the error by this share."),
    click.option("--seconds", metavar="X", help="Begin no generation after this long."),
)


def generation(done: int, most: int, remark: str) -> None:
    terminal.note(f"generation {done}/{most}  {remark}")


def choice(evolution: Evolution) -> str:
    selected = evolution.selected
    return (
        f"Selected {len(selected)} of {len(evolution.names)} inputs, after trying "
        f"{evolution.tried:,} choices: {listed(selected, len(selected))}"
    )
