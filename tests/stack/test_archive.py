"""What runs share, and what they must not."""

import time

from benchmarks.stored import in_store
from plainfit.v1.search_pb2 import CheckPlanRequest, GetFrontRequest
from plainfit.v1.study_pb2 import DeleteStudyRequest
from plainfit_search.searches import Searches
from plainfit_search.shared import with_parts
from tests.support.simulated import eventually, plants


def records(stack, person, plan):
    """The archive, the two rivals and the finds."""
    shared = person.search.CheckPlan(CheckPlanRequest(plan=plan)).shared_search_id

    async def read(store):
        searches = await Searches.open(store)
        return [(await searches.record(key)).message for key in with_parts([shared])]

    return in_store(stack, read)


def test_a_study_draws_on_a_complete_archive_that_nobody_changes(stack, person):
    plan = person.plan()
    study_id = person.create_study([plan.task], answer_goal=3)
    eventually(lambda: all(each.final for each in records(stack, person, plan)[:3]))
    before = records(stack, person, plan)[:3]

    own = person.start(plan)
    request = GetFrontRequest(run_id=own, min_taste_version=person.answer(own, 2).taste_version)
    person.finish(own)
    first = eventually(lambda: (got := person.search.GetFront(request)).first_front.entries and got)
    assert first.progress < 1 and not first.HasField("front")
    assert person.front(own).candidates > first.first_front.candidates
    finds = eventually(lambda: records(stack, person, plan)[3].checkpoint)

    [run_id] = person.invite(study_id)[0].take_part()
    taken = in_store(stack, lambda store: steps(store, run_id))
    assert taken == 1
    after = records(stack, person, plan)
    assert (after[:3], after[3].checkpoint) == (before, finds)


async def steps(store, run_id):
    return (await (await Searches.open(store)).record(run_id)).message.step


def test_a_study_deleted_while_its_archive_grows_leaves_none(stack, person):
    plan = person.plan(plants()[:300])
    request = DeleteStudyRequest(study_id=person.create_study([plan.task]))
    eventually(lambda: records(stack, person, plan)[0].step)
    eventually(lambda: person.studies.DeleteStudy(request).deletion.complete)
    time.sleep(1)  # Longer than a turn, which would write it again.
    assert not any(each.step for each in records(stack, person, plan))
