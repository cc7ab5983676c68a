"""From what a caller gives to a model's inputs. Text is dealt with here; arithmetic is left to be traced."""

from dataclasses import dataclass, field
from itertools import product

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.errors import InputError
from jaxmodels.features.deriving import derive
from jaxmodels.features.formulas import ARITHMETIC, formula_name, formula_values
from jaxmodels.features.molecules import FLUX, THICKNESS
from jaxmodels.model.derived import Derived, feature_name, is_feature_of
from jaxmodels.model.fitted import Model
from jaxmodels.model.inputs import Category
from jaxmodels.runs.as_jax.given import NO_SUCH_LEVEL, Given
from jaxmodels.tables.reading import from_frame


@dataclass
class Columns:
    """Arrays that broadcast together."""

    numbers: dict[str, NumpyOrJax] = field(default_factory=dict)
    levels: dict[str, NumpyOrJax] = field(default_factory=dict)
    pending: list[Derived] = field(default_factory=list)  # for `worked_out` to make from the numbers

    @property
    def shape(self) -> tuple[int, ...]:
        shapes = {name: values.shape for name, values in (self.numbers | self.levels).items()}
        return common_shape(shapes)

    def unusable(self) -> jax.Array:
        """Where there is no prediction."""
        faults = [levels == NO_SUCH_LEVEL for levels in self.levels.values()]
        if any(each.kind == "combustion" for each in self.pending):
            faults += [~(self.numbers[FLUX] > 0), self.numbers[THICKNESS] <= 0]
        return jnp.any(jnp.array([jnp.broadcast_to(fault, self.shape) for fault in faults]), axis=0)


def common_shape(shapes: dict[str, tuple[int, ...]]) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(*set(shapes.values()))
    except ValueError:
        examples = {shape: name for name, shape in shapes.items() if shape}
        found = ", ".join(f"{name!r} is {shape}" for shape, name in examples.items())
        raise InputError(f"The inputs' shapes do not broadcast together: {found}.") from None


def source_names(model: Model) -> tuple[str, ...]:
    """The inputs that are not derived, and the columns that the others are derived from."""
    used = [each for each in model.derived if _made_by(each, model)]
    made = {name for each in used for name in _made_by(each, model)}
    names = [column.name for column in model.inputs if column.name not in made]
    for each in used:
        names += [*each.columns, FLUX, THICKNESS] if each.kind == "combustion" else each.columns
    return tuple(dict.fromkeys(names))


def columns_for(model: Model, given: Given) -> Columns:
    """As in `predict`, a derived input that is given is taken as it is."""
    needed = [each for each in model.derived if not all(map(given.has, _made_by(each, model)))]
    made = {name for each in needed for name in _made_by(each, model)}
    categories = {column.name: column for column in model.inputs if isinstance(column, Category)}
    columns = Columns()
    for name in (column.name for column in model.inputs if column.name not in made):
        if name in categories:
            columns.levels[name] = given.levels(categories[name])
        else:
            columns.numbers[name] = given.numbers(name)

    if molecular := [each for each in needed if each.is_molecular]:
        features = _molecular_features(molecular, given)
        columns.numbers |= {name: values for name, values in features.items() if name in made}
    for each in needed:
        if each.kind in ARITHMETIC:
            columns.numbers |= {name: given.numbers(name) for name in each.columns}
            columns.pending.append(each)
        elif each.kind == "combustion":
            columns.numbers |= {FLUX: given.numbers(FLUX), THICKNESS: given.numbers_if_any(THICKNESS)}
            columns.pending.append(each)
        elif not each.is_molecular:
            columns.levels[formula_name(each)] = _paired_levels(each, categories, given)
    return columns


def worked_out(derived: Derived, numbers: dict[str, jax.Array]) -> dict[str, jax.Array]:
    """The inputs that a pending entry makes from one row."""
    if derived.kind == "combustion":
        from jaxmodels.chem.cone_terms import specimen_terms  # loads RDKit

        (smiles,) = derived.columns
        terms = specimen_terms(numbers[feature_name(smiles, "char_fraction")], numbers[FLUX], numbers[THICKNESS])
        return {feature_name(smiles, name): term for name, term in terms.items()}
    operands = jnp.stack([numbers[name] for name in derived.columns])
    gaps = jnp.isnan(operands)
    value = ARITHMETIC[derived.kind](*jnp.where(gaps, 0, operands))  # one gap would make the other's slope NaN
    return {formula_name(derived): jnp.where(gaps.any(), jnp.nan, value)}


def _made_by(derived: Derived, model: Model) -> list[str]:
    names = [column.name for column in model.inputs]
    if derived.is_molecular:
        return [name for name in names if is_feature_of(name, derived.columns[0])]
    return [name for name in names if name == formula_name(derived)]


def _molecular_features(derived: list[Derived], given: Given) -> dict[str, np.ndarray]:
    smiles = {name: given.labels(name) for each in derived for name in each.columns}
    shape = common_shape({name: labels.shape for name, labels in smiles.items()})
    frame = pd.DataFrame({name: np.broadcast_to(labels, shape).ravel() for name, labels in smiles.items()})
    any_specimen = {FLUX: 1.0}  # the terms that depend on it are made again by `worked_out`
    table, unusable, remarks = derive(from_frame(frame.assign(**any_specimen)), derived)
    if unusable.any():
        row = int(unusable.argmax())
        raise InputError(f"There is no prediction for {frame.iloc[row].to_dict()}. {remarks[row]}.")
    features = table.frame.drop(columns=[*smiles, *any_specimen])
    return {str(name): values.to_numpy(float).reshape(shape) for name, values in features.items()}


def _paired_levels(pair: Derived, categories: dict[str, Category], given: Given) -> jax.Array:
    """Looked up in a table of every combination. One that no training row had is a gap."""
    (first, first_at), (second, second_at) = (_choices(name, categories, given) for name in pair.columns)
    combinations = pd.DataFrame(product(first, second), columns=list(pair.columns))
    labels = np.asarray(formula_values(from_frame(combinations), pair), object)
    levels = categories[formula_name(pair)].positions(labels).reshape(len(first), len(second))
    common_shape(dict(zip(pair.columns, (first_at.shape, second_at.shape), strict=True)))
    return jnp.asarray(levels)[first_at, second_at]


def _choices(name: str, categories: dict[str, Category], given: Given) -> tuple[list[str | None], NumpyOrJax]:
    """A column's labels, and each row's place among them. A gap's place is -1, so None is last."""
    if name in categories:
        return [*categories[name].levels, None], given.levels(categories[name])
    labels = given.labels(name)
    places, distinct = pd.factorize(labels.ravel())
    return [*distinct, None], places.reshape(labels.shape)
