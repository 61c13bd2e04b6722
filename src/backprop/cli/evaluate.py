"""`backprop evaluate`"""

from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from backprop.cli import options
from backprop.settings import READING, Settings

if TYPE_CHECKING:
    from backprop.metrics import ClassScores, ValueScores
    from backprop.tasks.robustness import Robustness

MOST_CLASSES = 20  # listed one by one


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("data", required=False)
@options.window
@options.settings("noise", "seed", *READING)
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

    For a table it also shows how much each column matters, and for images, --plot has a sheet
    of the mistakes. With no DATA, a glyph model is scored on the glyphs that it learned. --noise scores it on
    distorted copies, beside nearest-template matching.

    \b
      backprop evaluate model.npz test.csv --plot scores.png
      backprop evaluate letters.npz --noise --plot noise.png
    """
    from backprop.cli import terminal
    from backprop.metrics import ClassScores, Window
    from backprop.model import load
    from backprop.tables.table import listed
    from backprop.tasks.importance import importance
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
    if isinstance(scores, ClassScores) and scores.unseen:
        unseen = listed(map(repr, scores.unseen), 20)
        terminal.note(f"The model has never seen these labels, so they count as wrong: {unseen}")
    matters = importance(model, examples)
    if plot:
        from backprop.plots import canvas, glyphs
        from backprop.plots.scores import scores_figure

        figure = (
            glyphs.robustness_figure(noisy)
            if noisy
            else scores_figure(scores, matters, examples.x, model.codec.picture())
        )
        canvas.save(figure, plot)
    if as_json:
        more = {
            "classes": scores.by_class() if isinstance(scores, ClassScores) else None,
            "confusion": scores.confusion.tolist() if isinstance(scores, ClassScores) else None,
            "labels": model.labels,
            "importance": matters,
            "noise": noisy and asdict(noisy),
        }
        terminal.show_json(scores.summary() | {name: part for name, part in more.items() if part})
    else:
        if isinstance(scores, ClassScores):
            _classes(scores)
        else:
            _values(scores)
        if matters:
            _importance(matters, isinstance(scores, ClassScores))
        if noisy:
            _noise(noisy)


def _classes(scores: "ClassScores") -> None:
    from backprop.cli import terminal

    click.echo(
        f"Accuracy {scores.accuracy:.2%}: {scores.right.sum():,}/{len(scores.truth):,} right."
    )
    if 0 < len(scores.by_class()) <= MOST_CLASSES:
        summary = scores.summary()
        auc = "" if summary["auc"] is None else f" Area under the ROC curve {summary['auc']:.3f}."
        click.echo(f"Balanced accuracy {summary['balanced_accuracy']:.2%}.{auc}\n")
        shares = ("precision", "recall", "f1")
        rows = (
            [
                each["label"],
                each["rows"],
                *("-" if each[s] is None else f"{each[s]:.1%}" for s in shares),
            ]
            for each in scores.by_class()
        )
        terminal.table(["label", "rows", *shares], rows, left=1)
    wrong = ~scores.right & (scores.truth >= 0)
    if pairs := Counter(zip(scores.truth[wrong], scores.predicted[wrong], strict=True)).most_common(
        10
    ):
        names = [*scores.labels, "(nothing)"]
        click.echo()
        terminal.table(
            ["label", "read as", "times"], [[names[a], names[b], n] for (a, b), n in pairs], left=2
        )


def _values(scores: "ValueScores") -> None:
    from backprop.cli import terminal

    summary = scores.summary()
    click.echo(f"RMSE {scores.rmse:.4g} on {len(scores.truth):,} rows.\n")
    rows = (
        [
            name,
            f"{each['rmse']:.4g}",
            f"{each['mae']:.4g}",
            "-" if each["r2"] is None else f"{each['r2']:.3f}",
        ]
        for name, each in summary.get("targets", {scores.names[0]: summary}).items()
    )
    terminal.table(["target", "RMSE", "mean error", "R2"], rows, left=1)


def _importance(matters: dict[str, float], classes: bool) -> None:
    from backprop.cli import terminal

    click.echo()
    rows = [
        [name[:40], format(harm, ".1%" if classes else ".3g")] for name, harm in matters.items()
    ]
    terminal.table(
        ["shuffled column", "accuracy lost" if classes else "RMSE gained"], rows[:15], left=1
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
