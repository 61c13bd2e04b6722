"""`backprop morph`"""

from typing import TYPE_CHECKING, Any

import click

from backprop.cli import options
from backprop.parsing import count
from backprop.settings import Settings

if TYPE_CHECKING:
    from backprop.tasks.morph import MorphTable


@click.command(cls=options.Sectioned)
@click.argument("start", metavar="FROM")
@click.argument("end", metavar="TO")
@click.argument("data", required=False)
@click.option(
    "--via",
    default="auto",
    metavar="LETTER",
    help="Pass through this letter, or none. B to H passes A.",
)
@options.checked(
    "--steps", parse=count, metavar="N", help="N steps, so N + 1 frames. By default, one a pixel."
)
@click.option(
    "--model", "model_file", metavar="FILE", help="Use this model instead of training one."
)
@options.window
@options.settings_for("glyphs", "validation")
@options.plot
@options.as_json
def morph(
    start: str,
    end: str,
    data: str | None,
    via: str,
    steps: int | None,
    model_file: str | None,
    threshold: float | None,
    margin: float | None,
    plot: str | None,
    force: bool,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Turn one letter into another and watch the outputs.

    With no --model it first trains the article's network, on the 26 letters or on DATA.

    \b
      backprop morph B H
      backprop morph o q --threshold 0.8 --margin 0.5
      backprop morph L Ł polish
    """
    from backprop.cli import terminal, watching
    from backprop.fitting import Fitting
    from backprop.kinds import kind_of
    from backprop.letters import morphing
    from backprop.metrics import Window
    from backprop.model import load
    from backprop.tasks.morph import glyphs_of, morph_table

    options.not_with_model(model_file, data, chosen)
    options.claim([plot], force, [data, model_file])
    if model_file:
        model = load(model_file)
    else:
        if not chosen["format"] and kind_of(data) != "glyphs":
            chosen["format"] = "glyphs"  # so that the glyph reader says what is wrong with it
        fitting = Fitting.of(data, Settings.of(**chosen))
        # A typo is refused before the training.
        morphing.morph(start, end, via, steps, glyphs_of(fitting.model([])))
        model = watching.run_briefly(fitting)
    table = morph_table(model, start, end, via, steps, Window(threshold, margin))
    if plot:
        from backprop.plots import canvas, glyphs

        canvas.save(glyphs.morph_figure(table), plot)
    if as_json:
        frames = [
            {
                "pixels": pixels.ravel(),
                "outputs": dict(zip(table.labels, outputs.tolist(), strict=True)),
                "recognised": label,
            }
            for pixels, outputs, label in zip(
                table.frames, table.outputs, table.recognised, strict=True
            )
        ]
        terminal.show_json({"stops": table.stops, "frames": frames})
    else:
        click.echo(draw(table))


def draw(table: "MorphTable") -> str:
    from backprop.cli.terminal import batches, fancy, printable, shade, side_by_side
    from backprop.tasks.morph import RESPONSE

    cell, rows, recognised = max(table.frames.shape[2], 5), table.responding, table.recognised
    names = [printable(table.labels[row])[:10] for row in rows]
    margin = max(4, *map(len, names)) + 1
    arrow = " → " if fancy() else " -> "
    lines = [
        f"{printable(arrow.join(table.stops))}: {len(table.frames)} frame{'s' * (len(table.frames) > 1)}"
    ]
    for batch in batches(len(table.frames), cell, margin):
        pictures = [
            [str(n + 1), *("".join(map(shade, row)) for row in table.frames[n])] for n in batch
        ]
        lines += ["", *side_by_side(pictures, cell, margin), ""]
        for name, row in zip(names, rows, strict=True):
            outputs = table.outputs[batch, row]
            if outputs.max() < RESPONSE and table.labels[row] not in table.stops:
                continue
            cells = [[shade(y) + f"{y:.2f}"[:4] if y >= RESPONSE else shade(0)] for y in outputs]
            lines.append(name.ljust(margin) + side_by_side(cells, cell)[0])
        answers = [[printable(recognised[n] or "?")[:cell]] for n in batch]
        lines += ["", "read".ljust(margin) + side_by_side(answers, cell)[0]]
    lines += [
        "",
        f"Outputs under {RESPONSE} are dots, and letters that stay under it are left out.",
    ]
    return "\n".join(
        lines + ["? is a frame outside the discriminator window."] * (None in recognised)
    )
