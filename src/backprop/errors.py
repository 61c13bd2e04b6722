"""The errors that backprop raises on purpose. Each message names the cause and the next step."""


class BackpropError(Exception):
    """Base of every error below."""


class SettingError(BackpropError, ValueError):
    """An option is out of range, unknown, or at odds with another. Commands exit with status 2."""


class DataError(BackpropError, ValueError):
    """An array or a file cannot be used as it is. Commands exit with status 1."""


class TooBigError(DataError, MemoryError):
    """The work would not fit in this machine's memory, or passes a stated limit."""


class MissingExtraError(BackpropError, ImportError):
    """An optional library is not installed."""

    def __init__(self, need: str, library: str = "") -> None:
        super().__init__(f"{need} needs {library}: pip install {library}" if library else need)
