"""The `backprop` command. Each subcommand parses, calls the library and shows the result.

Heavy libraries are imported inside the commands that need them, so that the rest start fast.
Files are written before results are printed, so that a closed pipe loses none.
"""

import gc
import io
import logging
import signal
import sys
from importlib import import_module
from typing import Any

import click

from backprop import __version__
from backprop.errors import BackpropError, SettingError

# Each is a function in the module of its name. Listing them here lets --help import none.
COMMANDS = {
    "train": "Train a network: on the 26 letters, or on DATA.",
    "morph": "Turn one letter into another and watch the outputs.",
    "inspect": "Look inside a network: layers, weights, one training step.",
    "predict": "Answer for each pattern in DATA, as CSV.",
    "evaluate": "Score a model on DATA.",
    "read": "Read the handwritten digits in photos or scans.",
    "sweep": "Try settings from many starts, and recommend one.",
    "study": "Repeat Chyliński's experiments, as one web page.",
    "approx": "Fit a smooth curve through x, y points.",
    "forecast": "Continue a series, as CSV with an interval.",
    "select": "Choose a table's inputs by a genetic search.",
    "export": "Write a model as ONNX or as a C header.",
    "serve": "Open the workbench: draw, click and watch a network learn.",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"backprop.cli.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        """Turns every expected failure into a plain line and an exit status."""
        notes, log = logging.StreamHandler(_Stderr()), logging.getLogger("backprop")
        log.addHandler(notes)
        log.setLevel(logging.INFO)
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(130)
        except (BackpropError, OSError, MemoryError) as error:
            click.echo(f"Error: {_explain(error)}", err=True)
            ctx.exit(2 if isinstance(error, SettingError) else 1)
        finally:
            log.removeHandler(notes)


class _Stderr:
    """Whatever stderr is at the moment: a progress bar borrows it."""

    def write(self, text: str) -> None:
        sys.stderr.write(text)


def _explain(error: Exception) -> str:
    if isinstance(error, BackpropError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename or 'Output failed'}: {error.strerror or error}."
    return "There is not enough memory for this. Use a smaller network, batch or file."


@click.group(
    cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="backprop")
def cli() -> None:
    """Small neural networks that you can watch learn.

    \b
    Start with:
      backprop train --hidden 10 --eta 0.2 --alpha 0.6
      backprop morph B H
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # like Ctrl-C: save, and tidy up
    # Imports make many objects and no garbage. Looking through them would take a fifth of a short run.
    gc.set_threshold(200_000)
    try:
        cli(prog_name="backprop")
    finally:
        gc.freeze()
