"""Options that several commands share."""

import io
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeAlias

import click

from backprop.errors import SettingError
from backprop.parsing import Parse, count, share
from backprop.settings import OPTIONS, SECTIONS, flag

Decorator: TypeAlias = Callable[[Any], Any]

PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def settings(*names: str) -> Decorator:
    """Flags for these settings, or for all. The values stay text until `Settings.of` checks them."""

    def one(name: str) -> Decorator:
        option = OPTIONS[name]
        if not option.metavar:
            return click.option(
                f"{flag(name)}/{flag('no_' + name)}", default=None, help=option.help
            )
        bare: dict[str, Any] = {"is_flag": False, "flag_value": option.bare} if option.bare else {}
        return click.option(
            flag(name), metavar=option.metavar, help=option.help, multiple=option.repeats, **bare
        )

    return together(*map(one, names or OPTIONS))


class Sectioned(click.Command):
    """A command whose help lists the settings under their titles."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        titles, title = {}, ""
        for name in OPTIONS:
            titles[name] = title = SECTIONS.get(name, title)
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections.setdefault(titles.get(parameter.name or "", "Options"), []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records, col_max=26)


def settings_for(kind: str, *without: str) -> Decorator:
    names = [name for name, option in OPTIONS.items() if kind in (option.kinds or [kind])]
    return settings(*(name for name in names if name not in without))


def checked(*names: str, parse: Parse, metavar: str, help: str, **more: Any) -> Decorator:
    """An option of the command itself, checked the way settings are."""

    def check(context: click.Context, parameter: click.Parameter, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(check(context, parameter, part) for part in value)
        return None if value is None else parse(names[0].lstrip("-"), value)

    return click.option(*names, type=str, callback=check, metavar=metavar, help=help, **more)


def _picture(name: str, path: str) -> str:
    if Path(path).suffix.lower() not in PICTURES:
        raise SettingError(
            f"--{name} needs a name that ends in one of {', '.join(PICTURES)}, not {path}."
        )
    return path


as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
force = click.option("--force", is_flag=True, help="Replace files that exist.")
plot = together(
    checked("--plot", parse=_picture, metavar="FILE", help="Draw it: .png, .svg or .pdf."), force
)
window = together(
    checked("--threshold", parse=share, metavar="X", help="Recognise only an output above X."),
    checked(
        "--margin",
        parse=share,
        metavar="X",
        help="Recognise only an output X clear of the runner-up.",
    ),
)
workers = together(
    checked("--jobs", parse=count, metavar="N", help="Cores to use; all by default."),
    click.option("--cluster", metavar="ADDRESS", help="Run on this dask scheduler."),
)
trace_view = together(
    click.option(
        "--detail",
        type=click.Choice(["layers", "neurons", "weights"]),
        help="A trace has a line for each of these.",
    ),
    checked(
        "--layer", "traced", parse=count, metavar="N", help="Trace this layer only.", multiple=True
    ),
)


def needs(option: str, present: object, **dependents: object) -> None:
    """An option that would be ignored is a usage error."""
    for name, value in dependents.items():
        if not present and value is not None and value is not False and value != ():
            raise SettingError(f"{flag(name)} would be ignored without {option}.")


def not_with_model(model: str | None, data: str | None, chosen: dict[str, Any]) -> None:
    given = [flag(name) for name, value in chosen.items() if value not in (None, ())]
    given += ["DATA"] if data else []
    if model and given:
        raise SettingError(f"{given[0]} is for training, and would be ignored with a saved model.")


def claim(outputs: Iterable[str | None], force: bool, inputs: Iterable[str | None] = ()) -> None:
    """Check, before any work, that each output can be written and would destroy no input."""
    from backprop.files import check_writable

    taken = {os.path.realpath(path) for path in inputs if path}
    for path in (path for path in outputs if path is not None):
        if os.path.realpath(path) in taken:
            raise SettingError(f"{path} is named twice. Each output needs a file of its own.")
        taken.add(os.path.realpath(path))
        check_writable(path, force)


def csv_output() -> None:
    """CSV is for programs, so it is UTF-8 whatever the terminal's locale."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
