"""From typed mathematics to a syntax tree. Python's parser reads it, and nothing ever runs it."""

import ast
import re
from collections.abc import Mapping
from typing import NamedTuple

MOST_CHARACTERS = 1_000
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_SIGNS = {
    **{sign: sign for sign in "+-*/(),<>="},
    **{"≤": "<=", "≥": ">=", "−": "-", "–": "-", "×": "*", "·": "*", "÷": "/"},
    **{"^": "**", "²": "**2.0", "³": "**3.0", "[": "(", "]": ")"},
}
_WORD = r"[^\W\d²³][^\W²³]*"
_UNCLEAR_PRODUCT = re.compile(r"(/|\*\*)[-+]* \S+ $")  # what ends so, as /8.314 does, may not run on into a T


class Word(NamedTuple):
    text: str
    is_known: bool


class Syntax(NamedTuple):
    tree: ast.expr  # whose every constant is a float
    words: Mapping[str, Word]  # by the name that stands for each in the tree, in order of appearance


def parse(text: str, spellings: Mapping[str, str]) -> Syntax:
    """`spellings` lead to the known names, which may hold spaces, brackets and signs. Raises SyntaxError.

    Case matters only in a single letter, since t and T are different things.
    """
    if len(text) > MOST_CHARACTERS:
        raise SyntaxError(f"it has over {MOST_CHARACTERS:,} characters")
    names: dict[Word, str] = {}
    parts: list[str] = []
    after_number = False
    for found in _tokens(spellings).finditer(text):
        if spelling := found["quoted"] or found["known"] or found["word"]:
            name = _meant(spelling, spellings)
            word = Word(name or spelling, is_known=bool(name))
            parts.append(f"{_times(parts) if after_number else ''} {names.setdefault(word, f'x{len(names)}')} ")
        elif found["number"]:
            parts.append(f" {_finite(found['number'])} ")
        elif found["sign"] in _SIGNS:
            is_product = after_number and found["sign"] in "(["
            parts.append((_times(parts) if is_product else "") + _SIGNS[found["sign"]])
        else:
            raise SyntaxError(f"{found['sign']!r} is no sign of arithmetic")
        after_number = bool(found["number"])
    try:
        tree = ast.parse(re.sub(r"(?<![<>=])=(?!=)", "==", "".join(parts)).strip(), mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):
        raise SyntaxError("a sign or a bracket is missing, or one too many") from None
    return Syntax(tree, {name: word for word, name in names.items()})


def _times(before: list[str]) -> str:
    """The sign that was left out after a number."""
    if _UNCLEAR_PRODUCT.search("".join(before)):
        raise SyntaxError("a/2x and a^2x can be read in two ways, so put in brackets, as in a/(2*x) or (a/2)*x")
    return "*"


def _tokens(spellings: Mapping[str, str]) -> re.Pattern[str]:
    """A name that could be taken for a number or a sign must be written between backticks."""
    unmistakable = (each for each in spellings if re.search(_WORD, each) and not re.fullmatch(_NUMBER, each))
    longest_first = sorted(unmistakable, key=len, reverse=True)
    known = "|".join(re.escape(each) if len(each) == 1 else f"(?i:{re.escape(each)})" for each in longest_first)
    names = rf"`(?P<quoted>[^`]+)`|(?P<known>{known or '(?!)'})(?![^\W²³])"
    return re.compile(rf"{names}|(?P<number>{_NUMBER})|(?P<word>{_WORD})|(?P<sign>\S)")


def _meant(spelling: str, spellings: Mapping[str, str]) -> str | None:
    alike = (name for each, name in spellings.items() if len(each) > 1 and each.lower() == spelling.lower())
    return spellings.get(spelling) or next(alike, None)


def _finite(digits: str) -> float:
    if (number := float(digits)) == float("inf"):
        raise SyntaxError(f"{digits} is too large")
    return number
