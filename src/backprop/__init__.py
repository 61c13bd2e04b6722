"""Small neural networks that you can watch learn.

    >>> import backprop as bp
    >>> x, t = bp.letters.patterns()
    >>> net = bp.Network([35, 10, 26])
    >>> bp.train(net, x, t, eta=0.2, alpha=0.6, epochs=5000, target_error=0.01).converged
    True

Names load when first used, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from backprop import letters as letters
    from backprop.core.convolution import Conv as Conv
    from backprop.core.convolution import MaxPool as MaxPool
    from backprop.core.dropout import Dropout as Dropout
    from backprop.core.history import DivergedError as DivergedError
    from backprop.core.history import History as History
    from backprop.core.history import Interrupted as Interrupted
    from backprop.core.layers import Dense as Dense
    from backprop.core.network import Network as Network
    from backprop.core.steps import gradient as gradient
    from backprop.core.structure import inspect as inspect
    from backprop.core.trace import Inspector as Inspector
    from backprop.core.training import trace as trace
    from backprop.core.training import train as train
    from backprop.errors import BackpropError as BackpropError
    from backprop.errors import DataError as DataError
    from backprop.errors import SettingError as SettingError
    from backprop.exporting import export as export
    from backprop.fitting import fit as fit
    from backprop.model import Model as Model
    from backprop.model import load as load
    from backprop.tasks.approx import approx as approx
    from backprop.tasks.forecasting import forecast as forecast
    from backprop.tasks.reading import read as read
    from backprop.tasks.selection import select as select
    from backprop.tasks.sweeping import sweep as sweep

_HOMES = {
    "core.convolution": "Conv MaxPool",
    "core.dropout": "Dropout",
    "core.history": "DivergedError History Interrupted",
    "core.layers": "Dense",
    "core.network": "Network",
    "core.steps": "gradient",
    "core.structure": "inspect",
    "core.trace": "Inspector",
    "core.training": "trace train",
    "errors": "BackpropError DataError SettingError",
    "exporting": "export",
    "fitting": "fit",
    "letters": "letters",
    "model": "Model load",
    "tasks.approx": "approx",
    "tasks.forecasting": "forecast",
    "tasks.reading": "read",
    "tasks.selection": "select",
    "tasks.sweeping": "sweep",
}
_EXPORTS = {name: home for home, names in _HOMES.items() for name in names.split()}
__all__ = sorted(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'backprop' has no attribute {name!r}")
    home = import_module(f"backprop.{_EXPORTS[name]}")
    globals()[name] = home if name == _EXPORTS[name] else getattr(home, name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
