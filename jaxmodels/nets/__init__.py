"""Network architectures, their Flax forward pass, and the padding that lets many share one program."""
