"""Questions to a fitted model: what matters, and where is best."""
