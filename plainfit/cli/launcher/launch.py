"""From a data folder to a running Plainfit, until a signal stops it."""

import signal
import time
from contextlib import closing, suppress
from pathlib import Path

from plainfit.cli.launcher.children import STORE
from plainfit.cli.launcher.choices import PAGE, SERVICES, Choices
from plainfit.cli.launcher.data_folder import DataFolder, open_data_folder
from plainfit.cli.launcher.layout import lay_out
from plainfit.cli.launcher.routes import Routes
from plainfit.cli.launcher.store_watch import StoreWatch
from plainfit.cli.launcher.supervisor import Supervisor
from plainfit.errors import PlainfitError

_TICK_SECONDS = 0.1
_GIVE_UP_SECONDS = 900


class _StopSignal:
    """Only noted, and acted on between ticks, so that stopping is never itself interrupted."""

    def __init__(self) -> None:
        self.came = False
        signal.signal(signal.SIGINT, self._note)
        signal.signal(signal.SIGTERM, self._note)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup ignores it
            signal.signal(signal.SIGHUP, self._note)

    def _note(self, *_: object) -> None:
        self.came = True


def launch(data_dir: Path | None, choices: Choices) -> None:
    with open_data_folder(data_dir) as folder:
        layout = lay_out(folder, choices)
        routes = Routes(folder, layout, choices.outside)
        stop, watch, store = _StopSignal(), StoreWatch(folder, _say), layout.children[STORE]
        _say(f"Starting Plainfit. Your data is in {choices.nats_url or folder.path}")
        with closing(Supervisor(folder.path)) as supervisor:
            supervisor.start(store)
            _wait_until_ready(supervisor, stop, folder)
            watch.start()
            for kind in (*(s for s in SERVICES if s not in choices.outside), PAGE):
                supervisor.start(layout.children[kind])
            _wait_until_ready(supervisor, stop, folder)
            for service, address in choices.outside.items():
                _say(f"Using the {service} at {address}. See {folder.path}/service.env")
            if not stop.came:
                link = layout.link
                _say(f"\nOpen this link in your browser:\n\n    {link}\n\nCtrl-C stops Plainfit.")
            while not stop.came:
                if watch.wants_restart.is_set():
                    supervisor.stop(store)
                    supervisor.start(store)
                    watch.wants_restart.clear()
                supervisor.rotate_logs()
                for child in supervisor.revive():
                    _say(f"Restarted the {child.name} process, which had stopped; see {child.log}")
                for service in routes.follow_wishes(supervisor):
                    _say(
                        f"Swapped the {service} for the one at {folder.route(service).read_text()}"
                    )
                time.sleep(_TICK_SECONDS)
    _say("Stopped. Your answers are kept.")


def _wait_until_ready(supervisor: Supervisor, stop: _StopSignal, folder: DataFolder) -> None:
    started = time.monotonic()
    while not stop.came and (unready := supervisor.unready()):
        if time.monotonic() - started > _GIVE_UP_SECONDS:
            raise PlainfitError(
                f"Plainfit's {unready[0]} process did not start; look in {folder.path / 'logs'}."
            )
        time.sleep(_TICK_SECONDS)


def _say(text: str) -> None:
    # A terminal that has gone away is no reason to stop.
    with suppress(OSError):
        print(text, flush=True)
