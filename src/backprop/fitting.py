"""From data and settings, through the defaults that suit that data, to a trained model."""

from dataclasses import fields, replace
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np

from backprop import jobs, kinds
from backprop.building import build
from backprop.core.arrays import Array
from backprop.core.deferred import Rows
from backprop.core.engines import compiles
from backprop.core.history import History, Interrupted, Progress
from backprop.core.recipe import Recipe
from backprop.core.training import train
from backprop.errors import DataError, SettingError
from backprop.files import PathLike
from backprop.heldout import fairest_score
from backprop.model import Model, load
from backprop.problem import Examples, Problem, class_weights
from backprop.settings import Settings, flag, spell

MOST_AT_ONCE = 8
WATCHERS = ("callback", "every", "inspector")
RESUME_MAY_CHANGE = {
    *("epochs", "target_error", "eta", "alpha", "schedule", "batch_size", "repeat", "shuffle"),
    *("restarts", "engine", "validation", "format", "encoding"),
}


def fit(data: Any = None, *, resume: Model | PathLike | None = None, **options: Any) -> Model:
    """Train a model on whatever `backprop train` takes, with the same options.

    Args:
        data: a file, a folder or a DataFrame, or with none, the 26 letters.
        resume: a model or its file, to go on training from where it stopped.
        options: the command's, as in `hidden="64x32"` or `target_error=0.01`; also `train`'s
            `callback`, `every` and `inspector`.
    """
    watchers = {name: options.pop(name) for name in WATCHERS if name in options}
    return Fitting.of(data, Settings.of(**options), resume).run(**watchers)


class Fitting:
    """A problem with every setting decided and checked, ready to run."""

    def __init__(self, problem: Problem, chosen: Settings, previous: Model | None = None) -> None:
        if chosen.alpha is not None and chosen.rule is None:
            chosen = replace(chosen, rule="momentum")
        settings = chosen.over(problem.defaults(chosen))
        if chosen.hidden is not None:  # the user's choice of the two ousts the other's default
            settings = replace(settings, layers=None)
        elif settings.layers:
            settings = replace(settings, hidden=None)
        if not previous:
            _check_needed(chosen, settings)
        recipe = {f.name: getattr(settings, f.name) for f in fields(Recipe)}
        recipe["target_error"] = settings.target_error or None
        self.recipe = Recipe(**{name: value for name, value in recipe.items() if value is not None})
        self.settings = replace(settings, eta=self.recipe.eta, alpha=self.recipe.alpha)
        self.problem, self.chosen, self.previous = problem.tailored(self.settings), chosen, previous
        self.networks = [network.copy() for network in previous.networks] if previous else []
        for number in range(len(self.networks), settings.ensemble or 1):
            seed = member_seed(self.recipe.seed, number)
            self.networks.append(build(self.problem, replace(self.settings, seed=seed)))
        self.network = self.networks[0]
        self.recipe.suited_to(self.network, len(problem.training))
        self.distort = self.problem.distortion(self.settings)
        if self.problem.codec.labels is None and (settings.smoothing or settings.class_weight):
            raise SettingError(
                "--smoothing and --class-weight are for classes, and would be ignored."
            )

    @classmethod
    def of(cls, data: Any, chosen: Settings, resume: Model | PathLike | None = None) -> "Fitting":
        if resume is None:
            return cls(kinds.prepare(data, chosen), chosen)
        previous = resume if isinstance(resume, Model) else load(resume)
        settings = _resumed(previous, chosen)
        prepare = previous.codec.problem if data is None else partial(kinds.prepare, data)
        fitting = cls(prepare(settings), settings, previous)
        if fitting.problem.fingerprint() != previous.facts.get("fingerprint"):
            raise DataError(
                "That model was trained on other data. Resume with the DATA and --validation it began with."
            )
        return fitting

    @classmethod
    def one_more_epoch(
        cls, problem: Problem, chosen: Settings, previous: Model | None
    ) -> "Fitting":
        """For learning from a stream: other rows, a steady eta, and the rule's memory carried on."""
        if previous is None:
            return cls(problem, replace(chosen, epochs=1))
        done, histories = max(history.epochs for history in previous.histories), []
        for network, history in zip(previous.networks, previous.histories, strict=True):
            errors = np.pad(history.erms, (0, done - history.epochs), "edge")
            mark = replace(
                history.checkpoint, parameters=network.parameters, epochs=done, best_epoch=None
            )
            histories.append(
                replace(history, erms=errors, validation=errors[:0], epochs=done, checkpoint=mark)
            )
        before = previous.settings
        eta = before.eta and before.eta / (1 if before.schedule in {None, "constant"} else 10)
        steady = replace(before, epochs=done + 1, schedule="constant", eta=eta)
        return cls(problem, steady, replace(previous, histories=histories))

    def run(self, milestone: bool = True, alone: bool = False, **watchers: Any) -> Model:
        """Train. After Ctrl-C, the `Interrupted` that is raised carries the `model` so far.

        `alone` is for a search that is busy on all cores: it trains an ensemble's networks one
        after another, and leaves the test rows unseen.
        """
        folds = [] if alone else [Fitting(fold, self.chosen) for fold in self.problem.folds()]
        total = sum(len(fitting.networks) for fitting in (self, *folds))
        model = self._ensemble(milestone, alone, 0, total, watchers)
        done, tested = len(self.networks), []
        try:
            for fold in folds:
                tested.append((fold.problem, fold._ensemble(False, alone, done, total, watchers)))
                done += len(fold.networks)
        except Interrupted as interruption:
            interruption.model = model
            raise
        if self.problem.scored and not alone:
            model.facts |= fairest_score(tested or [(self.problem, model)])
        return model

    def _ensemble(
        self, milestone: bool, alone: bool, before: int, total: int, watchers: dict[str, Any]
    ) -> Model:
        histories: dict[int, History] = {}
        callback, count = watchers.get("callback"), len(self.networks)

        def member(_: None, number: int) -> None:
            def report(now: Progress) -> object:
                if jobs.cancelled():
                    raise KeyboardInterrupt
                return callback and callback(
                    replace(now, network=before + number + 1, networks=total)
                )

            mine = {**watchers, "inspector": None} if number else dict(watchers)
            if total > 1:
                mine |= {
                    "callback": report,
                    "every": watchers.get("every", 1) if callback else None,
                }
            try:
                histories[number] = self._train(number, milestone, mine)
            except Interrupted as interruption:
                histories[number] = interruption.history
                raise

        # All at once rather than a core each, so that Ctrl-C finds them equally far along.
        workers = jobs.Workers(1 if alone else min(count, MOST_AT_ONCE))
        try:
            with workers.sharing(member, None, threads=True) as results:
                list(results(range(count)))
        except KeyboardInterrupt:
            begun = [histories[n] for n in takewhile(histories.__contains__, range(count))]
            if not begun:
                raise
            interruption = Interrupted()
            interruption.history, interruption.model = begun[0], self.model(begun)
            raise interruption from None
        return self.model([histories[number] for number in range(count)])

    def _train(self, number: int, milestone: bool, watchers: dict[str, Any]) -> History:
        problem, earlier = self.problem, self.previous.histories if self.previous else ()
        training, held = problem.member(number)
        x, t, weights = self.patterns(training)
        return train(
            self.networks[number],
            x,
            t,
            weights=weights,
            validation=self.patterns(held) if held else None,
            distort=self.distort,
            arrange=problem.arrangement(self.settings),
            milestone=problem.milestone() if milestone else None,
            resume=earlier[number] if number < len(earlier) else None,
            **vars(replace(self.recipe, seed=member_seed(self.recipe.seed, number))),
            **watchers,
        )

    def patterns(self, examples: Examples, smooth: bool = True) -> tuple[Rows, Array, Array | None]:
        """x, t and the rows' weights."""
        codec, weights = self.problem.codec, examples.weights
        t = codec.targets(examples.truth).astype(self.network.dtype, copy=False)
        if smooth and (smoothing := self.settings.smoothing):
            t = t + smoothing * (t.mean(axis=1, keepdims=True) - t)
        if asked := self.settings.class_weight:
            classes = codec.classes(examples.truth)
            weights = np.ones(len(classes)) if weights is None else weights
            weights = weights * class_weights(asked, codec.labels or (), classes, weights)[classes]
        return examples.x, t, weights

    def frees_python(self) -> bool:
        """Whether training leaves the interpreter idle, so that threads can train side by side."""
        rows = len(self.problem.training)
        busy = self.problem.validation or self.recipe.schedule == "adaptive"
        return (not busy or rows * self.network.work > 2e6) and compiles(
            self.network, self.recipe, self.recipe.batch(rows)
        )

    def model(self, histories: list[History]) -> Model:
        facts = {"fingerprint": self.problem.fingerprint()}
        networks = self.networks[: len(histories) or None]
        return Model(networks, self.problem.codec, self.settings, histories, facts)


def member_seed(seed: int, number: int) -> int:
    """Far apart, so that ensembles from neighbouring seeds share no network."""
    return (seed + number * 2**32) % 2**64


def _check_needed(chosen: Settings, settings: Settings) -> None:
    if chosen.layers and chosen.hidden is not None:
        raise SettingError("--layers and --hidden both give the hidden layers. Use one.")
    if not (settings.hidden or settings.layers) and (chosen.activation or chosen.dropout):
        name = "--activation (see --output-activation)" if chosen.activation else "--dropout"
        raise SettingError(f"With no hidden layer, {name} would be ignored.")


def _resumed(previous: Model, chosen: Settings) -> Settings:
    if not previous.histories:
        raise DataError("That model was saved without its training state, so it cannot be resumed.")
    for name, value in chosen.given().items():
        before = getattr(previous.settings, name)
        if name not in RESUME_MAY_CHANGE and value != before:
            was = "the default" if before is None else spell(name, before)
            raise SettingError(f"{flag(name)} cannot change in a resumed run; it was {was}.")
    settings = chosen.over(previous.settings)
    if (settings.epochs or 0) <= (done := min(history.epochs for history in previous.histories)):
        raise SettingError(
            f"That model has had {done} epochs, and --epochs counts them too. Give a larger number."
        )
    return settings
