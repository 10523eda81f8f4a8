"""Writes a store, a backup of it and what they hold: python -m tests.backups.make NAME.

Do this once for each release. The files of a release must never be written again.
"""

import json
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import skops.io
from sklearn.linear_model import LinearRegression

from benchmarks.launched import Launched
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.v1 import explainer_pb2
from tests.support.faults import succeed
from tests.support.simulated import Simulated, eventually, plants


def texts(formulas):
    return [str(from_wire(formula)) for formula in formulas]


def fill_study(owner):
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


def explained(owner, black_box_id, row):
    request = explainer_pb2.RequestExplanationRequest(black_box_id=black_box_id, row=row)
    return owner.explainer.RequestExplanation(request).explanation_id


def explanation(owner, explanation_id):
    wanted = explainer_pb2.GetExplanationRequest(explanation_id=explanation_id)
    eventually(lambda: owner.explainer.GetExplanation(wanted).HasField("explanation"))
    return owner.explainer.GetExplanation(wanted).explanation


def fill_alone(owner):
    """A run with a result that may be taken up again, and an uploaded model, explained."""
    plan, table = owner.plan(), plants()
    run_id = owner.start(plan)
    owner.answer(run_id, 3)
    front = owner.front(run_id)
    line = LinearRegression().fit(table[["water", "dose"]], 2 * table.dose - 3 * table.water)
    upload = explainer_pb2.UploadModelRequest(content=skops.io.dumps(line))
    own = {"table_id": plan.task.table_id, "target": "height"}
    own["model_id"] = owner.explainer.UploadModel(iter([upload]), timeout=180).model_id
    added = explainer_pb2.AddBlackBoxRequest(black_box={"own": own})
    black_box_id = owner.explainer.AddBlackBox(added, timeout=180).black_box_id
    explanation_id = explained(owner, black_box_id, 0)
    return {
        "table_id": plan.task.table_id,
        "run_id": run_id,
        "front": texts(entry.formula for entry in front.entries),
        "candidates": front.candidates,
        "black_box_id": black_box_id,
        "explanation_id": explanation_id,
        "explanation": texts(e.formula for e in explanation(owner, explanation_id).front),
    }


def fill_paper(owner):
    """A run of the paper's search, stopped halfway."""
    run_id = owner.start(owner.cheap_plan())
    owner.answer(run_id, 2)
    return {"run_id": run_id}


def make(name, folder):
    with closing(Launched(folder / "first")) as stack:
        owner = Simulated(stack.token, stack.addresses)
        held = fill_study(owner) | {"alone": fill_alone(owner)}
    # By way of a backup, which sheds the megabytes that replaced checkpoints leave.
    succeed("backup", folder / "between", "--data-dir", folder / "first")
    succeed("restore", folder / "between", "--data-dir", folder / "data")
    with closing(Launched(folder / "data")) as stack:
        held["paper"] = fill_paper(Simulated(stack.token, stack.addresses))
    with tarfile.open(f"{name}.store.tar.xz", "w:xz") as archive:
        archive.add(folder / "data" / "store", "store")
    succeed("backup", f"{name}.plainfit-backup", "--data-dir", folder / "data")
    Path(f"{name}.json").write_text(json.dumps(held, indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        make(Path(__file__).resolve().with_name(sys.argv[1]), Path(scratch))
