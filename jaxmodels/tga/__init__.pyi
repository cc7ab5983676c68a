from .analysis import analyse as analyse
from .kinetics import activation_energies as activation_energies
from .readers import read_curve as read_curve
from .readers import read_curves as read_curves
from .runs import TgaRun as TgaRun
from .series import load_series as load_series
from .settings import Reading as Reading
from .workflow import fit as fit
