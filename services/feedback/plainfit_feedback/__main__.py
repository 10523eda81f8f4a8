"""The entry point: python -m plainfit_feedback."""

import asyncio

from pydantic import PositiveInt

from plainfit.runtime.access import Access
from plainfit.runtime.access.rates import Rates, RateSettings
from plainfit.runtime.erasure import erasure_loops
from plainfit.runtime.service import Loop, Service, run_service
from plainfit.runtime.settings import Address, Secret, ServiceSettings
from plainfit.runtime.store.backup.servicer import BackupServicer
from plainfit.runtime.store.runs import RequestedRuns
from plainfit.v1.backup_pb2_grpc import add_BackupServiceServicer_to_server
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.events_pb2 import Deleted
from plainfit.v1.feedback_pb2_grpc import add_FeedbackServiceServicer_to_server
from plainfit.v1.journey_pb2_grpc import add_JourneyServiceServicer_to_server
from plainfit.v1.search_pb2_grpc import SearchServiceStub
from plainfit.v1.study_pb2_grpc import add_StudyServiceServicer_to_server
from plainfit.v1.table_pb2_grpc import TableServiceStub
from plainfit_feedback import streams
from plainfit_feedback.door import Door
from plainfit_feedback.erasing import Erasures
from plainfit_feedback.journeys.journeys import Journeys
from plainfit_feedback.journeys.servicer import JourneyServicer
from plainfit_feedback.journeys.surveys import Surveys
from plainfit_feedback.results.dashboard import Dashboards
from plainfit_feedback.results.export import Exports
from plainfit_feedback.runs.questions import Questions
from plainfit_feedback.runs.runs import Runs
from plainfit_feedback.runs.servicer import FeedbackServicer
from plainfit_feedback.studies.links import Links
from plainfit_feedback.studies.servicer import StudyServicer
from plainfit_feedback.studies.studies import Studies


class Settings(ServiceSettings, RateSettings):
    link_token: Secret
    search_address: Address
    estimator_address: Address
    max_runs: PositiveInt = 1000


async def build(service: Service, settings: Settings) -> list[Loop]:
    await asyncio.gather(*map(service.store.stream, streams.ALL))
    events, server = service.store.events, service.server
    to_search = service.peer("search", settings.search_address)
    search, tables = SearchServiceStub(to_search), TableServiceStub(to_search)
    estimator = EstimatorServiceStub(service.peer("estimator", settings.estimator_address))

    requested = RequestedRuns(events)
    runs = Runs(events, requested, settings.max_runs)
    questions = Questions(events, estimator)
    studies = Studies(events)
    links = Links(events, studies, settings.grant_secret.get_secret_value())
    surveys = Surveys(events, search)
    journeys = Journeys(runs, surveys)
    dashboards = Dashboards(links, journeys)
    exports = Exports(links, journeys, search)
    erasures = Erasures(events, studies, runs, tables)
    door = Door(
        settings.link_token.get_secret_value(),
        service.grants,
        Rates(settings.calls_per_second),
        Access(events, requested),
        links,
        studies,
        runs,
    )
    add_FeedbackServiceServicer_to_server(
        FeedbackServicer(door, runs, questions, journeys, erasures, search, estimator),
        server,
    )
    add_JourneyServiceServicer_to_server(
        JourneyServicer(door, links, journeys, surveys, erasures), server
    )
    add_StudyServiceServicer_to_server(
        StudyServicer(studies, links, dashboards, exports, erasures, search, tables), server
    )
    add_BackupServiceServicer_to_server(BackupServicer(service.store), server)

    def forget(doomed: Deleted) -> None:
        studies.forget(doomed.study_id)
        for participant_id in doomed.link_ids:
            dashboards.forget(participant_id)
        for run_id in doomed.run_ids:
            runs.forget(run_id)
            questions.forget(run_id)

    return [
        *erasure_loops(service.store, "feedback", forget=forget, erase=erasures.carry_out),
        erasures.keep_ending_trials(),
    ]


if __name__ == "__main__":
    run_service("feedback", Settings, build)
