"""Units as laboratories write them: how to tell one, find it in a heading, and convert it with Pint."""

import re
import unicodedata
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from jaxmodels.names import loose
from jaxmodels.physics import SECONDS, ZERO_C

if TYPE_CHECKING:
    import pint

# Each usual symbol, and a pattern for its other spellings. The degree sign arrives as almost any character.
_SPELLINGS = {
    "°C": r"(?:[^\x00-\x7f]{1,3} ?|[o?]|deg(?:rees?|\.)?[ _]?)(?:c|celsius)|cel|celsius|centigrade|(?-i:C)",
    "°F": r"(?:° ?|deg(?:rees?|\.)?[ _]?)(?:f|fahrenheit)|fahrenheit|(?-i:F)",
    "K": r"(?:° ?|deg(?:rees?|\.)?[ _]?)k|kelvins?",
    "s": "secs?|seconds?|sek",
    "min": "mins?|minutes?|minuten",
    "h": "h|hrs?|hours?",
    "d": "days?",
    "g": "grams?|gm",
    "μg": "ug|mcg",
    "μm": "um|microns?",
    "mL": "ml|cc",
    "%": "pct|percent|per cent",
    "kW": "kw",
    "rpm": "rpm",
    "ppm": "ppm",
}
_WORD = re.compile(r"(?i)deg(?:rees?|\.)?[ _](?:[cfk]|celsius|fahrenheit)\b|° [CFK]|[^\s\d/*·.()^-]+")
_PREFIXED = r"[pnμumcdhkMG]?(?:m|g|s|l|L|Pa|N|J|W|V|A|K|Hz|mol|M|S|Ω|bar|eV|Wh|cal|P|T|F|t)"
_PERCENTAGE = r"(?:(?P<before>wt|vol|mol|at|mass)[-. _]*)?%(?: ?\(?(?P<after>w/w|v/v|wt|vol|mol)\)?)?"
_SAME_BASIS = {"mass": "wt", "w/w": "wt", "v/v": "vol"}
_BASE = (
    rf"(?:{_PREFIXED}|°[CF]?|Å|‰|(?:wt|vol|mol|at|mass)?[-. _]*%(?: ?\(?(?:w/w|v/v|wt|vol|mol)\)?)?|a\.u\."
    r"|(?i:deg|degrees?|h|min|d|weeks?|years?|rpm|pp[mb]|phr|psi|ksi|atm|torr|db|in|inch|ft|lbs?|rad|ph|equiv|eq))"
    r"\^?-?[1-4]?"
)
_UNIT = re.compile(rf"(?:1?/ ?)?{_BASE}(?:[ /·*.(]+{_BASE}\)?)*")
_UNKNOWN_TO_PINT = re.compile(r"(?i)\b(?:phr|ph|db|a\.u|eq|equiv)\b")  # it would read the first two as picohours
_LONGEST_UNIT = 30  # characters
_LONGEST_HEADING = 200  # its patterns are slow on a long line

REPEAT = re.compile(r" \(\d+\)$")  # which the table reader puts after a repeated name
_FULL_WIDTH_BRACKETS = str.maketrans("（）［］", "()[]")
_BRACKETED = re.compile(r"(.+?)[\s/]*(?:\(((?:[^()]|\([^()]*\))*)\)|\[([^\[\]]*)\])")
_BEFORE_A_SUFFIX = re.compile(r"\sin\s|\s*[/,_]\s*|\s+|(?=[%°])")
# A bare suffix of a letter or two may be anything: vitamin_C, add_d, T_g, strength_min. It needs a name that fits.
_TEMPERATURE = r"temp|oven|furnace|bath|melt|^t[gmdcs\d]{0,2}$"
_TIME = r"time|zeit|hold|duration|dwell|(?<![a-z])age|cure|soak|elapsed|^t$"
_FITTING_NAMES = {
    **dict.fromkeys(("°C", "°F", "K"), _TEMPERATURE),
    **dict.fromkeys(("s", "min", "h", "d"), _TIME),
    "g": r"mass|weight|^m$|^wt",
    "m": r"length|height|width|depth|distance|diameter",
}
_PLAIN_SUFFIX = re.compile(
    r".*%.*|(?!./.$).+/.+|g/[Lg]|[kMG]Pa|Pa|[kmμ]g|[cmμn]m|mL|[kM]J|kW|kN|k?Hz|mM|bar|psi|rpm|pp[mb]|phr"
)


class Heading(NamedTuple):
    name: str
    unit: str


def symbol(unit: str) -> str:
    """The usual spelling: °C for Cel, min for Minutes, kW/m2 for [kW/m²]."""
    text = (
        re.sub(r"^in (?=\S)|^[\[(](.*)[\])]$", r"\1", re.sub(r"(?<=[a-z]{2})\.$", "", unit.strip()))
        .replace("º", "°")
        .replace("˚", "°")
    )
    text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("m\ufffd", "m2")
    return _WORD.sub(lambda word: _usual(word[0]), text)


def _usual(word: str) -> str:
    return next((usual for usual, others in _SPELLINGS.items() if re.fullmatch(others, word, re.IGNORECASE)), word)


def is_unit(text: str) -> bool:
    return len(text) <= _LONGEST_UNIT and text.count("(") == text.count(")") and bool(_UNIT.fullmatch(symbol(text)))


def split_heading(heading: str) -> Heading:
    """Time (min), Time [min], Time/min and time_min all give "min". It is for a column known to have a unit."""
    if len(heading) > _LONGEST_HEADING:
        return Heading(heading, "")
    if found := _BRACKETED.fullmatch(heading.translate(_FULL_WIDTH_BRACKETS)):
        return Heading(found[1], found[2] or found[3] or "")
    for gap in _BEFORE_A_SUFFIX.finditer(heading, 1):
        name, suffix = heading[: gap.start()], heading[gap.end() :]
        suffix = suffix.replace("_", "/") if re.fullmatch(r"[A-Za-zµμ]+_[A-Za-z]+[23]?", suffix) else suffix  # kW_m2
        if is_unit(suffix) or suffix in ("c", "k", "f"):
            return Heading(name, suffix.upper() if suffix in ("c", "k", "f") else suffix)
    return Heading(heading, "")


@cache
def sure_heading(heading: str) -> Heading:
    """The same for any column, so only where the ending can hardly be anything but a unit."""
    name, unit = split_heading(heading)
    if not is_unit(unit):
        return Heading(heading, "")
    usual = symbol(unit)
    fits = usual in _FITTING_NAMES and bool(re.search(_FITTING_NAMES[usual], name, re.IGNORECASE))
    if heading.endswith((")", "]", "）", "］")):
        is_sure = fits or unit not in ("A", "C", "F")  # the letters of a design's factors
    else:
        is_spelled_out = usual in _SPELLINGS and (len(unit) > len("min") or not unit.isascii())
        is_sure = fits or is_spelled_out or bool(_PLAIN_SUFFIX.fullmatch(usual))
    return Heading(name, usual) if is_sure else Heading(heading, "")


def unit_of(heading: str, stated: str) -> str:
    """What a column's cells or a row of units state, or else its heading."""
    return stated or sure_heading(REPEAT.sub("", heading)).unit


def are_same(unit: str, other: str) -> bool:
    """Case matters only where both spellings are units, as mPa and MPa are."""
    unit, other = symbol(unit), symbol(other)
    return unit == other or (loose(unit) == loose(other) and not (is_unit(unit) and is_unit(other)))


def convert(values: np.ndarray, unit: str, to: str, is_difference: bool = False) -> np.ndarray | None:
    """None if either unit is unknown, or they measure different things. A difference of 1 K is one of 1 °C."""
    if are_same(unit, to):
        return values
    if is_difference:
        shifted, zero = convert(values, unit, to), convert(np.zeros(1), unit, to)
        return None if shifted is None or zero is None else shifted - zero
    unit, to = symbol(unit), symbol(to)
    # Loading Pint would double the time that reading an instrument's file takes, and most need only these.
    if unit in SECONDS and to in SECONDS:
        return np.asarray(values * SECONDS[unit] / SECONDS[to])
    if (unit, to) == ("K", "°C"):
        return np.asarray(values - ZERO_C)
    bases = {basis for each in (unit, to) if (basis := _basis(each))}
    if len(bases) > 1 or not all(is_unit(each) and not _UNKNOWN_TO_PINT.search(each) for each in (unit, to)):
        return None
    import pint

    try:
        return np.asarray(_registry().Quantity(values, _for_pint(unit)).m_as(_for_pint(to)))
    except (pint.PintError, SyntaxError):
        return None


def _basis(unit: str) -> str | None:
    """What a percentage is of, if it says."""
    found = re.fullmatch(_PERCENTAGE, unit)
    basis = found and (found["before"] or found["after"])
    return _SAME_BASIS.get(basis, basis) if basis else None


def _for_pint(unit: str) -> str:
    unit = re.sub(_PERCENTAGE, "percent", unit)
    unit = re.sub(r"(?<=[^\W\d])\^?(-?\d)", r"**\1", unit)
    unit = re.sub(r"(?<=\w)[·. ](?=[^\W\d]|°)", "*", unit)
    above, slash, below = unit.partition("/")
    return f"{above or 1}/({below})" if slash and "/" not in below else unit  # J/g K is J/(g K)


@cache
def _registry() -> "pint.UnitRegistry[float]":
    import pint

    return pint.UnitRegistry()
