"""The entry point: python -m plainfit_ui."""

import gc
import os
import sys
from importlib import import_module
from pathlib import Path

from streamlit.web import cli

from plainfit.errors import PlainfitError
from plainfit.runtime.logs import start_logging
from plainfit.runtime.rpc.client import MAX_FILE_MIB
from plainfit.runtime.settings import load_settings
from plainfit_ui.settings import PageSettings

# Streamlit puts its script's folder first on sys.path, so the script has a folder to itself.
_SCRIPT = Path(__file__).parent / "script" / "plainfit_page.py"
_OPTIONS = {
    "server.headless": "true",
    "server.fileWatcherType": "none",
    "server.maxUploadSize": MAX_FILE_MIB,
    "browser.gatherUsageStats": "false",
    "logger.hideWelcomeMessage": "true",
    "client.showErrorDetails": "none",
    "client.showErrorLinks": "false",
    "client.toolbarMode": "minimal",
    "runner.magicEnabled": "false",
    # A full garbage collection after every click would take longer than the click's work.
    "runner.postScriptGC": "false",
    # With both themes given, the page follows the visitor's system.
    "theme.light.primaryColor": "#1f6f68",
    "theme.light.textColor": "#1d2a2e",
    "theme.light.secondaryBackgroundColor": "#f2f5f4",
    "theme.dark.primaryColor": "#278076",
    "theme.dark.textColor": "#e6eeed",
    "theme.dark.backgroundColor": "#111819",
    "theme.dark.secondaryBackgroundColor": "#1e292a",
}


def main() -> None:
    try:
        settings = load_settings(PageSettings)
    except PlainfitError as error:
        print(error, file=sys.stderr)
        sys.exit(os.EX_CONFIG)
    start_logging("ui", settings.log_level)
    # Now, rather than while the first visitor waits.
    import_module("plainfit_ui.app")
    gc.freeze()
    options = _OPTIONS | {"server.address": settings.host, "server.port": settings.port}
    if url := settings.public_url:
        options["server.corsAllowedOrigins"] = f"{url.scheme}://{url.host}"
    cli.main(["run", str(_SCRIPT), *(f"--{name}={value}" for name, value in options.items())])


if __name__ == "__main__":
    main()
