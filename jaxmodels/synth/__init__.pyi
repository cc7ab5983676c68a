from .fidelity import measure_fidelity as measure_fidelity
from .rows import synthesise as synthesise
