"""Checking a study's design, so that its faults reach the organiser and not the participants."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from plainfit.errors import PlainfitError
from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.formulas import forms_of, needs_classes
from plainfit.runtime.rpc.pages import all_pages
from plainfit.v1.common_pb2 import RunPlan, Task
from plainfit.v1.feedback_store_pb2 import StudyCreated
from plainfit.v1.search_pb2_grpc import SearchServiceStub
from plainfit.v1.study_pb2 import StudyDesign, StudyTable
from plainfit.v1.table_pb2 import DescribeTableRequest, ReviewTableRequest
from plainfit.v1.table_pb2_grpc import TableServiceStub
from plainfit_feedback.runs.plans import ANSWER_GOAL, check_plan, complete

_MAX_TABLES = 10
_MAX_ARMS = 8
_MAX_ANSWERS = 500
_MAX_NAME = 200
_MAX_MEANING = 500
_MAX_TEXT = 20_000
_NEEDS_CLASSES = "Cards need a target of classes, not a number; ask for formulas, or set classes."


def check_length(what: str, text: str, limit: int) -> None:
    if len(text) > limit:
        raise PlainfitError(f"Shorten {what} from {len(text):,} characters to {limit:,}.")


async def check_design(
    given: StudyDesign, search: SearchServiceStub, tables: TableServiceStub
) -> StudyCreated:
    created = StudyCreated(design=given)
    created.time.GetCurrentTime()
    design = created.design
    design.answer_goal = design.answer_goal or ANSWER_GOAL
    if not design.arms:
        design.arms.add(name="default")
    _check_limits(design)
    for table in design.tables:
        await _describe(table, tables, {each.title for each in design.tables})
        with _naming(repr(table.title)):
            if table.task.multiclass:
                raise PlainfitError("A study compares single formulas, so name one positive class.")
            if needs_classes(table.knowledge) and not await _has_classes(table.task, tables):
                raise PlainfitError(_NEEDS_CLASSES)
    for arm in design.arms:
        with _naming(f"Arm {arm.name!r}"):
            await asyncio.to_thread(complete, arm.search, arm.taste)
            cards = [
                arm.search.points and await _has_classes(t.task, tables) for t in design.tables
            ]
            if arm.search.points and not any(cards):
                raise PlainfitError(_NEEDS_CLASSES)
        for table, points in zip(design.tables, cards, strict=True):
            plan = RunPlan(task=table.task, settings=arm.search, taste=arm.taste)
            plan.settings.points = points
            if arm.search.preset != "paper":
                if forms_of(table.knowledge):  # A table's forms take the place of the arm's.
                    plan.settings.points = False
                    del plan.settings.forms[:]
                plan.settings.MergeFrom(table.knowledge)
                plan.settings.labels.update({line.name: line.meaning for line in table.legend})
            with _naming(f"Arm {arm.name!r} on {table.title!r}"):
                run = await check_plan(search, plan, design.answer_goal)
            run.arm, run.survey = arm.name, not design.skip_survey
            created.runs.append(run)
    return created


def _check_limits(design: StudyDesign) -> None:
    if not design.name.strip():
        raise PlainfitError("Give the study a name.")
    check_length("the study's name", design.name, _MAX_NAME)
    check_length("the consent text", design.consent_text, _MAX_TEXT)
    if not 1 <= len(design.tables) <= _MAX_TABLES:
        raise PlainfitError(f"Give the study from 1 to {_MAX_TABLES} tables.")
    if len(design.arms) > _MAX_ARMS:
        raise PlainfitError(f"Give the study at most {_MAX_ARMS} arms.")
    if design.answer_goal > _MAX_ANSWERS:
        raise PlainfitError(f"Ask for at most {_MAX_ANSWERS} answers on each table.")
    for arm in design.arms:
        if not arm.name.strip():
            raise PlainfitError("Give each arm a name.")
        check_length("an arm's name", arm.name, _MAX_NAME)
    _check_unique("Two arms are", [arm.name for arm in design.arms])
    _check_unique("Two tables are", [table.title.strip() for table in design.tables if table.title])
    for table in design.tables:
        check_length("a table's title", table.title, _MAX_NAME)
        check_length("a table's description", table.description, _MAX_TEXT)
        _check_unique("Two lines of a legend are", [line.name for line in table.legend])
        for line in table.legend:
            check_length(f"the meaning of {line.name!r}", line.meaning, _MAX_MEANING)


def _check_unique(what: str, names: Sequence[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise PlainfitError(f"{what} named {name!r}; rename or remove one.")
        seen.add(name)


async def _describe(table: StudyTable, tables: TableServiceStub, titles: set[str]) -> None:
    request = DescribeTableRequest(table_id=table.task.table_id)
    found = await asyncio.to_thread(tables.DescribeTable, request, timeout=LONG_DEADLINE_SECONDS)
    name = found.table.name
    numbered = (name, *(f"{name} ({number})" for number in range(2, _MAX_TABLES + 1)))
    table.title = table.title or next(title for title in numbered if title not in titles)
    columns = {column.name for column in found.table.columns}
    for line in table.legend:
        if line.name not in columns:
            raise PlainfitError(
                f"{table.title!r} has no column {line.name!r}; take it out of the legend."
            )


async def _has_classes(task: Task, tables: TableServiceStub) -> bool:
    if task.classes or task.positive:
        return True
    request = ReviewTableRequest(table_id=task.table_id, target=task.target)
    found = await asyncio.to_thread(
        all_pages, tables.ReviewTable, request, timeout=LONG_DEADLINE_SECONDS
    )
    # Only the target has its classes listed.
    return any(len(c.classes) == 2 or (c.classes and c.kind != "number") for c in found.columns)


@contextmanager
def _naming(where: str) -> Iterator[None]:
    try:
        yield
    except PlainfitError as error:
        raise type(error)(f"{where}: {error}") from None
