"""Many networks as one labelled pytree: drawn, trained, scored and saved together."""
