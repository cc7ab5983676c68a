import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from jaxmodels.model.steps import (
    Above,
    Beyond,
    Blend,
    Chain,
    Clip,
    Dense,
    Exp,
    Join,
    Kernel,
    Median,
    Nearest,
    Piecewise,
    Products,
    Scale,
    Sum,
    Trees,
    check_chain,
    evaluate,
)
from jaxmodels.store.codec import decode

RELEASED = Path(__file__).parents[1] / "store" / "format_1"

SCALE = Scale(np.array([1, 0]), fill=np.zeros(2), knee=np.zeros(2), centre=np.zeros(2), spread=np.ones(2))
ADD = Dense(np.ones((1, 2)), np.zeros(1))
PRODUCTS = Products(np.array([0]), np.array([1]))
KERNEL = Kernel(lengths=np.ones(2), points=np.array([[1.0, 2.0]]), weights=np.array([4.0]))
# x0 <= 0 gives 10. Otherwise x1 <= 0 gives 20, and the rest 30.
TREE = Trees(
    roots=np.array([0]),
    feature=np.array([0, 0, 1, 0, 0]),
    threshold=np.zeros(5),
    left=np.array([1, 1, 3, 3, 4]),
    right=np.array([2, 1, 4, 3, 4]),
    value=np.array([0.0, 10, 0, 20, 30]),
)
CLIP = Clip(low=np.array([1.5, -np.inf]), high=np.array([np.inf, 0.25]))
PIECEWISE = Piecewise(knots=np.array([[0.0, 4, 5], [-1, 0, 1]]), values=np.array([[0.0, 40, 0], [7, 8, 9]]))
NEAREST = Nearest(np.array([[9.0, 9], [4, 6]]))
# The first column has no upper limit, and a hole. The second runs from 0 to 1.5.
BEYOND = Beyond(
    low=np.zeros(2),
    high=np.array([np.inf, 1.5]),
    hole_low=np.array([0.75, 0]),
    hole_high=np.array([3.0, 0]),
    gap=np.array([7.0, 0]),
)
MEMBERS = ((ADD,), (KERNEL,), (TREE,))


@pytest.mark.parametrize(
    ("chain", "value"),
    [
        ((SCALE, Dense(np.array([[1.0, 0]]), np.zeros(1))), 2),
        ((replace(ADD, carry=True), Dense(np.ones((1, 3)), np.zeros(1))), 6),
        ((PRODUCTS, Dense(np.ones((1, 3)), np.zeros(1))), 5),
        ((ADD, Exp(ceiling=0.0)), 1),
        ((Sum(MEMBERS),), 37),
        ((Blend(MEMBERS, np.array([0.0, 0.5, 0.5])),), 17),
        ((Median(MEMBERS),), 4),
        ((CLIP, ADD), 1.75),
        ((PIECEWISE, ADD), 19),
        ((NEAREST,), 5),
        ((BEYOND, ADD), 0.75),
        ((Above(1), ADD), 1),
        ((Join(((), (TREE,))), Dense(np.array([[100.0, 1000, 1]]), np.zeros(1))), 2130),
        ((replace(KERNEL, points=np.ones((1, 2)), smoothness="3/2"),), 4 * (1 + 3**0.5) * math.exp(-(3**0.5))),
    ],
)
def test_a_sound_chain_passes_and_gives_its_value(chain, value):
    check_chain(chain, 2)
    assert evaluate(chain, np.array([[1.0, 2.0]])) == pytest.approx([value])


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (SCALE, "ends in 2 columns"),
        (replace(SCALE, columns=np.array([0, 2])), "scale columns are not all from 0 to 1"),
        (replace(SCALE, columns=np.array([0, -1])), "scale columns are not all from 0 to 1"),
        (replace(SCALE, columns=np.array([0.0, 1.0])), "not whole numbers"),
        (replace(SCALE, columns=np.array(0)), "shape"),
        (replace(SCALE, spread=np.ones(3)), "scale spreads have shape"),
        (replace(ADD, weights=np.ones((1, 3))), "dense weights have shape"),
        (replace(ADD, bias=np.array(["1"])), "not numbers"),
        (replace(PRODUCTS, right=np.array([2])), "right columns"),
        (replace(KERNEL, lengths=np.ones(1)), "kernel lengths"),
        (replace(KERNEL, points=np.ones((0, 2)), weights=np.ones(0)), "no points"),
        (replace(TREE, roots=np.array([5])), "roots"),
        (replace(TREE, roots=np.array([], int)), "no roots"),
        (replace(TREE, feature=np.array([0, 0, 2, 0, 0])), "features"),
        (replace(TREE, threshold=np.zeros(4)), "thresholds"),
        (replace(TREE, left=np.array([1, 1, 5, 3, 4])), "left children"),
        (replace(TREE, left=np.array([1, 1, 0, 3, 4])), "cycle"),
        (replace(TREE, left=np.array([2, 1, 3, 3, 4])), "shared node"),
        (replace(TREE, right=np.array([2, 1, 2, 3, 4])), "one child"),
        (Sum(()), "no members"),
        (Median(((ADD,), (SCALE,))), "ends in 2 columns"),
        (Blend(MEMBERS, np.ones(2)), "blend weights"),
        (replace(CLIP, low=np.zeros(1)), "clip lows"),
        (replace(CLIP, high=np.zeros(3)), "clip highs"),
        (replace(PIECEWISE, knots=np.zeros((2, 3))), "do not rise"),
        (replace(PIECEWISE, values=np.zeros((2, 2))), "piecewise values"),
        (Piecewise(np.zeros((2, 1)), np.zeros((2, 1))), "piecewise knots"),
        (Nearest(np.zeros((2, 3))), "nearest points"),
        (Nearest(np.zeros((0, 2))), "nearest points"),
        (replace(BEYOND, gap=np.zeros(1)), "beyond step"),
        (Above(0), "ends in 2 columns"),
        (Join(()), "ends in 0 columns"),
        (Join(((), (ADD,))), "ends in 3 columns"),
        (Join(((ADD, ADD),)), "dense weights"),
    ],
)
def test_a_broken_step_is_refused_with_its_cause(step, cause):
    with pytest.raises(ValueError, match=cause):
        check_chain((step,), 2)


def test_a_gap_is_as_far_beyond_as_its_column_says():
    assert BEYOND(np.full((1, 2), np.nan)).tolist() == [[7, 0]]


def test_the_released_papers_chains_pass():
    fire = json.loads((RELEASED / "fire/paper_models.json").read_text())
    for by_target in fire["chains"].values():
        for chain in by_target.values():
            check_chain(decode(Chain, json.dumps(chain)), len(fire["columns"]))
    tga = json.loads((RELEASED / "tga_paper/model.json").read_text())
    check_chain(decode(Chain, json.dumps(tga["network"])), 3)
