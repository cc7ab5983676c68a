"""The types of arrays (one in a stored record, and one that may be NumPy's or JAX's), and their columns' ends."""

import base64
import math
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, Union

import numpy as np

if TYPE_CHECKING:  # a fitted model runs without JAX, and training without pydantic
    import jax
    from pydantic import GetCoreSchemaHandler
    from pydantic_core import CoreSchema

NumpyOrJax = Union[np.ndarray, "jax.Array"]
SameArray = TypeVar("SameArray", np.ndarray, "jax.Array")  # for a function that returns the kind it was given


def round_up(number: int, multiple: int) -> int:
    """The length that an axis is padded to."""
    return math.ceil(number / multiple) * multiple


def _from_json(stored: Any) -> np.ndarray:
    try:
        values: np.ndarray = np.frombuffer(base64.b64decode(stored["data"]), stored["dtype"])
        return values.reshape(stored["shape"])
    except (KeyError, TypeError) as error:
        raise ValueError("not an array") from error


class _ReadFromJson:
    def __get_pydantic_core_schema__(self, source: type, handler: "GetCoreSchemaHandler") -> "CoreSchema":
        from pydantic import PlainValidator

        return PlainValidator(_from_json).__get_pydantic_core_schema__(source, handler)


Array = Annotated[np.ndarray, _ReadFromJson()]


def column_ends(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's least and greatest value, or 0 if it has only gaps."""
    return np.nan_to_num(np.fmin.reduce(x)), np.nan_to_num(np.fmax.reduce(x))
