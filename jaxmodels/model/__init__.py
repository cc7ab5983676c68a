"""A fitted model as plain data, and its one NumPy evaluator."""
