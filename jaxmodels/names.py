"""How names and labels that people type are compared."""

import unicodedata


def loose(name: str) -> str:
    """A name without its differences of case, spacing and Unicode form, or the apostrophe that marks it as text."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split()).removeprefix("'")
