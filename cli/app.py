"""The `jaxmodels` command, and the one place where errors become messages and exit codes."""

from importlib import metadata
from typing import Annotated

import typer

from jaxmodels.errors import InputError, WorkError
from jaxmodels.store.reads import noting_reads

from . import diffusion, experiments, exporting, features, fire, optimizing, predicting, reporting, synth, tga, training
from .options import group
from .output import show, tell

BAD_INPUT = 2
FAULT_OF_THE_MACHINE = 1

app = group("Model a small table of measurements: train a whole grid of networks at once, and score it honestly.")
app.command()(training.sweep)
app.command()(training.fit)
app.command()(predicting.predict)
app.command()(reporting.report)
app.command()(optimizing.optimize)
app.command()(experiments.design)
app.command()(experiments.effects)
app.command()(experiments.suggest)
app.command()(exporting.export)
app.command()(features.features)
app.command()(synth.synth)
app.add_typer(tga.app, name="tga")
app.add_typer(diffusion.app, name="diffusion")
app.add_typer(fire.app, name="fire")
# A summary that is given outright is wrapped, and not cut off.
for commands in (app, tga.app, diffusion.app, fire.app):
    for command in commands.registered_commands:
        command.short_help = command.callback.__doc__
for subgroup in app.registered_groups:
    assert subgroup.typer_instance
    subgroup.short_help = subgroup.typer_instance.info.help


@app.callback(invoke_without_command=True)
def _top(context: typer.Context, version: Annotated[bool, typer.Option("--version")] = False) -> None:
    if not context.invoked_subcommand:
        show(metadata.version("jaxmodels") if version else context.get_help())


def run(arguments: list[str]) -> int:
    """Run one command and return its exit code."""
    try:
        with noting_reads():
            return int(app(arguments, prog_name="jaxmodels", standalone_mode=False) or 0)
    except InputError as error:
        return _complain(str(error), BAD_INPUT)
    except typer.TyperException as error:
        return _complain(error.format_message(), BAD_INPUT)
    except WorkError as error:
        return _complain(str(error), FAULT_OF_THE_MACHINE)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        message = f"{where}{error.strerror or error}. Put that right, then repeat the command to go on."
        return _complain(message, FAULT_OF_THE_MACHINE)


def _complain(message: str, code: int) -> int:
    tell([f"Error: {' '.join(message.splitlines())}"])
    return code
