from .factorial import anova as anova
from .fitting import fit as fit
