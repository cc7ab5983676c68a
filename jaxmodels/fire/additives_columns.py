"""What the columns of a table of formulations mean, going by the words in their names."""

import re
from dataclasses import dataclass

from jaxmodels.fire.additives_spec import AdditivesSpec
from jaxmodels.tables.dataset import resolve_columns
from jaxmodels.tables.table import Table

# Each pattern matches whole words, among the `words` of a name.
PLAIN = "neat|before|pure|plain|baseline|control|virgin"
CHANGE = "delta|δ|change|reduction|increase|decrease|improvement"
MEASURED = {
    "fri": "fri|retardancy index",
    "tti": "tti|tig|tign|ignition",
    "thr": "thr|total heat",
    "phrr": "phrr|pkhrr|peak hrr|peak heat",
    "loi": "loi|oxygen index",
    "other": "hrr|ahrr|heat release|sea|smoke|tsp|tsr|spr|ul|tg|glass transition|tensile|flexural|impact|modulus|"
    "strength|elongation|residue|char|yield|ehc|mlr|marhe|figra|fpi|fgi|burning|dripping",
}
RECORDS = "doi|reference|ref|citation|source|id|file|flags|notes?|comments?|usable"
ROLES = {
    "resin": "matrix|^polymer(?: type| name)?$|resin|epoxy",
    "flux": "flux|irradiance",
    "tga_before": f"tgap|tga.* (?:{PLAIN})|(?:{PLAIN}) .*tga",
    "tga_after": "tga.* after|after .*tga",
    "tga_change": f"dtga|δtga|(?:{CHANGE}) tga|tga (?:{CHANGE})",
    "filler_type": "^type$|(?:nano)?filler type",
    "nanoparticle": "^(?:incorporated )?nano(?:particle|filler)s?(?: name)?$",
    "flammability": "flammability",
    "ifr": "ifr",
}
LOADING = "pct|wt|loading|amount|phr|content|fraction"
NOT_AN_ADDITIVE = f"{PLAIN}|hardener|curing|resin|matrix|polymer"
NOT_THE_MEASUREMENT = f"{PLAIN}|{CHANGE}|time to peak|time of peak|without spikes"
MOST_RATINGS = 7  # a column of more different numbers is a burning time or the like
ANY_MEASURED = "|".join(MEASURED.values())


def words(name: str) -> str:
    """A name's runs of letters, in lower case: `THR_neat (%)` is `thr neat pct`."""
    return " ".join(re.findall(r"[^\W\d_]+", name.replace("%", " pct ").casefold()))


def _says(name: str, pattern: str) -> bool:
    return bool(re.search(rf"\b(?:{pattern})\b", words(name)))


@dataclass(frozen=True)
class Columns:
    table: Table
    spec: AdditivesSpec

    def saying(self, pattern: str, unless: str | None = None) -> list[str]:
        """The columns whose names say one thing and not another."""
        found = [name for name in self.table.frame.columns if _says(name, pattern)]
        return found if unless is None else [name for name in found if not _says(name, unless)]

    def is_numeric(self, name: str) -> bool:
        return self.table.frame[name].dtype == float

    def role(self, role: str) -> str | None:
        """The column that the user named for one of `ROLES`, or else the first that fits."""
        if named := getattr(self.spec, role):
            return self.table.column(named)
        if role == "resin":  # its name, and not its amount
            found = [name for name in self.saying(ROLES[role], unless=LOADING) if not self.is_numeric(name)]
        else:
            found = self.saying(ROLES[role], unless=ANY_MEASURED)
        return found[0] if found else None

    def measuring(self, kind: str) -> list[str]:
        """The columns of one of `MEASURED`, with the additive in."""
        if named := getattr(self.spec, kind, None):
            return [self.table.column(named)]
        return self.saying(MEASURED[kind], unless=NOT_THE_MEASUREMENT)

    def of_plain_resin(self, kind: str) -> list[str]:
        return [name for name in self.saying(MEASURED[kind], unless=CHANGE) if _says(name, PLAIN)]

    def ratings(self) -> list[str]:
        """The columns of UL-94 ratings, with the additive in."""
        found = self.saying("ul", unless=NOT_THE_MEASUREMENT)
        return [name for name in found if not self.is_numeric(name) or self.table.frame[name].nunique() <= MOST_RATINGS]

    def outcomes(self) -> list[str]:
        """What is known only once a formulation has been made and tested."""
        found = {*self.saying(ANY_MEASURED, unless=PLAIN), *self.saying(CHANGE)}
        found |= {name for kind in MEASURED for name in self.measuring(kind)}
        found -= {self.role("tga_change"), *resolve_columns(self.table, self.spec.loadings)}
        return [name for name in self.table.frame.columns if name in found]

    def loadings(self) -> list[str]:
        """The columns of additives' amounts."""
        if named := resolve_columns(self.table, self.spec.loadings):
            return named
        outcomes = self.outcomes()
        found = self.saying(LOADING, unless=NOT_AN_ADDITIVE)
        return [name for name in found if self.is_numeric(name) and name not in outcomes]
