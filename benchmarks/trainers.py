"""The same training, written for each library. Each function returns a call that runs it once."""

import warnings
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Case:
    """`adam` cases have softmax outputs and cross-entropy, in float32. `momentum` cases are the
    article's: sigmoid, squared error, one pattern an update."""

    inputs: int | tuple
    layers: str
    outputs: int
    rows: int
    batch: int
    epochs: int
    rule: str = "adam"
    activation: str = "relu"

    @property
    def hidden(self):
        from backprop.core import spec

        return spec.parse(self.layers)

    @property
    def sizes(self):
        return [self.inputs, *(layer.size for layer in self.hidden), self.outputs]

    def data(self):
        if (self.inputs, self.rows) == (35, 26):
            import backprop as bp

            return bp.letters.patterns()
        random = np.random.default_rng(0)
        x = random.standard_normal((self.rows, int(np.prod(self.inputs))), np.float32)
        classes = (x @ random.standard_normal((x.shape[1], self.outputs), np.float32)).argmax(1)
        return x, np.eye(self.outputs, dtype=np.float32)[classes]


def backprop(case, engine="auto"):
    from dataclasses import replace

    import backprop as bp

    x, t = case.data()
    classic = case.rule == "momentum"
    layers = [
        replace(n, activation=case.activation) if hasattr(n, "activation") else n
        for n in case.hidden
    ]

    def run():
        last = "sigmoid" if classic else "softmax"
        net = bp.Network(
            [case.inputs, *layers, case.outputs], last, dtype=float if classic else "float32"
        )
        how = {"rule": case.rule, "eta": 0.2 if classic else 0.001, "shuffle": not classic}
        bp.train(net, x, t, batch_size=case.batch, epochs=case.epochs, engine=engine, **how)

    return run


def fann(case, build):
    from fann import Fann

    net = Fann(case.sizes, *case.data(), build=build, init=0.3).incremental(0.2, 0.6)
    return lambda: net.train(case.epochs)


def sklearn(case):
    from sklearn.neural_network import MLPClassifier

    warnings.simplefilter("ignore")
    x, t = case.data()
    classic = {
        "solver": "sgd",
        "learning_rate_init": 0.2,
        "momentum": 0.6,
        "nesterovs_momentum": False,
        "shuffle": False,
    }
    model = MLPClassifier(
        case.sizes[1:-1],
        case.activation.replace("sigmoid", "logistic"),
        alpha=0,
        batch_size=case.batch,
        max_iter=case.epochs,
        n_iter_no_change=10**9,
        **classic if case.rule == "momentum" else {},
    )
    y = t if case.rule == "momentum" else t.argmax(1)
    return lambda: model.fit(x, y)


def torch(case, channels_last=False):
    import torch
    from torch import nn

    x, t = (torch.tensor(a, dtype=torch.float32) for a in case.data())
    x, classic, modules = x.reshape(-1, *np.atleast_1d(case.inputs)), case.rule == "momentum", []
    for layer in case.hidden:
        if layer.kind == "pool":
            modules.append(nn.MaxPool2d(layer.kernel, layer.stride))
            continue
        if layer.kind == "conv":
            modules.append(nn.LazyConv2d(layer.size, layer.kernel, layer.stride, layer.padding))
        else:
            modules += [nn.Flatten()] * (x.ndim > 2) + [nn.LazyLinear(layer.size)]
        modules.append(
            {"relu": nn.ReLU(True), "tanh": nn.Tanh(), "sigmoid": nn.Sigmoid()}[case.activation]
        )
    net = nn.Sequential(
        *modules,
        *[nn.Flatten()] * (x.ndim > 2),
        nn.LazyLinear(case.outputs),
        *[nn.Sigmoid()] * classic,
    )
    net(x[:2])
    if channels_last:
        net, x = (a.to(memory_format=torch.channels_last) for a in (net, x))
    if classic:
        optimiser, loss = (
            torch.optim.SGD(net.parameters(), 0.1, 0.6, fused=True),
            nn.MSELoss(reduction="sum"),
        )
    else:
        optimiser, loss, t = (
            torch.optim.Adam(net.parameters(), fused=True),
            nn.CrossEntropyLoss(),
            t.argmax(1),
        )

    def run():
        for _ in range(case.epochs):
            for rows in torch.randperm(len(x)).split(case.batch):
                optimiser.zero_grad()
                loss(net(x[rows]), t[rows]).backward()
                optimiser.step()

    return run


def jax(case, scan=True):
    """A whole epoch is one compiled `scan`, or with `scan` off, each step is one compiled call."""
    import jax
    import jax.numpy as jnp

    x, t = (jnp.asarray(a, jnp.float32) for a in case.data())
    shape = (*case.inputs[1:], case.inputs[0]) if isinstance(case.inputs, tuple) else (case.inputs,)
    x, classic, random = x.reshape(-1, *shape), case.rule == "momentum", np.random.default_rng(0)
    layers, activate = [*case.hidden, None], getattr(jax.nn, case.activation)

    def forward(weights, y):
        """With no weights yet, it makes them."""
        for n, layer in enumerate(layers):
            kind, size = (
                (layer.kind, getattr(layer, "size", 0)) if layer else ("dense", case.outputs)
            )
            if kind == "pool":
                window, step = ((1, k, k, 1) for k in (layer.kernel, layer.stride))
                y = jax.lax.reduce_window(y, -jnp.inf, jax.lax.max, window, step, "VALID")
                continue
            y = y if kind == "conv" else y.reshape(len(y), -1)
            if n not in weights:
                fan = (*[getattr(layer, "kernel", 0)] * 2 * (kind == "conv"), y.shape[-1])
                weights[n] = (
                    jnp.asarray(random.normal(0, np.prod(fan) ** -0.5, (*fan, size)), jnp.float32),
                    jnp.zeros(size),
                )
            w, b = weights[n]
            if kind == "conv":
                how = [layer.stride] * 2, [(layer.padding,) * 2] * 2
                y = (
                    jax.lax.conv_general_dilated(
                        y, w, *how, dimension_numbers=("NHWC", "HWIO", "NHWC")
                    )
                    + b
                )
            else:
                y = y @ w + b
            y = activate(y) if layer else y
        return y

    def loss(weights, x, t):
        y = forward(weights, x)
        return (
            ((jax.nn.sigmoid(y) - t) ** 2).sum() / 2
            if classic
            else -(jax.nn.log_softmax(y) * t).sum() / len(x)
        )

    def step(state, rows, x, t):
        w, mean, square, n = state
        dw, each = jax.grad(loss)(w, x[rows], t[rows]), jax.tree.map
        if classic:
            mean = each(lambda m, g: 0.6 * m - 0.2 * g, mean, dw)
            return each(jnp.add, w, mean), mean, square, n
        mean = each(lambda m, g: 0.9 * m + 0.1 * g, mean, dw)
        square = each(lambda s, g: 0.999 * s + 0.001 * g * g, square, dw)
        rate = 0.001 * jnp.sqrt(1 - 0.999**n) / (1 - 0.9**n)
        return (
            each(lambda w, m, s: w - rate * m / (jnp.sqrt(s) + 1e-8), w, mean, square),
            mean,
            square,
            n + 1,
        )

    forward(weights := {}, x[:1])
    zero, one = jax.tree.map(jnp.zeros_like, weights), jax.jit(step)
    every = jax.jit(
        lambda state, order, x, t: jax.lax.scan(
            lambda s, r: (step(s, r, x, t), None), state, order
        )[0]
    )
    whole = case.rows // case.batch * case.batch  # it is spared the short last batch

    def run():
        state = weights, zero, zero, jnp.float32(1)
        order = random.permuted(
            np.tile(np.arange(whole, dtype=np.int32), (case.epochs, 1)), axis=1
        ).reshape(-1, case.batch)
        if scan:
            state = every(state, order, x, t)
        for rows in () if scan else order:
            state = one(state, rows, x, t)
        jax.block_until_ready(state)

    return run
