"""A user's own Flax module, Linen or NNX, behind one pure interface."""

import dataclasses
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from types import ModuleType
from typing import Any, NamedTuple, TypeAlias

import flax.linen as nn
import jax
import jax.numpy as jnp
from flax import errors
from jaxtyping import Float, PRNGKeyArray

from jaxmodels.errors import InputError

PyTree: TypeAlias = Any  # arrays nested as a user's module, curve or optimiser pleases
Module: TypeAlias = nn.Module | Callable[..., Any]  # or an NNX module, or what builds one from `rngs`
Rows: TypeAlias = Float[jax.Array, "rows inputs"]

# The usual names of the switch between training and predicting, each with its value in training.
SWITCHES = {"train": True, "training": True, "is_training": True, "deterministic": False, "use_running_average": False}


class Variables(NamedTuple):
    trainable: PyTree
    statistics: PyTree  # what the module updates for itself, such as a batch norm's running means


class Adapter(ABC):
    """A frozen dataclass, so that equal modules share a program."""

    inputs: int

    @abstractmethod
    def init(self, key: PRNGKeyArray) -> Variables: ...

    @abstractmethod
    def predict(self, variables: Variables, x: Rows) -> jax.Array: ...

    @abstractmethod
    def predict_in_training(self, variables: Variables, x: Rows, key: PRNGKeyArray) -> tuple[jax.Array, PyTree]:
        """With dropout on. Also gives the new statistics."""

    @abstractmethod
    def as_flax(self, variables: Variables) -> tuple[Any, PyTree]:
        """The two things that Flax needs to run it."""

    @property
    @abstractmethod
    def example(self) -> object:
        """An instance, to describe."""

    @property
    @abstractmethod
    def draws_numbers(self) -> bool:
        """Whether it needs a key in training."""

    @cached_property
    def shapes(self) -> Variables:
        shapes: Variables = jax.eval_shape(lambda: self.init(jax.random.key(0)))
        return shapes

    @cached_property
    def numbers_per_row(self) -> int:
        """About how many it works out on the way to one row's prediction."""

        def worked_out(rows: int) -> int:
            steps = jax.make_jaxpr(self.predict)(self.shapes, self._some_rows(rows)).eqns
            return sum(getattr(result.aval, "size", 0) for step in steps for result in step.outvars)

        return worked_out(3) - worked_out(2)

    @property
    def weights(self) -> int:
        return sum(leaf.size for leaf in jax.tree.leaves(self.shapes.trainable))

    @property
    def has_statistics(self) -> bool:
        return bool(jax.tree.leaves(self.shapes.statistics))

    @property
    def is_stochastic(self) -> bool:
        """Whether a row's prediction in training depends on luck or on the other rows."""
        return self.has_statistics or self.draws_numbers

    @property
    def name(self) -> str:
        return type(self.example).__name__

    @property
    def levels(self) -> dict[str, object]:
        """Its settings that are plain values or functions."""
        own = {name: value for name, value in vars(self.example).items() if name[0] != "_" and name not in SWITCHES}
        named = {name: getattr(value, "__name__", value) for name, value in own.items()}
        return {name: value for name, value in named.items() if _is_plain(value)}

    def __str__(self) -> str:
        return f"{self.name}({', '.join(f'{name}={value}' for name, value in self.levels.items())})"

    def check(self, outputs: int) -> None:
        rows = 2
        try:
            predicted = jax.eval_shape(self.predict, self.shapes, self._some_rows(rows))
        except (errors.InvalidRngError, errors.ModifyScopeVariableError, ValueError) as error:
            if isinstance(error, ValueError) and not any(f'"{switch}"' in str(error) for switch in SWITCHES):
                raise
            raise InputError(
                f"{self.name} has dropout or batch statistics that cannot be switched off for predicting. "
                "Give its __call__ an argument `train`, and pass that on to those layers."
            ) from None
        shape = getattr(predicted, "shape", type(predicted).__name__)
        if shape not in ((rows, outputs), (rows * outputs,)):
            raise InputError(f"{self.name} must give (rows, {outputs}), but for {rows} rows it gives {shape}.")

    def _some_rows(self, rows: int) -> jax.ShapeDtypeStruct:
        return jax.ShapeDtypeStruct((rows, self.inputs), jnp.result_type(float))


@dataclass(frozen=True)
class _Linen(Adapter):
    module: nn.Module
    inputs: int

    def init(self, key: PRNGKeyArray) -> Variables:
        # In training, since some layers exist only then. Statistics are not updated by `init`.
        module, switches = self._switched(training=True)
        others = dict(module.init(key, jnp.zeros((1, self.inputs)), **switches))
        return Variables({"params": others.pop("params", {})}, others)

    def predict(self, variables: Variables, x: Rows) -> jax.Array:
        module, switches = self._switched(training=False)
        return module.apply(variables.trainable | variables.statistics, x, **switches)  # type: ignore[return-value]

    def predict_in_training(self, variables: Variables, x: Rows, key: PRNGKeyArray | None) -> tuple[jax.Array, PyTree]:
        module, switches = self._switched(training=True)
        rngs = {} if key is None else {"params": key}  # every stream, such as "dropout", falls back on this one
        everything = variables.trainable | variables.statistics
        predicted, statistics = module.apply(everything, x, rngs=rngs, mutable=list(variables.statistics), **switches)
        return predicted, dict(statistics)

    def as_flax(self, variables: Variables) -> tuple[nn.Module, PyTree]:
        return self._switched(training=False)[0], variables.trainable | variables.statistics

    @property
    def example(self) -> nn.Module:
        return self.module

    @cached_property
    def draws_numbers(self) -> bool:
        try:
            jax.eval_shape(self.predict_in_training, self.shapes, self._some_rows(2), None)
        except errors.InvalidRngError:
            return True
        return False

    def _switched(self, training: bool) -> tuple[nn.Module, dict[str, Any]]:
        """The module, and the keywords for its call. A switch may be either a field or an argument."""
        arguments = _switches(inspect.signature(self.module.__call__).parameters, training)
        fields = _switches(vars(self.module), training)
        fields |= dict.fromkeys(fields.keys() & arguments.keys())  # Flax refuses one that is given both ways
        return self.module.clone(**fields), arguments


@dataclass(frozen=True)
class _Nnx(Adapter):
    source: Callable[..., Any]
    inputs: int

    def init(self, key: PRNGKeyArray) -> Variables:
        return self._split(self._build(key))

    def predict(self, variables: Variables, x: Rows) -> jax.Array:
        module = self._merged(variables, jax.random.key(0), training=False)
        return self._call(module, x, training=False)

    def predict_in_training(self, variables: Variables, x: Rows, key: PRNGKeyArray) -> tuple[jax.Array, PyTree]:
        module = self._merged(variables, key, training=True)
        return self._call(module, x, training=True), self._split(module).statistics

    def as_flax(self, variables: Variables) -> tuple[Any, PyTree]:
        graph, state = _nnx().split(self._merged(variables, jax.random.key(0), training=False))
        return graph, state

    @cached_property
    def example(self) -> object:
        return _nnx().eval_shape(lambda: self._build(jax.random.key(0)))

    @property
    def draws_numbers(self) -> bool:
        return bool(jax.tree.leaves(_nnx().state(self.example, _nnx().RngState)))

    def _build(self, key: PRNGKeyArray) -> object:
        nnx = _nnx()
        if isinstance(self.source, nnx.Module):
            return nnx.clone(self.source)
        builder = self.source.func if isinstance(self.source, partial) else self.source
        builder = builder.__init__ if isinstance(builder, type) else builder  # type: ignore[misc]
        takes_rngs = "rngs" in inspect.signature(builder).parameters
        built = self.source(rngs=nnx.Rngs(key)) if takes_rngs else None
        if not isinstance(built, nnx.Module):
            raise InputError("A function that stands for a model must take `rngs` and build an NNX module from them.")
        return built

    def _split(self, module: object) -> Variables:
        nnx = _nnx()
        _, trainable, _, statistics = nnx.split(module, nnx.Param, nnx.RngState, ...)
        return Variables(trainable, statistics)

    def _merged(self, variables: Variables, key: PRNGKeyArray, training: bool) -> Any:
        nnx = _nnx()
        graph, keys, counts, _ = nnx.split(self.example, nnx.RngKey, nnx.RngCount, ...)
        shapes, structure = jax.tree.flatten(keys)
        fresh = [jax.random.split(jax.random.fold_in(key, number), each.shape) for number, each in enumerate(shapes)]
        keys = jax.tree.unflatten(structure, fresh)
        module = nnx.merge(graph, *variables, keys, jax.tree.map(jnp.zeros_like, counts), copy=True)
        module.train() if training else module.eval()
        return module

    def _call(self, module: Any, x: Rows, training: bool) -> jax.Array:
        predicted: jax.Array = module(x, **_switches(inspect.signature(module.__call__).parameters, training))
        return predicted


def adapt(module: object, inputs: int) -> Adapter:
    if isinstance(module, nn.Module):
        return _Linen(module, inputs)
    if isinstance(module, type) and issubclass(module, nn.Module):
        raise InputError(f"Give a Linen module itself, as {module.__name__}(...), not its class.")
    if not callable(module):
        raise InputError(f"A model is an architecture or a Flax module, not {module!r}.")
    return _Nnx(module, inputs)


def hashable(module: Module) -> Module:
    """A Linen module is often given its widths as a list, which Flax cannot hash."""
    if not isinstance(module, nn.Module):
        return module
    settings = {field.name: getattr(module, field.name) for field in dataclasses.fields(module)}
    lists: dict[str, Any] = {name: tuple(value) for name, value in settings.items() if isinstance(value, list)}
    return module.clone(**lists) if lists else module


def has_own_weights(module: Module) -> bool:
    """Whether it is an NNX module that has been built already."""
    return not isinstance(module, nn.Module) and isinstance(module, _nnx().Module)


def _switches(names: Mapping[str, object], training: bool) -> dict[str, Any]:
    return {name: in_training == training for name, in_training in SWITCHES.items() if name in names}


def _is_plain(value: object) -> bool:
    return all(map(_is_plain, value)) if isinstance(value, tuple) else isinstance(value, bool | int | float | str)


def _nnx() -> ModuleType:
    try:
        from flax import nnx
    except (ImportError, AttributeError) as error:  # NNX leans on JAX's internals, and some pairs of releases clash
        raise InputError(
            f"NNX does not load with this Flax and JAX ({error}). Upgrade Flax, or write the model with flax.linen."
        ) from None
    return nnx
