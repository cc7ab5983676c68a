"""The main workflow: `sweep` and `fit`, from a table to a model of its targets."""
