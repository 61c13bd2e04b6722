"""`backprop export`"""

from dataclasses import asdict

import click

from backprop.cli import options


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("out")
@click.option("--prefix", metavar="NAME", help="Begins every name in a header; by default, OUT's.")
@options.force
@options.as_json
def export(model_file: str, out: str, prefix: str | None, force: bool, as_json: bool) -> None:
    """Write a model as ONNX or as a C header.

    OUT ends in .onnx or .h. Either takes inputs in your own units and gives what `predict` gives.
    A header is for dense networks, and comes with the flash and RAM that it needs.

    \b
      backprop export model.npz model.onnx
      backprop export model.npz model.h --prefix oven
    """
    from backprop import exporting
    from backprop.cli import terminal
    from backprop.exporting.source import BASIS

    exporting.check_names(out, prefix)
    options.claim([out], force, [model_file])
    done = exporting.export(model_file, out, prefix)
    size = done.footprint
    if as_json:
        room = {"flash": size.flash, "ram": size.ram} if size else {}
        terminal.show_json(asdict(done) | room)
        return
    click.echo(
        f"Wrote {out}" + (f": call {done.function}." if size else f", {done.bytes:,} bytes.")
    )
    for title, ends in (("in", done.inputs), ("out", done.outputs)):
        for name, shape in ends.items():
            click.echo(f"  {title:<5} {name}: {shape}")
    if size:
        click.echo(
            f"  flash {size.flash:,} bytes: weights {size.weights:,}, other constants "
            f"{size.tables:,}, code {size.code:,}, libraries {size.library:,}\n"
            f"  RAM   {size.ram:,} bytes, with the stack\n"
            f"These are upper bounds for {BASIS}.\n"
            f"A chip with no floating-point unit needs up to {size.soft_float:,} more bytes of flash."
        )
