"""Thermogravimetry: from instrument files to kinetics, and to curves under any temperature programme."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
