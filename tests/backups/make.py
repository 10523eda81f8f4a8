"""Writes a backup in today's format, and what it holds: python -m tests.backups.make NAME.

Do this once for each new format. The file of a released format must never be written again.
"""

import json
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.launched import Launched
from plainfit.runtime.rpc.formulas import from_wire
from tests.support.faults import succeed
from tests.support.simulated import Simulated


def texts(formulas):
    return [str(from_wire(formula)) for formula in formulas]


def fill(owner):
    """A study of three simulated people: one erased, one done, and one halfway."""
    study_id = owner.create_study(answer_goal=3)
    people = [person.consent() for person in owner.invite(study_id, 3)]
    runs = [person.start_table() for person in people]
    for _ in range(2):
        for person, run_id in zip(people, runs, strict=True):
            person.answer(run_id, 1)
    (erased, done, halfway), (_, done_run, halfway_run) = people, runs
    owner.erase(erased.where().participant_id)
    done.answer_all(done_run)
    done.answer_survey(done_run)
    pair = halfway.question(halfway_run).pair
    return {
        "study_id": study_id,
        "tokens": [person.token for person in people],
        "runs": [done_run, halfway_run],
        "front": texts(entry.formula for entry in done.front(done_run).entries),
        "question": texts([pair.first, pair.second]),
        "files": {name: owner.exported(study_id, name) for name in ("answers.csv", "survey.csv")},
    }


if __name__ == "__main__":
    target = Path(__file__).with_name(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder, closing(Launched(Path(folder, "data"))) as stack:
        held = fill(Simulated(stack.token, stack.addresses))
        succeed("backup", target.with_suffix(".plainfit-backup"), "--data-dir", stack.data_dir)
    target.with_suffix(".json").write_text(json.dumps(held, indent=1) + "\n")
