"""`backprop study`"""

from pathlib import Path

import click

from backprop.cli import options
from backprop.parsing import count


@click.command()
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False),
    metavar="DIR",
    required=True,
    help="The folder for index.html.",
)
@options.checked(
    "--seeds",
    parse=count,
    metavar="N",
    help="Starts for each setting; 11 by default.",
    default="11",
)
@options.workers
@options.force
def study(output: str, seeds: int, jobs: int | None, cluster: str | None, force: bool) -> None:
    """Repeat Chyliński's experiments, as one web page.

    \b
      backprop study -o study
    """
    from backprop.cli import terminal
    from backprop.files import replacing
    from backprop.plots.study import page
    from backprop.tasks import study as studying

    path = Path(output, "index.html")
    path.parent.mkdir(parents=True, exist_ok=True)
    options.claim([str(path)], force)
    with terminal.progress("run") as update:
        html = page(studying.study(seeds, jobs, cluster, update))
    with replacing(path) as file:
        file.write(html.encode())
    click.echo(path)
