"""The options that say what is wanted, which `optimize` and `suggest` share."""

from typing import Annotated

import typer

Several = list[str] | None
Constraint = Annotated[Several, typer.Option(metavar="…", help='A linear limit on inputs, such as "a + 2*b <= 130".')]

GOAL_OPTIONS = {
    "maximize": typer.Option(metavar="A", help="A result to make large; A=VALUE says what is enough, or which class."),
    "minimize": typer.Option(metavar="A", help="A result to make small; A=VALUE says what is enough, or which class."),
    "target": typer.Option(metavar="A=VALUE", help="A result and the value to hit."),
    "require": typer.Option(metavar="A=LO:HI", help="A result's limits. Either end may be left out. Or A=CLASS."),
    "weight": typer.Option(metavar="A=W", help="How much a goal counts; 1 unless given."),
}
