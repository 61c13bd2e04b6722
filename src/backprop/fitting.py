"""From data and settings, through the defaults that suit that data, to a trained model."""

from dataclasses import fields, replace
from typing import Any

from backprop import kinds
from backprop.core.engines import compiles
from backprop.core.history import History, Interrupted
from backprop.core.layers import Dense, Layer
from backprop.core.network import Network
from backprop.core.recipe import Recipe
from backprop.core.training import train
from backprop.errors import DataError, SettingError
from backprop.files import PathLike
from backprop.model import Model, load
from backprop.problem import Problem
from backprop.settings import Settings, flag, spell

WATCHERS = ("callback", "every", "inspector")
RESUME_MAY_CHANGE = {
    *("epochs", "target_error", "eta", "alpha", "schedule", "batch_size", "repeat", "shuffle"),
    *("restarts", "engine", "validation", "format", "encoding"),
}


def fit(data: Any = None, *, resume: Model | PathLike | None = None, **options: Any) -> Model:
    """Train a model on whatever `backprop train` takes, with the same options.

    Args:
        data: a file or folder, or with none, the 26 letters.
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
        if not settings.hidden and chosen.activation and not previous:
            raise SettingError(
                "With no hidden layer, --activation would be ignored. Use --output-activation."
            )
        recipe = {f.name: getattr(settings, f.name) for f in fields(Recipe)}
        recipe["target_error"] = settings.target_error or None
        self.recipe = Recipe(**{name: value for name, value in recipe.items() if value is not None})
        self.problem, self.previous = problem, previous
        self.settings = replace(settings, eta=self.recipe.eta, alpha=self.recipe.alpha)
        self.network = previous.network.copy() if previous else build(problem, self.settings)
        self.recipe.suited_to(self.network, len(problem.training))
        self.distort = problem.distortion(self.settings)

    @classmethod
    def of(cls, data: Any, chosen: Settings, resume: Model | PathLike | None = None) -> "Fitting":
        if resume is None:
            return cls(kinds.prepare(data, chosen), chosen)
        previous = resume if isinstance(resume, Model) else load(resume)
        settings = _resumed(previous, chosen)
        if data is None:
            problem = previous.codec.problem(settings)
        else:
            problem = kinds.prepare(data, settings)
        if problem.fingerprint() != previous.facts.get("fingerprint"):
            raise DataError(
                "That model was trained on other data. Resume with the DATA and --validation it began with."
            )
        return cls(problem, settings, previous)

    def run(self, milestone: bool = True, **watchers: Any) -> Model:
        """Train. After Ctrl-C, the `Interrupted` that is raised carries the `model` so far."""
        problem, codec = self.problem, self.problem.codec
        held = problem.validation
        try:
            history = train(
                self.network,
                problem.training.x,
                codec.targets(problem.training.truth),
                validation=(held.x, codec.targets(held.truth)) if held else None,
                distort=self.distort,
                milestone=problem.milestone() if milestone else None,
                resume=self.previous.history if self.previous else None,
                **vars(self.recipe),
                **watchers,
            )
        except Interrupted as interruption:
            interruption.model = self.model([interruption.history])
            raise
        return self.model([history])

    def frees_python(self) -> bool:
        """Whether training leaves the interpreter idle, so that threads can train side by side."""
        rows = len(self.problem.training)
        busy = self.problem.validation or self.recipe.schedule == "adaptive"
        return (not busy or rows * self.network.work > 2e6) and compiles(
            self.network, self.recipe, self.recipe.batch(rows)
        )

    def model(self, histories: list[History]) -> Model:
        facts = {"fingerprint": self.problem.fingerprint()}
        return Model([self.network], self.problem.codec, self.settings, histories, facts)


def build(problem: Problem, settings: Settings) -> Network:
    """An untrained network for the problem."""
    inputs, outputs = problem.ends()
    sizes = settings.hidden or ()
    if "softmax" in (settings.activation or ()):
        raise SettingError("softmax is for the output layer only: use --output-activation softmax.")
    activations = [
        *_each("activation", settings.activation, len(sizes)),
        settings.output_activation,
    ]
    betas = _each("beta", settings.beta, len(sizes) + 1)
    layers: list[Layer] = [
        Dense(size, activation=activation, beta=beta, bias=settings.bias is not False)
        for size, activation, beta in zip([*sizes, outputs], activations, betas, strict=True)
    ]
    return Network(
        [inputs, *problem.hidden_layers(settings, layers[:-1]), layers[-1]],
        init=settings.init,
        seed=settings.seed or 0,
        dtype=problem.dtype(settings),
    )


def _each(name: str, values: tuple[Any, ...] | None, layers: int) -> list[Any]:
    values = values or (1.0,)
    if len(values) not in {1, layers}:
        which = "hidden layer" if name == "activation" else "layer, the outputs too"
        raise SettingError(f"{flag(name)} takes one value, or one for each {which}: {layers} here.")
    return list(values * (layers // len(values)))


def _resumed(previous: Model, chosen: Settings) -> Settings:
    history = previous.history
    if history is None:
        raise DataError("That model was saved without its training state, so it cannot be resumed.")
    for name, value in chosen.given().items():
        before = getattr(previous.settings, name)
        if name not in RESUME_MAY_CHANGE and value != before:
            was = "the default" if before is None else spell(name, before)
            raise SettingError(f"{flag(name)} cannot change in a resumed run; it was {was}.")
    settings = chosen.over(previous.settings)
    if (settings.epochs or 0) <= history.epochs:
        raise SettingError(
            f"That model has had {history.epochs} epochs, and --epochs counts them too. Give a larger number."
        )
    return settings
