"""A table's targets as arrays, each with any classes and any stated errors."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from jaxmodels.errors import InputError
from jaxmodels.model.classes import Classes
from jaxmodels.tables.classes import check_counts, class_places
from jaxmodels.tables.grid import at_lines
from jaxmodels.tables.table import Table

FEWEST_ROWS = 8
NEAR_ZERO = 0.25  # of a target's spread. Only a limit as low as that is one of detection


def with_targets(
    table: Table, names: Sequence[str], classes: Mapping[str, Classes], logged: bool, notes: list[str]
) -> tuple[Table, dict[str, np.ndarray]]:
    """The rows that have any target, and those targets."""
    targets = read_targets(table, names, classes, notes, training=table)
    for name, values in targets.items():
        _check_target(table, name, values, logged and name not in classes)
        if name in classes:
            check_counts(table.source, name, classes[name], values)
        if (gaps := np.isnan(values)).any():
            notes.append(f"Set aside for having no {name!r}: {at_lines(table.lines[gaps])}.")
    unmeasured = np.logical_and.reduce([np.isnan(y) for y in targets.values()])
    if not unmeasured.any():
        return table, targets
    return table.without(unmeasured), {name: y[~unmeasured] for name, y in targets.items()}


def read_targets(
    table: Table, names: Iterable[str], classes: Mapping[str, Classes], notes: list[str], training: Table
) -> dict[str, np.ndarray]:
    """`training` decides how a limit such as <18 is read, so that test rows are read alike."""
    return {
        name: class_places(table, name, classes[name]) if name in classes else _numbers(table, name, notes, training)
        for name in names
    }


def stated_variances(table: Table, name: str, y: np.ndarray, notes: list[str]) -> np.ndarray:
    """From a column of standard errors of the target `y`."""
    errors = np.where(np.isnan(y), np.nan, table.numbers(name))
    if (is_negative := errors < 0).any():
        raise InputError(
            f"{table.source}, line {table.lines[is_negative][0]}: {name!r} is {errors[is_negative][0]:g}, and a "
            "standard error cannot be negative. Check --sd."
        )
    if not len(stated := errors[errors > 0]):
        raise InputError(f"{table.source}: {name!r} has no standard error above 0. Check --sd.")
    if (is_zero := errors == 0).any():
        notes.append(
            f"No measurement is exact, so where {name!r} is 0 its least other value, {stated.min():g}, is used: "
            f"{at_lines(table.lines[is_zero])}."
        )
    if (is_blank := np.isnan(errors) & ~np.isnan(y)).any():
        notes.append(
            f"Where {name!r} is empty its median, {np.median(stated):g}, is used: {at_lines(table.lines[is_blank])}."
        )
    return np.asarray(np.nan_to_num(errors, nan=np.median(stated)).clip(min=stated.min()) ** 2)


def _numbers(table: Table, name: str, notes: list[str], training: Table) -> np.ndarray:
    """Half of a limit far from zero, as in an oxygen index <18, would be a wild value."""
    values = table.numbers(name)
    if name not in table.halved:
        return values
    trained = training.numbers(name)
    others = trained[~np.isnan(trained) & ~training.halved.get(name, np.False_)]
    is_far = table.halved[name] & (values > NEAR_ZERO * (np.ptp(others) if len(others) else np.inf))
    if is_far.any():
        notes.append(f"But for the target {name!r} half is too far below the rest, so the limit itself is used.")
    return np.where(is_far, 2 * values, values)


def _check_target(table: Table, name: str, values: np.ndarray, logged: bool) -> None:
    measured = values[~np.isnan(values)]
    if len(measured) < FEWEST_ROWS:
        raise InputError(
            f"{table.source} has {len(measured)} rows with a value of {name!r}. "
            f"At least {FEWEST_ROWS} are needed to fit a model and test it."
        )
    if measured.min() == measured.max():
        raise InputError(
            f"{table.source}: the target {name!r} never changes (it is always {measured[0]:g}), "
            "so there is nothing to model. Check --target."
        )
    if logged and measured.min() <= 0:
        row = np.argmax(values <= 0)
        raise InputError(
            f"{table.source}, line {table.lines[row]}: {name!r} is {values[row]:g}, which has no logarithm. "
            "Leave out --log-target, or drop the row."
        )
