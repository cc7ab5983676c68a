"""The process: its signals, its streams and its exit. It imports almost nothing, so that Ctrl-C is caught at once."""

import _thread
import io
import os
import signal
import sys
import threading
from contextlib import suppress
from types import FrameType

INTERRUPTED = 130
STOPPED = "Stopped. Repeat the command to go on from here."


def main() -> None:
    interruption = _Interruption()
    try:
        interruption.listen()
        _write_utf8()
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # each core gets jobs of its own
        from jaxmodels.workers.garbage import collect_garbage_seldom

        collect_garbage_seldom()
        from .app import run

        code = run(sys.argv[1:])
    except BaseException:
        if not interruption.happened:  # some imports turn Ctrl-C into another error
            raise
        code = INTERRUPTED
    interruption.stop_listening()
    with suppress(OSError):  # no one is reading
        if code == INTERRUPTED:
            print(STOPPED, file=sys.stderr)
        print(end="", flush=True)
    # A normal exit would wait for any thread inside a compiled program, and then spend half a second unloading JAX.
    os._exit(code)


class _Interruption:
    """Ctrl-C or SIGTERM, as a KeyboardInterrupt that cannot get lost."""

    happened = False

    def listen(self) -> None:
        signal.signal(signal.SIGTERM, self._interrupt)
        if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:  # as it is for a job in the background
            signal.signal(signal.SIGINT, self._interrupt)
        sys.unraisablehook = self._raise_again

    def stop_listening(self) -> None:
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, lambda number, frame: None)

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        self.happened = True
        raise KeyboardInterrupt

    def _raise_again(self, unraisable: "sys.UnraisableHookArgs") -> None:
        """Python drops an exception that arrives inside a finaliser or the garbage collector's callback."""
        if unraisable.exc_type is KeyboardInterrupt:
            threading.Timer(0.01, _thread.interrupt_main, [signal.SIGTERM]).start()
        else:
            sys.__unraisablehook__(unraisable)


def _write_utf8() -> None:
    """On Windows, redirected output would get a code page that lacks most letters. Files are UTF-8 too."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
