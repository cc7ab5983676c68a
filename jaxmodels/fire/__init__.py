"""Flammability: from structures and cone-calorimeter tests to estimates for polymers not yet tested."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
