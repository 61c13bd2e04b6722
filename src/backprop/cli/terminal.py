"""Drawing in the terminal: progress, tables, curves and small pictures. Colour is never needed."""

import json
import math
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click
import numpy as np

from backprop.core.arrays import Array

QUIET_SECONDS = 5  # between progress lines when stderr is not a terminal


def fancy() -> bool:
    return "utf" in (getattr(sys.stdout, "encoding", None) or "").lower()


def columns() -> int:
    return max(shutil.get_terminal_size().columns, 40)


def note(text: str) -> None:
    click.echo(text, err=True)


def show_json(value: Any) -> None:
    click.echo(json.dumps(value, allow_nan=False, default=lambda array: array.tolist()))


def printable(text: object) -> str:
    """Users' text without the control characters that a terminal would obey."""
    return "".join(char if char.isprintable() else "?" for char in str(text))


@contextmanager
def progress(unit: str) -> Iterator[Callable[..., None]]:
    """Gives `update(done, total, remark="")`, which shows on stderr."""
    if not sys.stderr.isatty():
        last = time.monotonic()

        def line(done: float, total: float, remark: str = "") -> None:
            nonlocal last
            if time.monotonic() - last >= QUIET_SECONDS:
                last = time.monotonic()
                note(f"{unit} {int(done)}/{int(total)}  {remark}".rstrip())

        yield line
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    parts = (BarColumn(24), TextColumn("{task.description}", markup=False), TimeRemainingColumn())
    with Progress(
        *parts, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("getting ready", total=None)
        yield lambda done, total, remark="": bar.update(
            task,
            completed=done,
            total=total,
            description=f"{unit} {int(done)}/{int(total)}  {remark}",
        )


def table(heads: Sequence[str], rows: Iterable[Sequence[object]], left: int = 0) -> None:
    """Columns set to the right, after the first `left`."""
    lines = [list(heads), *([printable(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        cells = (f"{cell:{'<' if n < left else '>'}{widths[n]}}" for n, cell in enumerate(line))
        click.secho("  ".join(cells).rstrip(), bold=number == 0 or None)


def chart(
    x: Array,
    y: Array,
    log: bool = False,
    points: tuple[Array, Array] | None = None,
    height: int = 9,
) -> str:
    """A line through x, y in Braille dots (stars in plain ASCII), with `points` marked as o."""
    width = min(columns() - 14, 62)
    scale: Callable[[Array], Array] = (
        (lambda v: np.log(np.maximum(v, 1e-16))) if log else np.asarray
    )
    all_x, all_y = (np.concatenate(pair) for pair in zip((x, y), points or (x, y), strict=True))
    low, high = scale(all_y.min()), scale(all_y.max())

    def dots(x: Array, y: Array) -> tuple[Array, Array]:
        across = (x - all_x.min()) / (np.ptp(all_x) or 1) * (2 * width - 1)
        down = (high - scale(y)) / ((high - low) or 1) * (4 * height - 1)
        return down.round().astype(int), across.round().astype(int)

    fine = np.linspace(x[0], x[-1], 16 * width)
    grid = np.zeros((4 * height, 2 * width), bool)
    grid[dots(fine, np.interp(fine, x, y))] = True
    codes = np.einsum(
        "rics,is->rc", grid.reshape(height, 4, width, 2), [[1, 8], [2, 16], [4, 32], [64, 128]]
    )
    cells = [
        [(chr(0x2800 + code) if fancy() else "*") if code else " " for code in row] for row in codes
    ]
    for down, across in zip(*dots(*points), strict=True) if points else ():
        cells[down // 4][across // 2] = "o"
    middle = math.exp((low + high) / 2) if log else (low + high) / 2
    marks = {0: all_y.max(), height // 2: middle, height - 1: all_y.min()}
    side, corner, floor = "│└─" if fancy() else "|+-"
    lines = [
        f"{f'{marks[n]:.3g}' if n in marks else '':>9} {side}{''.join(row)}".rstrip()
        for n, row in enumerate(cells)
    ]
    ends = f"{all_x.min():.7g}", f"{all_x.max():.7g}"
    return "\n".join(
        [
            *lines,
            f"{'':>10}{corner}{floor * width}",
            f"{'':>11}{ends[0]}{ends[1]:>{width - len(ends[0])}}",
        ]
    )


def shade(value: float) -> str:
    """A character that is darker the nearer `value` is to 1."""
    return ("·░▒▓█" if fancy() else ".:+*#")[int(np.digitize(value, [0.05, 0.25, 0.5, 0.75]))]


def side_by_side(pictures: Sequence[Sequence[str]], cell: int, margin: int = 0) -> list[str]:
    """Pictures of equal height as one block of lines, each centred in `cell` columns."""
    return [
        (" " * margin + " ".join(part.center(cell) for part in row)).rstrip()
        for row in zip(*pictures, strict=True)
    ]


def batches(count: int, cell: int, margin: int = 0) -> list[range]:
    """How `count` pictures split into rows that fit the terminal."""
    across = max((columns() - margin) // (cell + 1), 1)
    return [range(start, min(start + across, count)) for start in range(0, count, across)]
