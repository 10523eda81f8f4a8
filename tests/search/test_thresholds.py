import numpy as np
import pytest

from plainfit.explain.presets.thresholds import GAIN, HIGH, LOW, SHAPES, WEIGHT, Grid, shape_tree
from plainfit.formula.evaluate import evaluate
from plainfit.formula.tree import Variable


@pytest.mark.parametrize("shape", SHAPES)
def test_the_scan_finds_each_shape_on_the_rows_that_have_weight(shape):
    rng = np.random.default_rng(0)
    x, counts = rng.uniform(0, 10, 3000), rng.random(3000) < 0.5
    tree = shape_tree(shape, Variable("x"), 3, 7)
    target = np.where(counts, 2.5 * evaluate(tree, lambda _: x, 3000), 9 * x)
    found = Grid.of(x).scan(np.ones(3000), target, counts / counts.sum(), SHAPES)[shape, 0]
    assert shape_tree(shape, Variable("x"), found[LOW], found[HIGH]) == tree
    assert found[[WEIGHT, GAIN]] == pytest.approx([2.5, target[counts].var()])
