"""A fitted model as a JAX function. It is imported only by `Run.as_jax`, so opening a run does not load JAX."""
