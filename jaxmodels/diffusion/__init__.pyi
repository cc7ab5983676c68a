from .factorial import anova as anova
from .workflow import fit as fit
