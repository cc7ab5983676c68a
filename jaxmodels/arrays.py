"""The type of a NumPy array in a stored record."""

import base64
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator


def _read(spelled: Any) -> np.ndarray:
    try:
        return np.frombuffer(base64.b64decode(spelled["data"]), spelled["dtype"]).reshape(spelled["shape"])
    except (KeyError, TypeError) as error:
        raise ValueError("not an array") from error


Array = Annotated[np.ndarray, PlainValidator(_read)]
