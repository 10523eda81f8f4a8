"""A study on a launched system, as its organiser makes it and reads it."""

import csv
import io
import secrets
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.launched import Launched
from plainfit.runtime.rpc.client import open_channel
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1 import search_pb2, study_pb2, table_pb2
from plainfit.v1.common_pb2 import RunPlan, SearchSettings, Task


class Study:
    """One arm and one table, whose last column is the target; by default the built-in table."""

    def __init__(
        self,
        stack: Launched,
        answers: int,
        table: Path | None = None,
        search: SearchSettings | None = None,
        seed: int = 0,
        forms: Sequence[str] = (),
    ) -> None:
        self._channels: dict[str, Any] = {
            name: open_channel(stack.addresses[name])
            for name in ("feedback", "search", "explainer")
        }
        self._owner = owner = self.join(stack.token)
        if table:
            added = owner.add_table(table.name, table.read_bytes()).table
        else:
            added = owner.tables.ListBuiltinTables(table_pb2.ListBuiltinTablesRequest()).tables[0]
        target = added.usual_target or added.columns[-1].name
        task = Task(table_id=added.table_id, target=target, seed=seed)
        checked = owner.search.CheckPlan(search_pb2.CheckPlanRequest(plan=RunPlan(task=task)))
        self.variables = list(checked.variables)
        design = study_pb2.StudyDesign(
            name="Load",
            consent_text="Everyone here is simulated.",
            tables=[study_pb2.StudyTable(task=task, knowledge=SearchSettings(forms=forms))],
            arms=[study_pb2.Arm(name="everyone", search=search)],
            answer_goal=answers,
        )
        request = study_pb2.CreateStudyRequest(design=design, request_id=secrets.token_hex())
        self._id = owner.studies.CreateStudy(request).study.study_id

    def tokens(self, count: int) -> list[str]:
        """Those of so many new personal links."""
        labels = [f"simulated {secrets.token_hex(4)}" for _ in range(count)]
        request = study_pb2.InviteRequest(
            study_id=self._id, labels=labels, request_id=secrets.token_hex()
        )
        return [link.token for link in self._owner.studies.Invite(request).invitations]

    def join(self, token: str) -> Participant:
        """Everyone shares the same channels, as they do behind one page."""
        return Participant(token, **self._channels)

    def stored(self) -> Counter[tuple[str, int, str]]:
        """How often the organiser's export holds each (run, place in the log, choice)."""
        text = self._owner.export(self._id)["answers.csv"].decode("utf-8-sig")
        rows = csv.DictReader(io.StringIO(text, newline=""))
        return Counter((row["run_id"], int(row["version"]), row["choice"]) for row in rows)
