"""The mathematics of training one set of parameters. It knows nothing of threads, tiles or caches."""
