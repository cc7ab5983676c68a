"""How often this process looks for garbage."""

import gc


def collect_garbage_seldom() -> None:
    """Tracing and importing make many objects and little garbage. The usual rate costs a short command 0.5 s."""
    gc.set_threshold(200_000)
