"""`backprop read`"""

from typing import TYPE_CHECKING, Any

import click

from backprop.cli import options
from backprop.errors import DataError

if TYPE_CHECKING:
    from backprop.tasks.reading import Reading


@click.command()
@click.argument("images", metavar="IMAGE...", nargs=-1, required=True)
@click.option(
    "--model", metavar="MODEL", help="Use this in place of the digit model in the package."
)
@options.plot
@options.as_json
def read(
    images: tuple[str, ...], model: str | None, plot: str | None, force: bool, as_json: bool
) -> None:
    """Read the handwritten digits in photos or scans.

    The digits may stand alone, in rows, or in printed boxes. One that is under 90% confidence
    or touches another is marked doubtful, and a mark that is like no digit is read as ?.

    \b
      backprop read photo.jpg
      backprop read envelopes/*.png --plot found.png
    """
    from backprop.cli import terminal
    from backprop.tasks import reading

    options.claim([plot], force, [*images, model])
    reader = reading.reader(model)
    results: list[dict[str, Any]] = []
    found: list[tuple[str, Reading]] = []
    for image in images:
        try:
            result = reading.read(image, reader)
        except DataError as error:
            terminal.note(f"Error: {terminal.printable(error)}")
            results.append({"file": image, "text": None, "error": str(error)})
            continue
        results.append({"file": image, **result.summary()})
        found += [(image, result)] * bool(plot)
        if not (as_json or plot):
            _show(image, result)
    if plot and found:
        from backprop.plots import canvas
        from backprop.plots.reading import MOST_PICTURES, readings_figure

        canvas.save(readings_figure(found), plot)
        if len(found) > MOST_PICTURES:
            terminal.note(f"{plot} shows the first {MOST_PICTURES} pictures.")
    if as_json:
        terminal.show_json(results)
    else:
        for image, result in found:
            _show(image, result)
    if any("error" in result for result in results):
        raise click.exceptions.Exit(1)


def _show(image: str, result: "Reading") -> None:
    from backprop.cli import terminal

    text = result.text.replace("\n", " / ") or "no digits found"
    doubt = " (doubtful)" * (result.doubtful and bool(result.digits))
    click.secho(terminal.printable(f"{image}: {text}{doubt}"), bold=True)
    for digit in result.digits:
        line = (
            f"  {digit.label}  {digit.confidence:6.1%}   "
            f"runner-up {digit.runner_up} {digit.runner_up_confidence:5.1%}"
        )
        if digit.label == "?":
            line = "  ?  like no digit"
        click.echo(terminal.printable(line + "   doubtful" * digit.doubtful))
