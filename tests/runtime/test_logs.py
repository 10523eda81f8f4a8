"""What a log line holds, and what it never does."""

import json
import subprocess
import sys

PROGRAM = """
import logging
from plainfit.runtime import logs
from plainfit.v1.feedback_pb2 import GetRunRequest

logs.start_logging("search", "INFO", ["the-grant-secret"])
log = logging.getLogger("plainfit_search.worker")
with logs.concerning(GetRunRequest(run_id="a" * 24)):
    logs.about(study_id="b" * 24)
    log.error("two\\nlines", exc_info=ValueError("the-grant-secret"))
with logs.concerning(GetRunRequest(run_id="someone's token")):
    log.info("the-grant-secret")
"""


def test_lines_are_json_with_ids_and_without_secrets():
    said = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True).stderr
    first, second = map(json.loads, said.splitlines())
    assert (first["run_id"], first["study_id"]) == ("a" * 24, "b" * 24)
    assert (first["message"], first["exception"]) == ("two\nlines", "ValueError: [secret]")
    assert second.keys() == {"time", "level", "service", "message"}
    assert second["message"] == "[secret]"
