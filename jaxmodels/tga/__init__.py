"""Thermogravimetry: from instrument files to kinetics, and to curves under any temperature programme."""
