"""Sweeps: the spec, the race, the blend, the honest score and the run that holds them."""
