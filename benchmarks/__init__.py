"""The product beside its peers, measured in one run. `python -m benchmarks --help` lists the parts."""
