"""A replacement estimator: a perceptron on the names, numbers and signs in a formula's text.

Of Plainfit it imports only the generated contracts. docs/deployment.md shows how to swap it in.
"""

import asyncio
import hashlib
import itertools
import json
import os
import re
from collections import Counter
from contextlib import suppress
from typing import Any, NoReturn, TypeVar

import grpc
import nats
from google.protobuf.message import DecodeError
from grpc_health.v1 import health, health_pb2_grpc
from itsdangerous import BadData, URLSafeTimedSerializer
from nats.js.errors import NotFoundError

from plainfit.v1 import estimator_pb2 as pb
from plainfit.v1 import estimator_pb2_grpc as rpc
from plainfit.v1.common_pb2 import CHOICE_FIRST, CHOICE_SECOND, Formula, Pair
from plainfit.v1.events_pb2 import Answer, Population, Preference, RunRequested

Context = grpc.aio.ServicerContext[Any, Any]
Log = tuple[RunRequested, list[Answer], int]
M = TypeVar("M", RunRequested, Preference, Population)


def tokens(formula: Formula) -> Counter[str]:
    words = re.findall(r"\d[\d.e]*|\w+|\*\*|[^\s(),]", json.loads(formula.json)["formula"])
    return Counter("number" if word[0].isdigit() else word for word in words)


def score(liking: Counter[str], formula: Formula) -> float:
    """Every token costs 1, less what the answers have shown of the person's liking for it."""
    return sum(count * (liking[token] / 4 - 1) for token, count in tokens(formula).items())


def learn(answers: list[Answer]) -> Counter[str]:
    liking: Counter[str] = Counter()
    for answer in answers * 5:
        if answer.choice in (CHOICE_FIRST, CHOICE_SECOND):
            sides = answer.pair.first, answer.pair.second
            better, worse = sides if answer.choice == CHOICE_FIRST else sides[::-1]
            if score(liking, better) < score(liking, worse) + 1:
                liking.update(tokens(better))
                liking.subtract(tokens(worse))
    return liking


async def refuse(context: Context, code: str, text: str) -> NoReturn:
    await context.abort(grpc.StatusCode[code], text, (("plainfit-sentence-bin", text.encode()),))


class Estimator(rpc.EstimatorServiceServicer):
    def __init__(self, store: nats.js.JetStreamContext, secret: str) -> None:
        self.store = store
        signing = {"digest_method": hashlib.sha256}
        self.grants = URLSafeTimedSerializer(secret, "plainfit.v1.grant", signer_kwargs=signing)

    async def Score(self, request: pb.ScoreRequest, context: Context) -> pb.ScoreResponse:
        _, answers, version = await self.replay(request, context)
        liking = learn(answers)
        scores = [score(liking, formula) for formula in request.formulas]
        return pb.ScoreResponse(readabilities=scores, taste_version=version)

    async def Propose(self, request: pb.ProposeRequest, context: Context) -> pb.ProposeResponse:
        """Asks about the pair that it finds hardest to tell apart."""
        run, answers, _ = await self.replay(request, context)
        found = await self.read("population", run.run_id, Population, context)
        found = found or await self.read("population", run.shared_search_id, Population, context)
        if not found:
            return pb.ProposeResponse()
        liking, asked = learn(answers), [{a.pair.first.json, a.pair.second.json} for a in answers]
        scores = {formula.json: score(liking, formula) for formula in found[-1].formulas}
        new = [pair for pair in itertools.combinations(scores, 2) if set(pair) not in asked]
        if not new:
            return pb.ProposeResponse(exhausted=True)
        first, second = min(new, key=lambda pair: abs(scores[pair[0]] - scores[pair[1]]))
        return pb.ProposeResponse(pair=Pair(first=Formula(json=first), second=Formula(json=second)))

    async def replay(self, request: pb.ScoreRequest | pb.ProposeRequest, context: Context) -> Log:
        """Checks the caller. Gives the run, the answers that stand, and the log's length."""
        grant = str(dict(context.invocation_metadata() or ()).get("authorization", ""))
        try:
            if self.grants.loads(grant.removeprefix("Bearer "), max_age=120)["holder"] != "service":
                await refuse(context, "PERMISSION_DENIED", "Only services may call this.")
        except BadData:
            await refuse(context, "UNAUTHENTICATED", "This call has no valid grant.")
        if not (runs := await self.read("run_requested", request.run_id, RunRequested, context)):
            await refuse(context, "NOT_FOUND", "There is no such run.")
        standing, version = {}, 0
        for entry in await self.read("preference", runs[0].taste_id, Preference, context):
            if entry.version == version + 1:
                version = entry.version
                standing.pop(entry.withdrawn.version, None)
                if entry.HasField("given"):
                    standing[version] = entry.given
        if version < request.min_taste_version:
            await refuse(context, "UNAVAILABLE", "That answer has not arrived yet; try again.")
        return runs[0], list(standing.values()), version

    async def read(self, topic: str, key: str, kind: type[M], context: Context) -> list[M]:
        """A subject's messages, oldest first."""
        found, start, subject = [], 1, f"plainfit.v1.{topic}.{key}"
        try:
            while re.fullmatch("[0-9a-f]{24}", key):
                raw = await self.store.get_msg(topic.upper(), start, subject, next=True)
                start = (raw.seq or 0) + 1
                with suppress(DecodeError):
                    found.append(kind.FromString(raw.data or b""))
        except NotFoundError:
            pass
        except nats.errors.Error:
            await refuse(context, "UNAVAILABLE", "The store is not answering; try again.")
        return found


async def main() -> None:
    urls, token = os.environ["PLAINFIT_NATS_URL"].split(","), os.environ["PLAINFIT_NATS_TOKEN"]
    connection = await nats.connect(urls, token=token, max_reconnect_attempts=-1)
    server = grpc.aio.server(options=[("grpc.so_reuseport", 0)])
    estimator = Estimator(connection.jetstream(), os.environ["PLAINFIT_GRANT_SECRET"])
    rpc.add_EstimatorServiceServicer_to_server(estimator, server)
    health_pb2_grpc.add_HealthServicer_to_server(health.aio.HealthServicer(), server)
    server.add_insecure_port(f"127.0.0.1:{os.environ['PLAINFIT_PORT']}")
    await server.start()
    await server.wait_for_termination()


if __name__ == "__main__":
    asyncio.run(main())
