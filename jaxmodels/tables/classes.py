"""Targets that are classes or grades: which are, their labels, and whether there are rows enough to learn them."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from jaxmodels.errors import InputError, listing
from jaxmodels.model.classes import Classes, class_key
from jaxmodels.tables.grid import at_lines
from jaxmodels.tables.spellings import MISSING
from jaxmodels.tables.table import Table

MOST_CLASSES = 20
FEWEST_OF_A_CLASS = 5  # with fewer, a fold may have none to learn from and the others none to test
FEWEST_AT_ALL = 3  # in the second commonest class
DASHES = ("-", "−")
NO_AND_YES = ({"0", "1"}, {"false", "true"}, {"no", "yes"}, {"n", "y"}, {"fail", "pass"}, {"failed", "passed"})
# Among numbers these mark a gap. Among labels they are results: no rating, not detected, no precipitate, negative.
ALSO_RESULTS = re.compile(r"(?i)n\.?[rd]\.?|none|nil|[-−]+")


def find_classes(
    table: Table,
    targets: Sequence[str],
    as_labels: Collection[str],
    as_numbers: Collection[str],
    order: Sequence[str],
    notes: list[str],
) -> dict[str, Classes]:
    """Of the targets that are text, only 0 and 1, named in `as_labels`, or graded by `order`; but for `as_numbers`."""
    found = {}
    for name in targets:
        column = table.frame[name].dropna()
        is_ordered = bool(order) and _are_among(table, name, order)
        is_yes_or_no = column.dtype == float and set(column) == {0, 1} and name not in table.non_numbers
        if name not in as_numbers and (is_ordered or is_yes_or_no or name in as_labels or column.dtype != float):
            found[name] = _classes_of(table, name, order if is_ordered else (), notes)
    if order and not any(_are_among(table, name, order) for name in found):
        raise _order_refusal(table, next(iter(found), targets[0]), order)
    return found


def possible_classes(table: Table) -> dict[str, Classes]:
    """Of every column that could be a class. One that has only ever said no can still say yes."""
    found = {}
    for name, column in table.frame.items():
        values = column.dropna().unique()
        if 0 < len(values) <= MOST_CLASSES and (column.dtype != float or set(values) <= {0, 1}):
            spellings = {class_key(label): label for label in class_labels(table, str(name)).dropna().unique()}
            pair = next((each for each in NO_AND_YES if set(spellings) <= each), None)
            keys = sorted(pair or spellings, key=_naturally)
            found[str(name)] = Classes(tuple(spellings.get(key, key) for key in keys), graded=bool(pair))
    return found


def class_places(table: Table, name: str, classes: Classes) -> np.ndarray:
    """Each row's class, or NaN where there is none."""
    labels = class_labels(table, name)
    places = classes.places(labels.to_numpy(object))
    if (is_new := np.isnan(places) & labels.notna().to_numpy()).any():
        raise InputError(
            f"{table.source}, line {table.lines[is_new][0]}: {name!r} is {labels[is_new].iloc[0]!r}, which no training "
            f"row has. The classes are {listing(map(repr, classes.labels), MOST_CLASSES)}. Move such a row to "
            "the training table, or merge its class with another."
        )
    return places


def check_counts(source: str, name: str, classes: Classes, places: np.ndarray) -> None:
    counts = _counts(classes, places)
    if np.sort(counts)[-2] < FEWEST_AT_ALL:
        tally = listing(f"{count} of {label!r}" for label, count in zip(classes.labels, counts, strict=True))
        raise InputError(
            f"{source}: {name!r} has {tally}. Two classes need at least {FEWEST_AT_ALL} rows each to be told apart."
        )


def rarity_caveats(classes: Classes, places: np.ndarray, groups: np.ndarray, lines: np.ndarray) -> list[str]:
    """On the classes that cannot be both learned and tested."""
    rare, caveats = [], []
    for place, label in enumerate(classes.labels):
        has = places == place
        if has.sum() < FEWEST_OF_A_CLASS:
            rare.append(f"{label!r} ({at_lines(lines[has])})")
        elif len(np.unique(groups[has])) == 1:
            caveats.append(f"All the rows of {label!r} share a fold, so none of them can be predicted when left out.")
    if rare:
        remedy = f"Measure {FEWEST_OF_A_CLASS} or more of a class, or merge it with another."
        caveats.insert(0, f"Too rare to learn, so that their chances mean little: {listing(rare)}. {remedy}")
    return caveats


def restating_labels(columns: Mapping[str, np.ndarray], places: np.ndarray) -> list[str]:
    """The columns of labels that give the class away, as "passed" does a grade, or the reverse."""
    found = []
    for name, labels in columns.items():
        pairs = pd.DataFrame({"label": labels, "place": places}).dropna()
        fewest_kinds, most_kinds = sorted(pairs.nunique())
        is_nested = len(pairs.drop_duplicates()) == most_kinds
        if is_nested and fewest_kinds > 1 and len(pairs) >= FEWEST_OF_A_CLASS * most_kinds:
            found.append(name)
    return found


def _counts(classes: Classes, places: np.ndarray) -> np.ndarray:
    return np.asarray((places[:, None] == np.arange(len(classes.labels))).sum(axis=0))


def class_labels(table: Table, name: str) -> "pd.Series[str]":
    """With gaps for words such as n/a."""
    labels = table.text(name)
    gaps = [
        each for each in labels.dropna().unique() if re.fullmatch(MISSING, each) and not ALSO_RESULTS.fullmatch(each)
    ]
    if not labels.str.contains("+", regex=False).any():
        gaps += DASHES
    return labels.mask(labels.isin(gaps))


def _are_among(table: Table, name: str, order: Sequence[str]) -> bool:
    return set(map(class_key, class_labels(table, name).dropna().unique())) <= set(map(class_key, order))


def _classes_of(table: Table, name: str, order: Sequence[str], notes: list[str]) -> Classes:
    spellings: dict[str, list[str]] = {}
    for label in class_labels(table, name).value_counts().index:
        spellings.setdefault(class_key(label), []).append(label)
    if len(spellings) > MOST_CLASSES:
        raise InputError(
            f"{table.source}: the target {name!r} holds {len(spellings):,} different labels, such as "
            f"{next(iter(spellings.values()))[0]!r}. It must be numbers, or at most {MOST_CLASSES} classes. "
            "Check --target."
        )
    if len(spellings) < 2:
        raise InputError(
            f"{table.source}: the target {name!r} never changes, so there is nothing to model. Check --target."
        )
    if merged := [" = ".join(map(repr, same)) for same in spellings.values() if len(same) > 1]:
        notes.append(f"In {name!r}, these spellings count as one class: {listing(merged)}.")
    if (is_dash := table.text(name).isin(DASHES) & class_labels(table, name).isna()).any():
        notes.append(
            f"In {name!r}, a dash is taken for a gap: {at_lines(table.lines[is_dash.to_numpy()])}. If it is a "
            "result, write a word such as none."
        )
    if unseen := [repr(label) for label in order if class_key(label) not in spellings]:
        notes.append(f"No row of {name!r} is {listing(unseen)}, so that is never predicted.")
    as_ordered = [key for key in dict.fromkeys(map(class_key, order)) if key in spellings]
    keys = as_ordered or sorted(spellings, key=_naturally)
    return Classes(tuple(spellings[key][0] for key in keys), graded=bool(order) or set(keys) in NO_AND_YES)


def _naturally(key: str) -> list[str]:
    """So that 5 comes before 10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", key)]


def _order_refusal(table: Table, name: str, order: Sequence[str]) -> InputError:
    listed = set(map(class_key, order))
    lacking = [repr(label) for label in class_labels(table, name).dropna().unique() if class_key(label) not in listed]
    return InputError(f"--order must list every grade of {name!r}, from the lowest up. It lacks {listing(lacking)}.")
