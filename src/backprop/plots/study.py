"""The study as one self-contained page, with the article's numbers beside ours."""

import base64
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files
from statistics import median
from string import Template

import numpy as np
from matplotlib.figure import Figure

from backprop.core.activations import ACTIVATIONS
from backprop.letters import alphabet
from backprop.plots.canvas import canvas, colours, picture, render, tidy
from backprop.plots.glyphs import morph_figure
from backprop.plots.training import bands, name_of
from backprop.tasks.study import Study
from backprop.tasks.trials import Trial

# What the article prints: epochs to recognise all letters, and to reach ERMS 0.01.
PUBLISHED_SIZES = [
    ("-", ">5000"),
    ("-", ">5000"),
    ("-", ">5000"),
    ("488", "713"),
    ("324", "409"),
    ("-", "-"),
]
PUBLISHED_BETAS = ["1423", "937", "1152", "-"]


def page(study: Study) -> str:
    slow, fast = study.experiments["size"], study.experiments["size at eta 0.9"]
    rates, betas = study.experiments["eta and alpha"], study.experiments["beta"]
    repeated, glyphs = study.experiments["beta with repeats"], alphabet()
    sizes = [
        [name_of(a, ["hidden"]), *printed, _recognised(a), _epochs(a), _recognised(b), _epochs(b)]
        for a, b, printed in zip(slow, fast, PUBLISHED_SIZES, strict=True)
    ]
    heads = [
        f"{who}: {what}"
        for who in ("article", "eta 0.2", "eta 0.9")
        for what in ("recognised", "converged")
    ]
    steepness = [
        [name_of(a, ["hidden", "beta"]), printed, _epochs(a), _epochs(b)]
        for a, b, printed in zip(betas, repeated, PUBLISHED_BETAS, strict=True)
    ]
    bits = (" ".join("".join(map(str, row)) for row in pixels) for pixels in glyphs.pixels)
    return Template((files("backprop.plots") / "study.html").read_text("utf-8")).substitute(
        seeds=study.seeds,
        figure_2=_image(
            _sigmoids(), "Sigmoid curves for several betas, and the other smooth activations"
        ),
        figure_3=_image(_straight(), "The linear and the step function"),
        figure_5=_image(_letters(), "The letters A, B, F, M, P and Q on a 5 by 7 grid"),
        table_2=escape(
            "\n".join(f"{name}  {row}" for name, row in zip(glyphs.names, bits, strict=True))
        ),
        figure_6a=_image(
            _curves(slow, ["hidden"], "eta 0.2, alpha 0.6"), "Error by hidden size at eta 0.2"
        ),
        figure_6b=_image(
            _curves(fast, ["hidden"], "eta 0.9, alpha 0.6"), "Error by hidden size at eta 0.9"
        ),
        sizes=_table(["", *heads], sizes),
        smallest_slow=_smallest(slow),
        smallest_fast=_smallest(fast),
        figure_8=_image(_curves(rates, ["eta", "alpha"], "35-9-26"), "Error by eta and alpha"),
        rates=_table(
            ["", "converged", "roughness"],
            ([name_of(t, ["eta", "alpha"]), _epochs(t), f"{_roughness(t):.2f}"] for t in rates),
        ),
        roughest=name_of(max(rates, key=_roughness), ["eta", "alpha"]),
        article_roughness=f"{_roughness(rates[1]):.2f}",
        figure_9=_image(_curves(betas, ["hidden", "beta"], "eta 0.2, alpha 0.6"), "Error by beta"),
        betas=_table(["", "article", "the listings", "with --repeat 3"], steepness),
        beta_change=_change(*betas[:2]),
        neuron_change=_change(*betas[1:3]),
        table_3=_image(morph_figure(study.morph), "The outputs as B turns into H"),
        answers=escape(" ".join(label or "?" for label in study.morph.recognised)),
    )


def _image(figure: Figure, description: str) -> str:
    data = base64.b64encode(render(figure)).decode()
    return f'<img alt="{escape(description)}" src="data:image/png;base64,{data}">'


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    return f"<table>{line('th', heads)}{''.join(line('td', row) for row in rows)}</table>"


def _epochs(trial: Trial) -> str:
    if trial.epochs is None:
        return ">5000"
    return "{:.0f} ({}–{})".format(*trial.epochs) + (
        f"\nin {trial.converged:.0%} of starts" * (trial.converged < 1)
    )


def _recognised(trial: Trial) -> str:
    middle = median(run.recognised or np.inf for run in trial.runs)
    return f"{middle:.0f}" if np.isfinite(middle) else ">5000"


def _smallest(trials: Sequence[Trial]) -> str:
    return next(
        (str((t.settings.hidden or [0])[0]) for t in trials if t.converged > 0.5), "more than 9"
    )


def _roughness(trial: Trial) -> float:
    return median(float(np.diff(np.log(run.curve)).clip(0).sum()) for run in trial.runs)


def _change(before: Trial, after: Trial) -> str:
    return (
        f"{after.epochs[0] / before.epochs[0] - 1:+.0%}".replace("-", "−")
        if before.epochs and after.epochs
        else "unknown"
    )


def _curves(trials: Sequence[Trial], names: Sequence[str], title: str) -> Figure:
    figure = canvas(8.5, 3.8)
    bands(tidy(figure.subplots(), "epoch", "ERMS", title), trials, names, typical=True)
    return figure


def _sigmoids() -> Figure:
    figure, z = canvas(8.5, 3.2), np.linspace(-5, 5, 401)
    left, right = figure.subplots(1, 2)
    for beta, colour in zip((0.5, 1, 2, 5), colours(4), strict=True):
        left.plot(
            z, ACTIVATIONS["sigmoid"].function(beta * z), color=colour, label=f"beta {beta:g}"
        )
    for name, colour in zip(
        ("bipolar-sigmoid", "tanh", "unipolar-tanh", "sine"), colours(4), strict=True
    ):
        right.plot(
            z,
            ACTIVATIONS[name].function(z),
            color=colour,
            label=name.replace("sine", "sine, cosine"),
        )
    for axes, title in ((left, "sigmoid"), (right, "the others, at beta 1")):
        tidy(axes, "sum", "output", title).legend(frameon=False, fontsize=8)
    return figure


def _straight() -> Figure:
    figure, z = canvas(8.5, 2.4), np.linspace(-2, 2, 801)
    for axes, name in zip(figure.subplots(1, 2), ("linear", "step"), strict=True):
        tidy(axes, "sum", "output", name).plot(
            z, ACTIVATIONS[name].function(z), color=colours(1)[0]
        )
    return figure


def _letters() -> Figure:
    figure, glyphs = canvas(8.5, 1.7), alphabet()
    for axes, letter in zip(figure.subplots(1, 6), "ABFMPQ", strict=True):
        picture(axes, glyphs.pixels[glyphs.find(letter)], letter)
    return figure
