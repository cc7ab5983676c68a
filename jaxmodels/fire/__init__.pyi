from .fitting import fit as fit
from .runs import composite as composite
from .runs import predict as predict
