"""Getting a process ready for its first visitor."""

import gc
import logging
import subprocess
import sys

from numba.core import event

from engine import Scenario
from explorer.kernels import exercise


class _FirstStart(event.Listener):
    """When a kernel is not on disk: say so, and have a second process compile from the other end of the list."""

    seen = False

    def on_start(self, _event: event.Event) -> None:
        if not self.seen:
            self.seen = True
            print("Compiling the engine’s kernels. This takes about half a minute, once.", file=sys.stderr, flush=True)
            quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
            subprocess.Popen([sys.executable, "-m", "explorer.kernels"], **quiet)  # type: ignore[call-overload]

    def on_end(self, _event: event.Event) -> None:
        pass


def prepare(scene: Scenario) -> None:
    gc.disable()  # all that is made now stays
    with event.install_listener("numba:compile", _FirstStart()):
        exercise(scene, scene.methods)

    import explorer.page  # noqa: F401
    from explorer import tuning

    # Closing a tab while a frame is on its way is no error.
    logging.getLogger("asyncio").addFilter(lambda record: "WebSocketClosedError" not in record.getMessage())
    logging.getLogger("bokeh.server.views.ws").addFilter(lambda record: "was closed" not in record.getMessage())
    tuning.answer_promptly()
    tuning.send_every_message()
    tuning.remember_defaults()
    tuning.skip_needless_searches()
    gc.freeze()  # or each departure would scan every imported object, while the other visitors wait
    gc.enable()
