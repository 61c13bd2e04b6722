"""Running a fitting with a progress bar, and saying how it went."""

from typing import Any

import click
import numpy as np

from backprop.cli import terminal
from backprop.core.history import History, Progress
from backprop.core.structure import inspect
from backprop.fitting import Fitting
from backprop.letters.kind import GlyphCodec
from backprop.model import Model
from backprop.settings import spell

SCORED = {
    "test": "rows that no choice was made on",
    "validation": "validation rows, which also chose the epoch",
    "training": "rows that it was trained on, so new rows may do worse",
}


def run(fitting: Fitting, **watchers: Any) -> Model:
    with terminal.progress("epoch") as update:
        epochs: dict[int, float] = {}

        def show(now: Progress) -> None:
            epochs[now.network] = now.epoch
            remarks = [f"ERMS {now.erms[-1]:.4f}"] if now.erms else []
            remarks += [f"validation {now.validation[-1]:.4f}"] if now.validation else []
            remarks += [f"attempt {now.attempt}"] if now.attempt > 1 else []
            remarks += [f"({now.networks} networks)"] if now.networks > 1 else []
            update(sum(epochs.copy().values()) / now.networks, now.epochs, "  ".join(remarks))

        return fitting.run(callback=show, every=None, **watchers)


def run_briefly(fitting: Fitting) -> Model:
    """For commands that train only to have a network to look at."""
    model = run(fitting, milestone=False)
    terminal.note(
        f"Trained {headline(model)}.\n{ending(model.histories[0], model.settings.target_error)}\n"
    )
    return model


def headline(model: Model) -> str:
    network, settings = model.network, model.settings
    names = ", ".join(dict.fromkeys(layer.activation for layer, _ in network.weighted))
    numbers = {
        "eta": settings.eta,
        "alpha": settings.alpha,
        "beta": None if settings.beta == (1,) else settings.beta,
    }
    rule = ", ".join(
        f"{name} {spell(name, value)}" for name, value in numbers.items() if value is not None
    )
    how = f"; {settings.rule} rule, {rule}".rstrip(", ") if settings.rule else ""
    several = f"{len(model.networks)} x " * (len(model.networks) > 1)
    return f"{several}{'-'.join(map(str, network.outline))} ({names}){how}"


def summary(model: Model) -> dict[str, Any]:
    history = model.histories[0]
    result = {
        "layers": model.network.outline,
        "networks": len(model.networks),
        "parameters": model.network.parameters.size,
        "epochs": history.epochs,
        "converged": history.converged,
        "ending": history.ending,
        "erms": history.erms[-1] if history.epochs else None,
        "engine": history.engine,
        "seconds": max(each.seconds for each in model.histories),
        "settings": model.settings.given(),
    }
    if history.best_epoch:
        result |= {"best_epoch": history.best_epoch, "validation_erms": history.validation.min()}
    if history.attempts:
        result["attempts"] = [
            vars(a) | {"erms": a.erms if np.isfinite(a.erms) else None} for a in history.attempts
        ]
    if model.codec.kind == "glyphs":
        right = model.evaluate().summary()["right"]
        result |= {"recognised": right, "recognised_at": history.milestone}
    return result | {name: model.facts[name] for name in SCORED if name in model.facts}


def report(model: Model) -> None:
    history = model.histories[0]
    click.secho(f"Network {headline(model)}", bold=True)
    if history.epochs > 1:
        click.echo("\n     ERMS by epoch")
        starts = np.unique(np.linspace(0, history.epochs - 1, 150).astype(int))
        means = np.add.reduceat(history.erms, starts) / np.diff(starts, append=history.epochs)
        click.echo(terminal.chart(starts + 1.0, means, log=True) + "\n")
    for number, attempt in enumerate(history.attempts, 1):
        how = "fell short" if attempt.ending == "finished" else attempt.ending
        kept = " (kept)" * (number == history.attempt)
        click.echo(
            f"Attempt {number}: {how} after {attempt.epochs} epochs, ERMS {attempt.erms:.4g}{kept}"
        )
    if model.codec.kind == "glyphs":
        scores = model.evaluate().summary()
        first = (
            f"; all were first recognised at epoch {history.milestone}" if history.milestone else ""
        )
        click.echo(f"Recognises {scores['right']}/{scores['rows']}{first}.")
    if history.best_epoch:
        click.echo(
            f"Kept the weights of epoch {history.best_epoch}: validation ERMS {history.validation.min():.4g}."
        )
    click.echo(ending(history, model.settings.target_error))
    for name in SCORED:
        if name in model.facts:
            click.secho(_score(model.facts[name], name), bold=True)


def _score(score: dict[str, Any], on: str) -> str:
    name, style, trivial = (
        ("accuracy", ".2%", "commonest class") if "accuracy" in score else ("rmse", ".4g", "mean")
    )
    rows = f"{score['rows']:,} {SCORED[on]}"
    if folds := score.get("folds"):
        rows = f"{score['rows']:,} rows in {len(folds)} folds ({min(folds):{style}} to {max(folds):{style}})"
    return (
        f"{'RMSE' if name == 'rmse' else 'Accuracy'} {score[name]:{style}} on {rows}.\n"
        f"Always answering the {trivial} gives {score['baseline']:{style}}."
    )


def ending(history: History, target: float | None) -> str:
    if not history.epochs:
        return "Interrupted before the first epoch ended."
    error = f"ERMS {history.erms[-1]:.5g}"
    took = f"({history.seconds:.2f} s, {history.engine} engine)"
    epochs = f"{history.epochs} epoch{'s' * (history.epochs > 1)}"
    if history.converged:
        return f"Converged at epoch {history.epochs}: {error}, under {target:g} {took}."
    if history.ending == "interrupted":
        return f"Interrupted after epoch {history.epochs}: {error} {took}."
    if history.ending == "settled" and not target:
        return f"Settled after {epochs}: {error} {took}."
    if target:
        return f"Did not converge in {epochs}: {error}, target {target:g} {took}."
    return f"Trained for {epochs}: {error} {took}."


def advice(model: Model, fitting: Fitting) -> str:
    """What to try after falling short of the target, going by how the run looked."""
    history, settings = model.histories[0], model.settings
    errors = history.erms
    if history.best_epoch and errors[-1] < (settings.target_error or 0):
        return "The last epoch met the target, but the weights that validate best do not. Try --validation 0."
    if isinstance(model.codec, GlyphCodec) and (twins := model.codec.glyphs.twins()):
        return f"{' and '.join(twins[0])} look the same, so the error has a floor. Leave one out (--chars)."
    hidden = inspect(model.network, fitting.problem.training.x[:1000])[:-1]
    stuck = any(len({*(r.dead or ()), *(r.saturated or ())}) > r.shape[0] / 2 for r in hidden)
    if (stuck and history.epochs > 100) or errors[-1] > 1.3 * errors.min():
        alpha = " or --alpha" * bool(settings.alpha)
        return f"The steps look too large: neurons are stuck or the error jumps. Try a smaller --eta{alpha}."
    falling = errors[-1] < 0.97 * errors[len(errors) // 2] or history.epochs <= 100
    state = "was still falling" if falling else "has levelled off"
    more = (
        f"--epochs {max(2 * history.epochs, 5000)}, a larger --eta" if falling else "--restarts 5"
    )
    return f"The error {state}. Try {more} or more --hidden neurons; `backprop sweep` compares settings."
