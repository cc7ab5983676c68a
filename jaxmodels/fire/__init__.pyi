from .estimates import composite as composite
from .estimates import predict as predict
from .workflow import fit as fit
