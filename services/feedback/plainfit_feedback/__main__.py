"""The entry point: python -m plainfit_feedback."""

from plainfit.runtime.backup.servicer import BackupServicer
from plainfit.runtime.service import Loop, Service, run_service
from plainfit.runtime.settings import Address, Secret, ServiceSettings
from plainfit.v1.backup_pb2_grpc import add_BackupServiceServicer_to_server
from plainfit.v1.common_pb2 import Pair
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.feedback_pb2_grpc import add_FeedbackServiceServicer_to_server
from plainfit.v1.search_pb2_grpc import SearchServiceStub
from plainfit_feedback.questions import Questions
from plainfit_feedback.runs import Runs
from plainfit_feedback.servicer import FeedbackServicer


class Settings(ServiceSettings):
    link_token: Secret
    search_address: Address
    estimator_address: Address


async def build(service: Service, settings: Settings) -> list[Loop]:
    search = SearchServiceStub(service.peer("search", settings.search_address))
    estimator = EstimatorServiceStub(service.peer("estimator", settings.estimator_address))
    servicer = FeedbackServicer(
        settings.link_token.get_secret_value(),
        service.grants,
        Runs(service.store.events, search),
        Questions(await service.store.records("questions", Pair), estimator),
    )
    add_BackupServiceServicer_to_server(BackupServicer(service.store), service.server)
    add_FeedbackServiceServicer_to_server(servicer, service.server)
    return []


if __name__ == "__main__":
    run_service("feedback", Settings, build)
