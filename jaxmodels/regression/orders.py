"""The kinds of polynomial. They stand apart so that `--help` need not load NumPy."""

from typing import Literal

Order = Literal["linear", "interactions", "quadratic", "special-cubic"]
