"""Looking into a launched system's store, for the benchmarks and the tests."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

from benchmarks.launched import Launched
from plainfit.cli.launcher.data_folder import find_data_folder
from plainfit.runtime.settings import StoreSettings
from plainfit.runtime.store.connection import Store

T = TypeVar("T")


def settings(stack: Launched) -> dict[str, Any]:
    """Those that its services share."""
    found = find_data_folder(stack.data_dir).read_settings()
    return {name: Path(value) if name.startswith("tls") else value for name, value in found.items()}


def in_store(stack: Launched, action: Callable[[Store], Awaitable[T]]) -> T:
    async def visit() -> T:
        known = {k: v for k, v in settings(stack).items() if k in StoreSettings.model_fields}
        store = await Store.open(StoreSettings(**known))
        try:
            return await action(store)
        finally:
            await store.close()

    return asyncio.run(visit())
