"""The images that scripts/images has built, each with its own command and Compose's settings.

The file's name keeps it out of the ordinary suite. NATS is the machine's, and not Compose's image.
"""

import json
import subprocess
import time
from contextlib import ExitStack, closing
from functools import partial

import lightgbm
import numpy as np
import pytest
import xgboost
from playwright.sync_api import expect
from skl2onnx import to_onnx
from sklearn.linear_model import LinearRegression

from benchmarks.launched import chromium
from plainfit.cli.launcher.children import Child
from plainfit.cli.launcher.supervisor import Supervisor
from plainfit.v1.explainer_pb2 import BlackBox
from tests.stack import test_explanations as explanations
from tests.support.compose import FILES, OnLoopback
from tests.support.simulated import Simulated, eventually, plants, recommended
from tests.ui import browsing

OURS = ("search", "estimator", "explainer", "feedback", "ui")
TOKEN = "value_of_PLAINFIT_LINK_TOKEN"


def output(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


class Containers(OnLoopback):
    def inside(self, name, *command):
        settings = [f"--env={key}={value}" for key, value in self.settings(name).items()]
        return ["buildah", "run", *settings, f"plainfit-{name}", "--", *command]

    def child(self, name):
        if name not in OURS:
            return super().child(name)
        image = json.loads(output("buildah", "inspect", "--type=image", f"plainfit-{name}"))
        command = self.inside(name, *image["OCIv1"]["config"]["Cmd"])
        return Child(name, command, self.folder / f"{name}.log", partial(self.is_healthy, name))

    def is_healthy(self, name):
        command = self.inside(name, *self.services[name]["healthcheck"]["test"][1:])
        return not subprocess.run(command, capture_output=True).returncode


@pytest.fixture(scope="module")
def containers(tmp_path_factory):
    compose = Containers(FILES[:1], tmp_path_factory.mktemp("containers"))
    with ExitStack() as stack:
        for name in (f"plainfit-{name}" for name in OURS):
            output("buildah", "from", "--pull-never", "--name", name, name)
            stack.callback(output, "buildah", "rm", name)
        assert not any(map(compose.is_healthy, OURS))
        compose.started = time.time()
        supervisor = stack.enter_context(closing(Supervisor(compose.folder)))
        supervisor.start([compose.child(name) for name in compose.services])
        eventually(lambda: not supervisor.unready(), 240)
        yield compose


@pytest.fixture(scope="module")
def owner(containers):
    return Simulated(TOKEN, {n: containers.translate(n, f"{n}:50051") for n in OURS[:-1]})


def test_a_person_gets_from_an_upload_to_a_result(containers, owner):
    with chromium() as browser:
        page = browser.new_page()
        page.goto(f"http://{containers.translate('ui', 'ui:8501')}/?token={TOKEN}&page=start")
        browsing.upload(page, "plants.csv", plants().to_csv(index=False))
        expect(page.get_by_text("plants.csv: 400 rows")).to_be_visible()
        browsing.choose(page, "Target", "height")
        browsing.button(page, "Start").click()
        for number in range(3):
            browsing.ready(page, number)
            browsing.vote(page, "first").click()
        browsing.ready(page, 3)
        browsing.button(page, "See my result").click()
        formula = recommended(owner.front(browsing.in_address(page, "run")))
        assert set(formula.variables) == {"dose", "water"}
        assert browsing.shown(page, "picked") == browsing.typeset(formula)
        assert "dose" in browsing.download(page, "Report").read_text("utf-8")
        assert browsing.download(page, "Workbook").read_bytes().startswith(b"PK")


def test_the_estimator_has_the_papers_network_on_a_torch_without_gpu_libraries(containers, owner):
    plan = owner.cheap_plan()
    plan.taste.preset = "paper"
    run_id = owner.start(plan)
    assert owner.answer(run_id, 2).answers == 2
    owner.finish(run_id)
    cuda = containers.inside("estimator", "python", "-c", "import torch; print(torch.version.cuda)")
    assert output(*cuda) == "None"


@pytest.mark.parametrize("kind", ["onnx", "lightgbm", "xgboost"])
def test_the_explainer_reads_a_models_file(owner, kind):
    table = plants()
    X, y = table.drop(columns="height"), table.height
    if kind == "onnx":
        model = LinearRegression().fit(X := X.to_numpy(np.float32), y)
        content = to_onnx(model, X[:1]).SerializeToString()
    elif kind == "lightgbm":
        model = lightgbm.LGBMRegressor(n_estimators=10, n_jobs=1, verbose=-1).fit(X, y)
        content = model.booster_.model_to_string().encode()
    else:
        model = xgboost.XGBRegressor(n_estimators=10, n_jobs=1).fit(X, y)
        content = bytes(model.get_booster().save_raw("json"))
    own = {
        "model_id": explanations.upload(owner, content),
        "table_id": owner.plan().task.table_id,
        "target": "height",
    }
    found = explanations.result(owner, explanations.request(owner, BlackBox(own=own), row=0))
    assert found.black_box_prediction == pytest.approx(model.predict(X)[0], rel=1e-4)


@pytest.mark.parametrize("name", OURS)
def test_each_is_still_healthy_is_not_root_and_has_compiled_nothing(containers, name):
    assert containers.is_healthy(name)
    assert '"ERROR"' not in (containers.folder / f"{name}.log").read_text()
    assert output(*containers.inside(name, "id", "-u")) == "1000"
    kernels = containers.inside(name, "find", ".", "-name", "*.nbc")
    assert bool(output(*kernels)) == (name in ("search", "explainer"))
    assert not output(*kernels, "-newermt", f"@{containers.started}")
