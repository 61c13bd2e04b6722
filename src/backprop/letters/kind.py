"""Glyphs as a kind of data: their codec, and the article's settings as defaults."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from backprop.core.arrays import Shape, as_rows
from backprop.core.feed import Distort
from backprop.core.network import Network
from backprop.core.rules import RULES
from backprop.errors import DataError
from backprop.files import log
from backprop.letters import noise
from backprop.letters.glyphs import Glyphs
from backprop.letters.sources import read
from backprop.problem import Codec, Examples, Problem, stratified
from backprop.settings import Settings

LISTING_1 = 0.0147  # the range of the article's starting weights


class GlyphCodec(Codec):
    """Keeps the glyphs that were learned, so that a model can morph and be tested on its own."""

    kind = "glyphs"
    labels: tuple[str, ...]

    def __init__(self, glyphs: Glyphs) -> None:
        self.glyphs, self.labels = glyphs, glyphs.labels

    def stream(self, data: Any, settings: Settings) -> Iterator[Examples]:
        if data is None or isinstance(data, str | os.PathLike | Glyphs):
            yield self.examples(data, settings)
        else:
            alone = np.shape(data) in {self.picture(), (self.glyphs.pixels[0].size,)}
            yield Examples(as_rows("x", [data] if alone else data, self.picture(), float))

    def examples(self, data: Any, settings: Settings) -> Examples:
        source = self.glyphs if data is None else data
        glyphs = read(source, settings.chars, settings.size, settings.encoding, learned=self.labels)
        if glyphs.size != self.glyphs.size:
            raise DataError(
                f"{data} has {glyphs.size} glyphs, but the model reads {self.glyphs.size}. "
                f"--size {self.glyphs.size} fits them to that grid."
            )
        return Examples(glyphs.x, np.array(glyphs.names))

    def sample(self) -> Examples:
        return self.examples(None, Settings())

    def picture(self) -> Shape:
        return self.glyphs.pixels.shape[1:]

    def fits(self, network: Network) -> bool:
        return network.ends == (self.glyphs.pixels[0].size, len(self.labels))

    def problem(self, settings: Settings) -> Problem:
        return prepare(self.glyphs, settings)

    def dump(self) -> dict[str, Any]:
        return {"names": self.glyphs.names, "pixels": self.glyphs.pixels}

    @classmethod
    def restore(cls, saved: dict[str, Any]) -> Self:
        names, pixels = tuple(map(str, saved["names"])), saved["pixels"]
        if pixels.ndim != 3 or len(pixels) != len(names):
            raise DataError("its glyphs do not match their labels")
        return cls(Glyphs(names, pixels))


class GlyphProblem(Problem):
    scored = False

    def defaults(self, chosen: Settings) -> Settings:
        (inputs,), outputs = self.ends()
        neurons = min(max(round(outputs / 2.6), 10), 100)  # the article has 10 for 26
        article = Settings(
            hidden=(neurons,),
            activation=("sigmoid",),
            output_activation="sigmoid",
            beta=(1.0,),
            rule="momentum",
            epochs=5000,
            target_error=0.01,
            shuffle=False,
            seed=0,
        )
        if chosen.noise:
            # Noisy patterns overlap, so the error never gets to 0.01; the run takes its full length.
            article = replace(
                article,
                hidden=(2 * neurons,),
                activation=("relu",),
                output_activation="softmax",
                rule="adam",
                epochs=10_000,
                target_error=0,
                shuffle=True,
            )
            if not RULES[chosen.rule or "adam"].full_batch:
                article = replace(article, schedule="cosine", batch_size=32)
            return article
        if chosen.rule == "rprop" and chosen.output_activation in {None, "sigmoid"}:
            # On squared error, RPROP drives some outputs so far wrong that they stop learning.
            article = replace(article, loss="cross-entropy")
        # Listing 1's tiny weights suit the article's network only; a deeper one stalls from them.
        settings = chosen.over(article)
        as_printed = (inputs, len(settings.hidden or ()), settings.rule) == (35, 1, "momentum")
        sigmoid = settings.activation == ("sigmoid",) and settings.output_activation == "sigmoid"
        return replace(article, init=LISTING_1) if as_printed and sigmoid else article

    def distortion(self, settings: Settings) -> Distort | None:
        if not settings.noise:
            return None
        return partial(
            noise.scramble, most=noise.most_flips(settings.noise, self.training.x.shape[1])
        )

    def sweep_sizes(self, settings: Settings) -> list[int]:
        (usual,) = self.defaults(Settings()).hidden or ()
        return sorted({round(usual * tenths / 10) for tenths in range(4, 14)})

    def milestone(self) -> Callable[[Network], bool]:
        x, classes = self.training.x, self.codec.classes(self.training.truth)
        return lambda network: bool((network.signals(x, [-1])[0].argmax(axis=1) == classes).all())


def prepare(data: Any, settings: Settings) -> Problem:
    glyphs = read(data, settings.chars, settings.size, settings.encoding, format=settings.format)
    if len(glyphs.labels) < 2:
        raise DataError(
            f"{data or 'That choice'} has one label only. Telling glyphs apart takes two."
        )
    for *others, last in glyphs.twins():
        log.warning(
            "%s and %r have the same picture, so no network can tell them apart.",
            ", ".join(map(repr, others)),
            last,
        )
    codec = GlyphCodec(glyphs)
    training, held = codec.sample(), None
    if isinstance(settings.validation, str):
        held = _held_out(codec, settings)
    elif settings.validation:
        mask = stratified(codec.classes(training.truth), settings.validation)
        if not mask.any():
            raise DataError(
                "No label has a picture to spare for validation. Give --validation a file."
            )
        training, held = training[~mask], training[mask]
    return GlyphProblem(codec, training, held)


def _held_out(codec: GlyphCodec, settings: Settings) -> Examples:
    """A validation file may have only some of the labels; --chars leaves its others out."""
    held = codec.examples(settings.validation, replace(settings, chars=None))
    known = codec.classes(held.truth) >= 0
    if known.all() or (settings.chars and known.any()):
        return held[known]
    listed = ", ".join(map(repr, np.asarray(held.truth)[~known][:20].tolist()))
    raise DataError(f"{settings.validation} has labels that are not trained on: {listed}.")


CODEC = GlyphCodec
