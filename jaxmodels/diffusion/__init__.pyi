from .factorial import anova as anova
from .run import DiffusionRun as DiffusionRun
from .thin_layer import drying as drying
from .workflow import fit as fit
