"""`backprop train`"""

from contextlib import ExitStack
from typing import Any

import click

from backprop.cli import options
from backprop.errors import SettingError
from backprop.parsing import count
from backprop.settings import Settings


@click.command(cls=options.Sectioned)
@click.argument("data", required=False)
@click.option("-o", "--output", metavar="MODEL", help="Save the model here (.npz).")
@options.settings()
@click.option(
    "--resume",
    metavar="[MODEL]",
    is_flag=False,
    flag_value="",
    help="Go on from this model, or from the one at -o.",
)
@click.option("--log", metavar="FILE", help="Write traces of single updates here.")
@options.checked(
    "--log-every", parse=count, metavar="N", help="Updates between traces; 1000 by default."
)
@options.trace_view
@options.plot
@options.as_json
def train(
    data: str | None,
    output: str | None,
    resume: str | None,
    log: str | None,
    log_every: int | None,
    detail: str | None,
    traced: tuple[int, ...],
    plot: str | None,
    force: bool,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Train a network: on the 26 letters, or on DATA.

    DATA is a table (CSV, xlsx or FANN), a folder of images, `mnist`, a glyph file, a BDF font,
    or `polish`: a 9x14 alphabet with digits. What is not given is chosen to suit it.

    \b
      backprop train --hidden 10 --eta 0.2 --alpha 0.6
      backprop train penguins.csv --target species -o model.npz
      backprop train mnist --epochs 3 -o digits.npz
      backprop train font.bdf --chars A-Z0-9 -o font.npz
    """
    from backprop.cli import terminal, watching
    from backprop.core.history import Interrupted
    from backprop.core.trace import Inspector
    from backprop.files import replacing
    from backprop.fitting import Fitting

    settings = Settings.of(**chosen)
    options.needs("--log", log, log_every=log_every, detail=detail, layer=traced)
    if resume == "" and not output:
        raise SettingError("--resume needs a model file, or -o with the one to go on from.")
    if output and output.lower().endswith((".onnx", ".h")):
        raise SettingError(
            f"-o writes a model. Use -o model.npz, then: backprop export model.npz {output}"
        )
    inputs = [data, chosen["validation"]]
    options.claim([output], force or resume == "", [*inputs, plot, log])
    options.claim([plot, log], force, [*inputs, resume])
    fitting = Fitting.of(data, settings, output if resume == "" else resume)

    with ExitStack() as files:
        inspector = None
        if log:
            file, labels = files.enter_context(replacing(log)), fitting.problem.codec.labels or ()
            inspector = Inspector(
                lambda step: file.write(
                    f"{step.text(detail or 'neurons', traced, labels)}\n\n".encode()
                ),
                log_every or 1000,
            )
        try:
            model, interrupted = watching.run(fitting, inspector=inspector), False
        except Interrupted as interruption:
            model, interrupted = interruption.model, True
        if output:
            model.save(output)

    history = model.histories[0]
    if plot and not interrupted:
        from backprop.plots import canvas, training

        canvas.save(
            training.error_curve(history, watching.headline(model), model.settings.target_error),
            plot,
        )
    if as_json:
        terminal.show_json(watching.summary(model))
    else:
        watching.report(model)
    if history.converged is False and not interrupted:
        terminal.note(watching.advice(model, fitting))
    if output:
        again = Settings().command("train", data, "-o", output, "--resume")
        terminal.note(f"Saved to {output}." + f" To go on: {again}" * interrupted)
    else:
        terminal.note("Not saved. Add -o model.npz to keep the network.")
    if interrupted or history.converged is False:
        raise click.exceptions.Exit(130 if interrupted else 3)
