"""Trainers, the one loop that runs them, and populations. Pure JAX: no tables and no files."""
