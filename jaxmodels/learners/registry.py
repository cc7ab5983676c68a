"""Every family of learners, by the name that `--learners` takes, in the order that a sweep tries them."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jaxmodels.learners.base import Family

FAMILIES = {
    "nets": "jaxmodels.learners.grid:NETS",
    "mlp": "jaxmodels.learners.relu_networks:MLP",
    "periodic": "jaxmodels.learners.periodic:PERIODIC",
    "linear": "jaxmodels.learners.polynomial:LINEAR",
    "quadratic": "jaxmodels.learners.polynomial:QUADRATIC",
    "reduced": "jaxmodels.learners.reduced:REDUCED",
    "gp": "jaxmodels.learners.processes:GP",
    "tree": "jaxmodels.learners.forests:TREE",
    "forest": "jaxmodels.learners.forests:FOREST",
    "xgboost": "jaxmodels.learners.boosting:XGBOOST",
    "deep": "jaxmodels.learners.relu_networks:DEEP",
    "deeper": "jaxmodels.learners.relu_networks:DEEPER",
}


def load_family(name: str) -> "Family":
    family: Family = resolve_name(FAMILIES[name])
    return family
