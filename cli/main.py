"""The `jaxmodels` command, and the one place where errors become messages and exit codes."""

import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import metadata
from typing import Annotated

import typer

from jaxmodels.errors import InputError, WorkError

from . import diffusion, exporting, features, fire, optimizing, predicting, reporting, synth, tga, training
from .options import group

app = group()
app.command()(training.sweep)
app.command()(training.fit)
app.command()(predicting.predict)
app.command()(reporting.report)
app.command()(optimizing.optimize)
app.command()(exporting.export)
app.command()(features.features)
app.command()(synth.synth)
app.add_typer(tga.app, name="tga")
app.add_typer(diffusion.app, name="diffusion")
app.add_typer(fire.app, name="fire")


@app.callback(invoke_without_command=True)
def _top(context: typer.Context, version: Annotated[bool, typer.Option("--version")] = False) -> None:
    """Model a small table of measurements: train a whole grid of networks at once, and score it honestly."""
    if not context.invoked_subcommand:
        print(metadata.version("jaxmodels") if version else context.get_help())


def run(arguments: list[str]) -> int:
    """Run one command and return its exit code: 2 for bad input, 1 for a fault of the machine, 130 if interrupted."""
    try:
        code = app(arguments, prog_name="jaxmodels", standalone_mode=False) or 0
    except InputError as error:
        return _complain(str(error), 2)
    except typer.TyperException as error:
        return _complain(error.format_message(), 2)
    except WorkError as error:
        return _complain(str(error), 1)
    except BrokenPipeError:
        return 0
    except OSError as error:
        return _complain(f"{error.filename}: {error.strerror}. Put that right, then repeat the command to go on.", 1)
    if code == 130:
        print("Stopped. Repeat the command to go on from here.", file=sys.stderr)
    return int(code)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(200_000)  # collecting garbage as often as usual costs a short command half a second
    os.environ.setdefault("JAX_CPU_ENABLE_ASYNC_DISPATCH", "0")  # each worker waits for its program anyway
    code = run(sys.argv[1:])
    with suppress(BrokenPipeError):
        sys.stdout.flush()
    # A normal exit would wait for any thread inside a compiled program, and then spend half a second unloading JAX.
    os._exit(code)


def _complain(message: str, code: int) -> int:
    print(f"Error: {' '.join(message.splitlines())}", file=sys.stderr)
    return code
