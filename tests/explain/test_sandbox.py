import os

import numpy as np
import psutil
import pytest
import skops.io
from onnx import helper
from onnx.numpy_helper import from_array
from sklearn.linear_model import LinearRegression

from plainfit import Explainer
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


def test_an_uploaded_model_makes_its_own_decisions(numbers):
    nodes = [
        helper.make_node("Softmax", ["X"], ["chances"]),
        helper.make_node("Mul", ["chances", "costs"], ["votes"]),
        helper.make_node("ArgMax", ["votes"], ["place"], axis=1, keepdims=0),
        helper.make_node("Gather", ["classes", "place"], ["label"]),
    ]
    tables = {"costs": np.array([1, 4], "float32"), "classes": np.array([3, 7])}
    X, chances = (helper.make_tensor_value_info(n, 1, [None, 2]) for n in ("X", "chances"))
    outputs = [helper.make_tensor_value_info("label", 7, [None]), chances]
    graph = helper.make_graph(
        nodes, "m", [X], outputs, [from_array(v, n) for n, v in tables.items()]
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    sandbox = Sandbox(model.SerializeToString())
    found = Explainer(sandbox.predictor(), numbers[["a", "b"]]).explain([11, 10])
    a, b = ({"a": 11, "b": 10} | found.changes[0].values).values()
    sandbox.close()
    assert found.black_box_prediction == pytest.approx(1 / (1 + np.e))
    assert (found.output_name, found.decision) == ("7", "7")
    assert float(a) - float(b) > np.log(4)
