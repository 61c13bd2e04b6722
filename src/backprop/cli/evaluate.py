"""`backprop evaluate`"""

from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from backprop.cli import options
from backprop.settings import Settings

if TYPE_CHECKING:
    from backprop.metrics import ClassScores
    from backprop.tasks.robustness import Robustness


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("data", required=False)
@options.window
@options.settings("noise", "seed", *options.READING)
@options.plot
@options.as_json
def evaluate(
    model_file: str,
    data: str | None,
    threshold: float | None,
    margin: float | None,
    noise: str | None,
    seed: str | None,
    plot: str | None,
    force: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """Score a model on DATA.

    With no DATA, a glyph model is scored on the glyphs that it learned. --noise scores it on
    distorted copies, beside nearest-template matching.

    \b
      backprop evaluate letters.npz typed.txt --plot confusion.png
      backprop evaluate letters.npz --noise --plot noise.png
    """
    from backprop.cli import terminal
    from backprop.metrics import Window
    from backprop.model import load
    from backprop.tasks.robustness import robustness

    options.needs("--noise", noise, seed=seed)
    chosen = Settings.of(noise=noise, seed=seed)
    options.claim([plot], force, [model_file, data])
    model, window = load(model_file), Window(threshold, margin)
    examples = model.examples(data, **reading)
    scores = model.score(examples, window)
    noisy = (
        robustness(model, examples, chosen.noise, chosen.seed or 0, window)
        if chosen.noise
        else None
    )
    if data is None:
        terminal.note("Scored on the glyphs that it was trained on.")
    if scores.unseen:
        terminal.note(
            f"The model has never seen these labels, so they count as wrong: {_listed(scores.unseen)}"
        )
    if as_json:
        terminal.show_json(scores.summary() | ({"noise": asdict(noisy)} if noisy else {}))
    else:
        _classes(scores)
        if noisy:
            _noise(noisy)
    if plot:
        from backprop.plots import canvas, glyphs
        from backprop.plots.scores import scores_figure

        canvas.save(glyphs.robustness_figure(noisy) if noisy else scores_figure(scores), plot)


def _listed(labels: tuple[Any, ...]) -> str:
    return ", ".join(map(repr, labels[:20])) + (
        f" and {len(labels) - 20} more" if len(labels) > 20 else ""
    )


def _classes(scores: "ClassScores") -> None:
    from backprop.cli import terminal

    click.echo(
        f"Accuracy {scores.accuracy:.2%}: {scores.right.sum():,}/{len(scores.truth):,} right."
    )
    wrong = ~scores.right & (scores.truth >= 0)
    if pairs := Counter(zip(scores.truth[wrong], scores.predicted[wrong], strict=True)).most_common(
        10
    ):
        names = [*scores.labels, "(nothing)"]
        click.echo()
        terminal.table(
            ["label", "read as", "times"], [[names[a], names[b], n] for (a, b), n in pairs], left=2
        )


def _noise(result: "Robustness") -> None:
    from backprop.cli import terminal

    click.echo(f"\nOn {result.draws:,} fresh draws a glyph:")
    for name, levels in (("flipped pixels", result.flipped), ("Gaussian noise", result.gaussian)):
        click.echo()
        rows = [
            [f"{level.amount:g}", f"{level.network:.1%}", f"{level.template:.1%}"]
            for level in levels
        ]
        terminal.table([name, "network", "nearest template"], rows)
