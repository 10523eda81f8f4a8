"""Finds what damaged files have cost the store, says so, and leaves it fit to go on."""

import asyncio
import itertools
import logging
import re
from contextlib import suppress
from typing import Any

from nats.js.errors import NotFoundError

from plainfit.runtime import metrics
from plainfit.runtime.store import topics
from plainfit.runtime.store.answer_log import AnswerLogs
from plainfit.runtime.store.connection import FORMAT_BUCKET, FORMAT_STREAM, Store
from plainfit.runtime.store.ledger import account, accounted, between, bits
from plainfit.runtime.store.streams import OUTAGE, Extent, Layout, ask, extents
from plainfit.v1.events_pb2 import Lost, Preference
from plainfit.v1.store_pb2 import LedgerRecord

_TICK_SECONDS = 0.5
_MARK_TICKS = 4
# A cluster's new leader may not have applied the newest messages yet.
_SECOND_LOOK_SECONDS = 1
# Where a consumer stands if the server could not read its state.
_NOWHERE = 2**64 - 1

log = logging.getLogger(__name__)


def _advance(record: LedgerRecord, found: list[Extent]) -> None:
    for extent in found:
        marks = record.streams[extent.layout.name]
        marks.last_sequence = max(marks.last_sequence, extent.last_sequence)


def _withdrawn(record: LedgerRecord, stream: str, since: int) -> int:
    """Takes back the count that another service has just entered, so one loss is told once.

    It may have seen only a part, while a third was moving the stream past the gap.
    """
    for place in range(since, len(record.losses)):
        told = re.fullmatch(r"at least ([\d,]+) of the messages in (.+)", record.losses[place])
        if told and told[2] == stream:
            del record.losses[place]
            return int(told[1].replace(",", ""))
    return 0


class Auditor:
    def __init__(self, store: Store) -> None:
        self._store = store
        # How often the connection had been made anew at the last audit.
        self._audited_at = 0
        # The streams that have been seen with messages, which the ledger may vanish with.
        self._filled: set[str] = set()

    async def audit(self) -> None:
        store = self._store
        reconnects, before = self._reconnects, await store.ledger.read()
        found = await self._extents()
        layouts = [extent.layout for extent in found]
        lost = {one: gaps for one in layouts if (gaps := await self._missing(one))}
        if lost:
            await asyncio.sleep(_SECOND_LOOK_SECONDS)
            lost = {one: gaps for one in lost if (gaps := lost[one] & await self._missing(one))}
        for layout, gaps in lost.items():
            # No sequence is used twice, so no consumer stands past the end.
            await store.named(layout.name).skip_to(layout, gaps.bit_length() - 1)
        answers = await self._mend_logs(LedgerRecord() if lost else before)
        messages: list[str] = []

        def enter(record: LedgerRecord) -> None:
            messages.clear()
            _advance(record, found)
            for layout, gaps in lost.items():
                if count := (gaps & ~accounted(record.streams[layout.name])).bit_count():
                    count += _withdrawn(record, layout.name, len(before.losses))
                    messages.append(f"at least {count:,} of the messages in {layout.name}")
                account(record.streams[layout.name], gaps)
            record.losses.extend([*(one for one in answers if one not in record.losses), *messages])

        for sentence in (await store.ledger.change(enter)).losses[len(before.losses) :]:
            log.error("The store's files were damaged. Lost: %s", sentence)
        # Of the services that find a loss, only the one that has entered it.
        if messages:
            await self._replay([layout for layout in layouts if layout.keeps == "all"])
        self._audited_at = reconnects

    async def keep_watch(self) -> None:
        """Returns if the server has less than it had, which makes every cache wrong."""
        store, first, known = self._store, self._audited_at, 0
        for tick in itertools.count():
            with suppress(*OUTAGE):
                is_due = tick % _MARK_TICKS == 0 or self._audited_at != self._reconnects
                if is_due and await self._enter_vanished():
                    return
                if self._audited_at != self._reconnects:
                    await self.audit()
                if tick % _MARK_TICKS == 0 and not store.room.is_full:
                    await self.mark()
                losses = len((await store.ledger.read()).losses)
                metrics.STORE_LOSSES.set(losses)
                if self._reconnects == first:
                    known = losses
                elif losses > known:
                    return
            await store.room.look_again()
            await asyncio.sleep(_TICK_SECONDS)

    async def mark(self) -> None:
        """Notes how far each stream has come. An audit looks for lost answers only beyond that."""
        found = await self._extents()
        # The listing may have waited out an outage, and show a store that nobody has audited.
        if self._audited_at == self._reconnects:
            await self._store.ledger.change(lambda record: _advance(record, found))

    async def _enter_vanished(self) -> bool:
        """Whole streams go when a server that was single joins a cluster, or loses its folder."""

        async def vanished() -> list[str]:
            return sorted(self._filled - {extent.layout.name for extent in await self._extents()})

        if not await vanished():
            return False
        await asyncio.sleep(_SECOND_LOOK_SECONDS)
        if not (sentences := [f"the whole of {name}" for name in await vanished()]):
            return False
        log.error("NATS no longer has some streams. Lost: %s", ", ".join(sentences))
        await self._store.records(FORMAT_BUCKET, LedgerRecord)
        await self._store.ledger.change(
            lambda record: record.losses.extend([s for s in sentences if s not in record.losses])
        )
        return True

    async def _extents(self) -> list[Extent]:
        found = [e for e in await extents(self._store.connection) if e.layout.name != FORMAT_STREAM]
        self._filled |= {extent.layout.name for extent in found if extent.messages}
        return found

    @property
    def _reconnects(self) -> int:
        return int(self._store.connection.stats["reconnects"])

    async def _missing(self, layout: Layout) -> int:
        """Others may be writing, so what proves a message is read first, and what excuses last."""
        store, name = self._store, layout.name
        reached = [(await store.ledger.read()).streams[name].last_sequence]
        consumers = await self._consumers(name)
        reached += [one["delivered"]["stream_seq"] for one in consumers]
        keeps_all = layout.keeps in ("all", "objects", "records")
        info = await ask(store.connection, f"STREAM.INFO.{name}", deleted_details=keeps_all)
        state, gaps = info["state"], 0
        last = state["last_seq"]
        if keeps_all:
            gaps = between(0, state["first_seq"] - 1 if state["messages"] else last)
            # A new stream may list sequence 0 as deleted.
            gaps |= bits(state.get("deleted") or ()) & between(0, last)
        if layout.keeps == "records":
            # Any but the newest may have been replaced.
            gaps &= 1 << last

        def excuse(record: LedgerRecord) -> None:
            marks = record.streams[name]
            # Nothing is known of the gaps from before the ledger.
            if not marks.audited:
                marks.audited = True
                account(marks, gaps if state["messages"] else between(0, last))
            # An upgraded server may forget how far an empty queue had come.
            for one in consumers if layout.keeps == "until done" else ():
                account(marks, between(last, one["ack_floor"]["stream_seq"]))

        marks = (await store.ledger.change(excuse)).streams[name]
        return gaps & ~accounted(marks) | between(last, max(reached))

    async def _mend_logs(self, since: LedgerRecord) -> list[str]:
        """Fills each answer log up to the version that others have seen, so none is used twice."""
        events, sentences = self._store.events, []
        witnesses: list[topics.Topic[Any]] = [topics.TASTE_UPDATED, topics.FINISH_REQUESTED]
        for topic in witnesses:
            async for seen in events.all(topic, since.streams[topic.stream].last_sequence):
                version = seen.version if topic is topics.TASTE_UPDATED else seen.taste_version
                if sentence := await self._mend_log(seen.run_id, version):
                    sentences.append(sentence)
        return sentences

    async def _mend_log(self, run_id: str, version: int) -> str | None:
        events = self._store.events
        if (requested := await events.last(topics.RUN_REQUESTED, run_id)) is None:
            return None
        run, logs = requested.message, AnswerLogs(events)
        last = await events.last(topics.PREFERENCE, run.taste_id)
        newest = last.message if last else Preference()
        # An audit that was cut short may have filled the log, and told nobody.
        if newest.version > version or (newest.version == version and not newest.HasField("lost")):
            return None
        if await events.last(topics.PARTICIPANT_ERASED, run.participant_id):
            return None
        answers = await logs.read(run.taste_id)
        while answers.version < version:
            entry = Preference(taste_id=run.taste_id, run_id=run_id, lost=Lost())
            answers = await logs.append(answers, entry)
        count = sum(entry.HasField("lost") for entry in answers.entries)
        return f"{count:,} of the {version:,} answers, skips and undos of run {run_id}"

    async def _replay(self, logs: list[Layout]) -> None:
        """The services receive every event again, and so make again what they derive from them."""
        for layout in logs:
            for info in await self._consumers(layout.name):
                await self._renew(info)

    async def _renew(self, info: dict[str, Any]) -> None:
        connection, consumer = self._store.connection, f"{info['stream_name']}.{info['name']}"
        with suppress(NotFoundError):
            await ask(connection, f"CONSUMER.DELETE.{consumer}")
        made = {"stream_name": info["stream_name"], "config": info["config"]}
        await ask(connection, f"CONSUMER.CREATE.{consumer}", **made)

    async def _consumers(self, stream: str) -> list[dict[str, Any]]:
        """The durable ones. Any whose own file was damaged starts again instead."""
        listing, sound = await ask(self._store.connection, f"CONSUMER.LIST.{stream}"), []
        for info in listing["consumers"] or ():
            if info["delivered"]["stream_seq"] == _NOWHERE:
                await self._renew(info)
            elif info["config"].get("durable_name"):
                sound.append(info)
        return sound
