"""Images as a kind of data: the grid that they are fitted to, and the defaults that suit them."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from backprop.core import spec
from backprop.core.arrays import Array
from backprop.core.feed import Arrange, Distort
from backprop.core.rules import RULES
from backprop.errors import DataError, SettingError, TooBigError
from backprop.images.codec import ImageCodec
from backprop.problem import Examples, Problem, stratified
from backprop.settings import DISTORTIONS, Settings

ARTICLE = "conv6k5s2-conv50k5s2-100"
MNIST = (28, 28)
PRESETS = {
    "hsynapse": Settings(
        activation=("tanh",),
        output_activation="tanh",
        rule="momentum",
        epochs=10,
        batch_size=1,
        schedule="constant",
        smoothing=0,
        distort=False,
    ),
    "reader": Settings(
        layers="conv32k5-pool2-conv64k3-conv64k3-pool2-drop0.2-256-drop0.2", epochs=50
    ),
}
LEVEL = 0.8  # the article's ink and right answer; paper and wrong answers are its negative
MOST_LABELS = 5000
MOST_HELD = 2000
LARGEST_KEPT = 64  # pictures that are all of one size keep it, up to this side
SURVEYED = 64  # pictures that the grid and the colours are judged by
AVERAGED = 20  # a model carries a label's average picture only if it hides this many in it


@dataclass(frozen=True, eq=False)
class ImageProblem(Problem):
    codec: ImageCodec
    # Bytes, light on dark. The rows of `training` and `validation` are places in it.
    pixels: Array = field(kw_only=True)

    def defaults(self, chosen: Settings) -> Settings:
        rows = len(self.training)
        usual = Settings(
            layers=_layers(self.codec),
            activation=("relu",),
            output_activation="softmax",
            rule="adam",
            epochs=min(max(round(600_000 / rows), 10), 150),
            batch_size=128 if rows >= 5000 else 32,
            schedule="one-cycle",
            smoothing=0.1,
            distort=True,
            seed=0,
        )
        usual = PRESETS.get(chosen.preset or "", Settings()).over(usual)
        rule = chosen.rule or usual.rule or ""
        if chosen.hidden is not None:
            usual = replace(usual, layers=None)
        if chosen.distortions:
            if chosen.distort is False:
                raise SettingError("--distortions would be ignored with --no-distort.")
            usual = replace(usual, distort=True)
        if RULES[rule].full_batch:
            return replace(usual, batch_size=None, schedule=None, distort=bool(chosen.distortions))
        if rule == "adam":
            return replace(
                usual, eta=0.003 if chosen.layers or chosen.preset else 0.01, weight_decay=0.05
            )
        if rule != "momentum":
            return usual
        if chosen.preset == "hsynapse":
            return replace(usual, eta=0.0005, alpha=0)
        return replace(usual, eta=0.05, alpha=0.9)

    def tailored(self, settings: Settings) -> Self:
        codec, pixels, training = self.codec, self.pixels, self.training
        # Two 5x5 kernels at stride 2 cover 29 pixels exactly, and of 28 they would miss three.
        layers = spec.spell(spec.parse(settings.layers)) if settings.layers else ""
        if codec.size == MNIST and layers.startswith(ARTICLE.removesuffix("100")):
            codec = replace(codec, padding=1)
        if settings.preset == "hsynapse":
            codec = replace(codec, threshold=128, scale=2 * LEVEL / 255, offset=-LEVEL)
            if settings.output_activation in {"tanh", "bipolar-sigmoid", "linear"}:
                codec = replace(codec, levels=(-LEVEL, LEVEL))
        rows, truth = _rows(training), np.asarray(training.truth)
        if settings.preset == "reader":
            from backprop.images.penmanship import supplement

            if codec.labels != tuple(range(10)) or not codec.invert:
                raise SettingError("--preset reader is for the digits 0 to 9, on plain paper.")
            more, digits = supplement(pixels[rows], codec.classes(truth))
            rows = np.concatenate([rows, len(pixels) + np.arange(len(more))])
            pixels, truth = np.concatenate([pixels, more]), np.concatenate([truth, digits])
        x, held = codec.inputs(pixels), self.validation
        return replace(
            self,
            codec=codec,
            pixels=pixels,
            training=Examples(x.take(rows), truth),
            validation=Examples(x.take(_rows(held)), held.truth) if held else None,
        )

    def dtype(self, settings: Settings) -> str:
        return "float64" if settings.rule == "lm" else "float32"

    def distortion(self, settings: Settings) -> Distort | None:
        if not settings.distort:
            return None
        from backprop.images.warping import Warp

        warp = Warp(self.codec.picture(), settings.distortions or DISTORTIONS)
        if settings.preset != "reader":
            return warp
        from backprop.images.penmanship import with_other_pens

        return with_other_pens(warp, self.codec.picture()[0])

    def arrangement(self, settings: Settings) -> Arrange | None:
        if settings.preset != "hsynapse" or settings.shuffle is False:
            return None
        return partial(in_groups, self.codec.classes(self.training.truth))


def _rows(examples: Examples) -> Array:
    rows: Array = examples.x.rows  # type: ignore[union-attr]
    return rows


def in_groups(classes: Array, random: np.random.Generator) -> Array:
    """The article's order: one picture of each class, shuffled, then the next one of each."""
    order = np.lexsort([random.random(len(classes)), classes])
    group = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    return order[np.lexsort([random.random(len(order)), group])]


def _layers(codec: ImageCodec) -> str:
    if codec.size == MNIST and codec.channels == 1:
        return ARTICLE
    stages, side = ["conv16k3p1"], min(codec.size)
    while side >= 8:
        stages += "pool2", f"conv{min(16 * (len(stages) + 1), 64)}k3p1"
        side //= 2
    return "-".join([*stages, "100"])


def prepare(data: Any, settings: Settings) -> Problem:
    from backprop.images.pictures import border
    from backprop.images.sources import album

    found = album(data, test=False, labelled=True, grid=settings.size)
    name = data if not isinstance(data, tuple) else "That data"
    truth = np.asarray(found.labels)
    labels = _labels(truth, name)
    if settings.preset and settings.size not in {None, MNIST}:
        raise SettingError(f"--preset {settings.preset} works at 28x28. Leave out --size.")
    size, channels = (MNIST, 1) if settings.preset else _grid(found, settings.size)
    pixels = found.pixels(size, channels)
    # Ink on paper shows as a border that is dark in nearly all pictures, or light in nearly all.
    edges = border(pixels[:: len(pixels) // 2000 + 1]).mean(axis=(1, 2))
    paper = channels == 1 and max((edges < 96).mean(), (edges > 144).mean()) >= 0.9
    codec = ImageCodec(labels, size, channels, invert=bool(paper))
    if not paper:
        codec = replace(codec, scale=2 / 255, offset=-1.0)
    pixels, classes = codec.light_on_dark(pixels), codec.classes(truth)

    if isinstance(settings.validation, str):
        other = album(settings.validation, test=True, labelled=True)
        answers = np.asarray(other.labels)
        if len(unseen := np.unique(answers[codec.classes(answers) < 0])):
            raise DataError(
                f"{settings.validation} has labels that are not trained on: "
                f"{' '.join(map(str, unseen[:20]))}."
            )
        pixels = np.concatenate([pixels, codec.light_on_dark(other.pixels(size, channels))])
        classes = np.concatenate([classes, codec.classes(answers)])
        held = np.arange(len(classes)) >= len(truth)
    else:
        usual = min(0.1, MOST_HELD / len(truth)) * (len(truth) >= 200)
        held = stratified(classes, usual if settings.validation is None else settings.validation)
        if settings.validation and not held.any():
            raise DataError(
                "No label has a picture to spare for validation. Give --validation a folder."
            )
    for place in np.flatnonzero(np.bincount(classes[~held]) >= AVERAGED)[:64]:
        mean = pixels[(classes == place) & ~held].mean(axis=0)
        codec.means[str(labels[place])] = mean.round().astype(np.uint8)
    every = Examples(codec.inputs(pixels), np.array(labels)[classes])
    return ImageProblem(codec, every[~held], every[held] if held.any() else None, pixels=pixels)


def _labels(truth: Array, name: object) -> tuple[Any, ...]:
    labels = np.unique(truth).tolist()
    if len(labels) < 2:
        raise DataError(
            f"{name} has one label only, {labels[0]}. Telling pictures apart takes two."
        )
    if len(labels) > MOST_LABELS:
        raise TooBigError(f"{name} has {len(labels):,} labels; the limit is {MOST_LABELS:,}.")
    words = [*map(str, labels)]
    if all(word.isdecimal() and len(word) < 10 and str(int(word)) == word for word in words):
        return tuple(sorted(map(int, words)))
    return tuple(labels)


def _grid(found: Any, size: tuple[int, int] | None) -> tuple[tuple[int, int], int]:
    """The size and the number of channels that suit these pictures."""
    # Each label's first picture is among those looked at, in case only one label has colour.
    firsts = np.unique(found.labels, return_index=True)[1][: 4 * SURVEYED]
    places = {*range(0, len(found), len(found) // SURVEYED + 1), *firsts.tolist()}
    images, sizes = zip(*(found.open(found.items[n], LARGEST_KEPT) for n in places), strict=True)
    coloured = any(
        image.mode == "RGB" and (np.ptp(np.asarray(image), axis=2) > 40).mean() > 0.002
        for image in images
    )
    if (
        size is None
        and len(set(sizes)) == 1
        and 2 <= min(sizes[0]) <= max(sizes[0]) <= LARGEST_KEPT
    ):
        size = sizes[0]
    if size is None:
        aspect = np.median([width / height for width, height in sizes])
        stretch = 1 if 0.6 < aspect < 1.7 else np.clip(aspect, 0.25, 4) ** 0.5
        side = 32 if coloured else 28
        size = round(side * stretch), round(side / stretch)
    return size, 3 if coloured else 1


CODEC = ImageCodec
