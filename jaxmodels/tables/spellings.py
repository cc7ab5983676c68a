"""How people write numbers, gaps, units and summary rows. The patterns suit both `re` and Arrow."""

import re

from jaxmodels.units import is_unit

DASHES = "-–—"
KEY_ENDINGS = (":", "=")  # of a name that its value follows

SHEET_ERROR = r"#(?:N/A|N/V|NV|NULL!|[A-ZÄ/0¡¿]{3,9}[!?]|#+)"  # #DIV/0!, #WERT! and the like, in several languages
MISSING = (
    r"(?i:n\.? ?/?[admrtv]\.?|[-+]?nan|<na>|nat|null|none|nil|missing|unknown|blank|empty|tbd|k\. ?a\.|\\n|\(blank\)"
    r"|not (?:available|applicable|determined|measured|tested|recorded|reported)|no data|[-‐–—−.?*_/]+"
    r"|[-+−]?(?:inf|infinity|∞))|" + SHEET_ERROR
)

TRUTH_VALUE = "(?i:true|false)"
ID_NAME = r"(?i:.+[\W_]id|id|(?:barcode|serial|lot|batch|sample|specimen|probe)(?:[\W_]*(?:no|nr|number|id)\.?)?)"
PLAIN_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
LOSSY_AS_A_NUMBER = r"0\d+|\d{16,}"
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
QUALIFIER = r"(?:[<>≤≥~≈]=?|ca\.?) ?"
UNCERTAINTY = rf" ?(?:±|\+/-) ?{_DIGITS}"
UNDETECTED = r"(?i:< ?(?:LO[DQ]|M?DL)|b\.?d\.?l\.?|bql|not detected)"
INEXACT = rf"{QUALIFIER}[-−]?{_DIGITS}.*|{UNDETECTED}|[-−]?{_DIGITS}{UNCERTAINTY}.*"
NUMBER_LIKE = re.compile(f"{QUANTITY}|{INEXACT}")
# Anything that starts as a number does. It is much faster to match than `NUMBER_LIKE`.
HAS_NUMBER = r"(?s:[-+−–‐<>≤≥~≈=$€£¥(' ]*[.,]?[0-9０-９].*)"

# In a row of units: anything in brackets, a dash, or a word for having none.
_NO_KNOWN_UNIT = re.compile(r"[\[(].*[\])]|[-–—]|(?i:units?|text|none|n/a)")

# The label of a summary row. A `TOTAL` is seldom anything else; other statistics may be the names of samples.
TOTAL = (
    r"(?i:(?:grand |sub-?|overall )?(?:totals?|sum|summe|gesamt|mean|average|avg\.?|mittelwert|moyenne|median"
    r"|std\.? ?(?:dev\.?)?|st\.? ?dev\.?|standard deviation)(?: values?| ?\(.*\)| ?± ?sd)? ?:?)"
)
STATISTIC = rf"{TOTAL}|(?i:(?:min|max|minimum|maximum|s\.?d|sem?|n|count|range|variance|(?:rsd|cv)[ (%)]*)\.? ?[:=]?)"

# The endings of a measurement's further columns: strength_2, strength mean, Tensile SD.
REPLICATE = r"(?i:(?:rep(?:licate|eat)?|r|run|trial|test|sample|specimen|no|#)?[ _.#-]*\d\d?)"
SCATTER = r"(?i:±|\+/-|(?:± ?)?(?:s\.?d\.?|st?d\.?[ _]?(?:dev|err)\w*\.?|stdev|std|sem?|rsd|cv|ci|err(?:or)?|variance))"
SUMMARY = rf"{SCATTER}|(?i:mean|average|avg\.?|ave|median|mittelwert|min|max|n)"


def is_unit_cell(cell: str) -> bool:
    return bool(_NO_KNOWN_UNIT.fullmatch(cell)) or is_unit(cell)


def is_comment(cell: str) -> bool:
    """Whether the first cell of a line makes it a comment; "#", "#3" and "#N/A" do not."""
    return bool(re.match(r"(?:#+|//|%) *[^\d\s]|# +\d", cell)) and not re.fullmatch(SHEET_ERROR, cell)
