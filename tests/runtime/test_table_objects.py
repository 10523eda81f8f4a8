"""Tables with equal cells are stored once."""

import numpy as np
import pandas as pd

from plainfit.runtime.store.connection import FORMAT_BUCKET, FORMAT_KEY, FORMAT_VERSION, Store
from plainfit.runtime.store.table_objects import TableObjects
from plainfit.runtime.store.tables import Tables
from plainfit.v1.store_pb2 import StoreFormat
from tests.support.nats_servers import opened

FRAME = pd.DataFrame({"x": np.random.default_rng(0).random(100_000)})
PARQUET = FRAME.to_parquet(index=False)


async def test_a_file_under_eight_names_is_stored_once_and_goes_with_the_last(nats):
    async with opened(nats) as store:
        tables, objects = await Tables.open(store), await TableObjects.open(store)
        *others, last = [await tables.add(f"copy {number}", FRAME) for number in range(8)]
        assert len(nats.stored_bytes()) < 1.1 * len(PARQUET)

        for table in others:
            await objects.delete(table.table_id)
            assert await objects.get(table.table_id) is None
        loaded = await tables.get(last.table_id)
        assert loaded.description.name == "copy 7" and loaded.frame.equals(FRAME)
        assert PARQUET[1000:1100] in nats.stored_bytes()
        await objects.delete(last.table_id)
        assert PARQUET[1000:1100] not in nats.stored_bytes()


async def test_adding_a_file_again_brings_back_its_lost_cells(nats):
    async with opened(nats) as store:
        tables, cells = await Tables.open(store), store.named("OBJ_cells")
        table = await tables.add("file", FRAME)
        await cells.remove((await cells.last("$O.cells.>")).sequence)
        await tables.add("file", FRAME)
        assert (await tables.get(table.table_id)).frame.equals(FRAME)


async def test_opening_an_older_store_keeps_older_programs_out_of_it(nats):
    async with opened(nats, Store.connect) as store:
        formats = await store.records(FORMAT_BUCKET, StoreFormat)
        await formats.get_or_create(FORMAT_KEY, StoreFormat(version=1))
        assert await store.check_format() == 1
    async with opened(nats) as store:
        assert await store.check_format() == FORMAT_VERSION > 1
