"""`backprop serve`"""

from functools import partial
from importlib.util import find_spec

import click

from backprop.cli import options
from backprop.core import checks
from backprop.errors import MissingExtraError
from backprop.parsing import number

PORT = 8035


@click.command()
@options.checked(
    "--port",
    parse=number(partial(checks.whole, least=0, most=65535)),
    metavar="N",
    help=f"Listen here: {PORT} by default, or 0 for any free port.",
)
def serve(port: int | None) -> None:
    """Open the workbench: draw, click and watch a network learn.

    It is a page for your browser, with the letters, a curve through your points, a pad for digits,
    and a place for your own table. Only this computer can reach it.

    \b
      backprop serve
      backprop serve --port 9000
    """
    if not find_spec("flask"):
        raise MissingExtraError("The workbench", "flask")
    from backprop.web.server import LOOPBACK, listening

    with listening(PORT if port is None else port) as server:
        click.echo(f"The workbench is at http://{LOOPBACK}:{server.port}/ (Ctrl-C stops it).")
        server.serve_forever()
