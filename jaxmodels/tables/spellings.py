"""How people write numbers, gaps, units and summary rows. The patterns suit both `re` and Arrow."""

import re

DASHES = "-–—"
KEY_ENDINGS = (":", "=")  # of a name that its value follows

SHEET_ERROR = r"#(?:N/A|N/V|NV|NULL!|[A-ZÄ/0¡¿]{3,9}[!?]|#+)"  # #DIV/0!, #WERT! and the like, in several languages
MISSING = (
    r"(?i:n\.? ?/?[admrtv]\.?|[-+]?nan|<na>|nat|null|none|nil|missing|unknown|blank|empty|tbd|k\. ?a\.|\\n|\(blank\)"
    r"|not (?:available|applicable|determined|measured|tested|recorded|reported)|no data|[-‐–—−.?*_/]+"
    r"|[-+−]?(?:inf|infinity|∞))|" + SHEET_ERROR
)

TRUTH_VALUE = "(?i:true|false)"
GROUP_SPACES = " '’\xa0\u2009\u202f"  # between thousands: 1 234, 1'234
_DIGITS = rf"(?:\d{{1,3}}(?:[{GROUP_SPACES}]\d{{3}})+(?:[.,]\d+)?|\d[\d.,]*|[.,]\d+)"
_EXPONENT = r"(?:[eEdD][-+−]?\d+| ?[x×*·] ?10(?:\^[-+−]?\d+|[-−]\d+|⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+))"
_SPACE = "[ \xa0\u2009\u202f]?"
_LETTER = "A-Za-zµμΩΩÅ°º℃%‰€£$¥"
_UNIT = rf"[{_LETTER}][{_LETTER}/·^²³⁻¹.]{{0,11}}(?:\^?-?[123])?(?: [{_LETTER}]{{1,4}}(?:-[123])?)?"
# A number with its signs and its unit: -1.5e3, ($3), 40 °C. `numerals` reads the named parts.
QUANTITY = (
    rf"'?(?P<open>\()?(?P<sign>[-+−–‐]?)(?P<currency>[$€£¥]?){_SPACE}(?P<inner_sign>[-−]?)(?P<digits>{_DIGITS})"
    rf"(?P<exponent>{_EXPONENT}?)(?P<minus>-?){_SPACE}(?P<unit>{_UNIT})?(?P<close>\))?"
)
# <0.1, ca. 5, <LOD, 27 ± 2
INEXACT = rf"(?:[<>≤≥~≈]=?|ca\.?) ?(?:[-−]?{_DIGITS}.*|LO[DQ])|[-−]?{_DIGITS} ?(?:±|\+/-).*"
NUMBER_LIKE = re.compile(f"{QUANTITY}|{INEXACT}")
# Anything that starts as a number does. It is much faster to match than `NUMBER_LIKE`.
HAS_NUMBER = r"(?s:[-+−–‐<>≤≥~≈=$€£¥(' ]*[.,]?[0-9０-９].*)"

_PREFIXED = r"[pnµμumcdhkMG]?(?:m|g|s|l|L|Pa|N|J|W|V|A|K|Hz|mol|M|S|Ω|bar|eV|Wh|cal|P|T|F|t)"
_BASE_UNIT = (
    rf"(?:{_PREFIXED}|[°º] ?[CF]?|℃|C|Å|‰|(?:wt|vol|mol|at|mass)?[-. ]*%|a\.u\.|(?i:deg ?[CFK]?|degrees?|celsius|kelvin"
    r"|h|hrs?|hours?|min|minutes?|sec|seconds?|d|days?|years?|rpm|pp[mb]|phr|psi|ksi|atm|torr|db|in|ft|lbs?|rad|cc|ph"
    r"|percent|units?|text|none|n/a))\^?[-⁻]?[1-4¹²³]?"
)
# A cell in a row of units: anything in brackets, a dash, or known units joined as in J/(g K).
UNIT = re.compile(rf"[\[(].*[\])]|[-–—]|(?:in |1?/ ?)?{_BASE_UNIT}(?:[ /·*.(]+{_BASE_UNIT}\)?)*")

# The label of a summary row. A `TOTAL` is seldom anything else; other statistics may be the names of samples.
TOTAL = (
    r"(?i:(?:grand |sub-?|overall )?(?:totals?|sum|summe|gesamt|mean|average|avg\.?|mittelwert|moyenne|median"
    r"|std\.? ?(?:dev\.?)?|st\.? ?dev\.?|standard deviation)(?: values?| ?\(.*\)| ?± ?sd)? ?:?)"
)
STATISTIC = rf"{TOTAL}|(?i:(?:min|max|minimum|maximum|s\.?d|sem?|n|count|range|variance|(?:rsd|cv)[ (%)]*)\.? ?[:=]?)"


def is_comment(cell: str) -> bool:
    """Whether the first cell of a line makes it a comment; "#", "#3" and "#N/A" do not."""
    return bool(re.match(r"(?:#+|//|%) *[^\d\s]|# +\d", cell)) and not re.fullmatch(SHEET_ERROR, cell)
