from .analysis import effects as effects
from .planning import design as design
from .suggesting import suggest as suggest
