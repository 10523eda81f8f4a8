import os

import psutil
import skops.io
from sklearn.linear_model import LinearRegression

from plainfit_explainer.sandbox import Sandbox


def test_an_uploaded_model_gets_neither_the_services_folder_nor_its_secrets(
    numbers, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PLAINFIT_NATS_TOKEN", "hush")
    monkeypatch.setenv("PYTHONPATH", os.environ.get("PYTHONPATH", "") + os.pathsep)
    before = psutil.Process().children()
    with open("access.json", "w") as secrets:
        os.set_inheritable(secrets.fileno(), True)
        sandbox = Sandbox(skops.io.dumps(LinearRegression().fit(numbers, numbers.a)))
    [child] = set(psutil.Process().children()) - set(before)
    handed = str([child.cwd(), child.environ(), child.cmdline(), child.open_files()])
    sandbox.close()
    assert str(tmp_path) not in handed
    assert "hush" not in handed
