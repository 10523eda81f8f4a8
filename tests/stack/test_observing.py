"""Logs, metrics and reflection of the running services."""

import json
from http.client import HTTPConnection

import pytest
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from prometheus_client.parser import text_string_to_metric_families

from plainfit.cli.launcher.choices import SERVICES
from plainfit.runtime.errors import NotFoundError
from plainfit.runtime.rpc.client import open_channel
from tests.support.faults import secret
from tests.support.simulated import cheap_arm, eventually


def metrics(stack, service):
    groups = json.loads((stack.data_dir / "metrics.json").read_text())
    [[target]] = [group["targets"] for group in groups if group["labels"]["service"] == service]
    connection = HTTPConnection(target, timeout=30)
    connection.request("GET", "/metrics")
    families = text_string_to_metric_families(connection.getresponse().read().decode())
    return {(s.name, *sorted(s.labels.values())): s.value for f in families for s in f.samples}


def test_calls_and_events_are_counted_and_logged_with_their_ids_and_no_secret(stack, person):
    answers = ("plainfit_calls_total", "GiveAnswer", "OK")
    before = metrics(stack, "feedback").get(answers, 0)
    study_id = person.create_study(arms=[cheap_arm()])
    [participant] = person.invite(study_id, 1)
    run_id = participant.consent().start_table()
    participant.answer(run_id, 2)
    with pytest.raises(NotFoundError):
        participant.run(participant.token)

    counted = metrics(stack, "feedback")
    assert counted[answers] == before + 2
    assert counted["plainfit_calls_total", "GetRun", "NOT_FOUND"] >= 1
    assert counted["plainfit_call_seconds_sum", "GiveAnswer"] > 0
    eventually(
        lambda: metrics(stack, "search").get(("plainfit_deliveries_total", "SEARCH_JOB", "done"))
    )
    assert all(metrics(stack, service)["plainfit_store_connected",] == 1 for service in SERVICES)

    logs = {file.stem: file.read_text() for file in (stack.data_dir / "logs").iterdir()}
    lines = [json.loads(line) for line in logs["feedback"].splitlines() if run_id in line]
    given = [line for line in lines if line["message"].startswith("GiveAnswer: OK")]
    assert [(line["study_id"], line["run_id"]) for line in given] == [(study_id, run_id)] * 2
    private = [secret(stack, name) for name in ("link_token", "grant_secret", "nats_token")]
    for text in (*private, participant.token, participant.grant()):
        assert not any(text in log for log in logs.values())


@pytest.mark.parametrize(
    ("service", "served"),
    [
        ("feedback", ["Backup", "Feedback", "Journey", "Study"]),
        ("search", ["Search", "Table"]),
        ("estimator", ["Estimator"]),
        ("explainer", ["Explainer"]),
    ],
)
def test_reflection_describes_every_service_of_a_process(stack, service, served):
    with open_channel(stack.addresses[service]) as channel:
        database = ProtoReflectionDescriptorDatabase(channel)
        ours = sorted(name for name in database.get_services() if name.startswith("plainfit"))
        assert ours == [f"plainfit.v1.{name}Service" for name in served]
        assert all(database.FindFileContainingSymbol(name).service[0].method for name in ours)
