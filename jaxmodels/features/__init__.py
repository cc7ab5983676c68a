"""Inputs worked out from other columns: formulas, and what a SMILES says of its molecule."""
