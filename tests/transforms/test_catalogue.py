"""The catalogue holds every family, and keeps the released ids in their order of trial."""

import pkgutil

import pytest
from msgspec.structs import replace

from c7xsim.transforms import families
from c7xsim.transforms.catalogue import FAMILIES, REWRITES, in_order_of_trial, rewrite_named

RELEASED_IDS = """
float32-weights ir-version opset node-order inner-shapes no-ops twin-nodes max-pool-chain max-pool-by-axis
row-pairs-as-channels pool-without-indices average-pool-chain average-pool-as-conv global-pool-in-stages
global-pool-as-matmul global-max-pool reduction-as-pool channel-sum-as-conv short-sum-as-adds extreme-on-height
channel-extreme-by-halves two-dimensions depth-into-channels odd-kernel trimmed-kernel square-depthwise
grouped-depthwise stride-apart deconv-as-conv output-through-conv split-into-convs sibling-convs parallel-convs
conv-before-resize pool-before-conv plain-resize resize-as-pool resize-of-a-pixel resize-as-deconv resize-as-matmul
pixel-shuffle-operator focus-into-conv space-to-depth-as-conv conv-before-depth-to-space depth-to-space-as-deconv
blocks-by-transposes channel-pick-into-conv channel-pick-as-conv slice-by-axis slice-as-conv
strided-slice-by-reshape gather-as-slice cut-on-channels concat-on-channels rejoined-split squeeze-as-reshape
merged-moves transpose-in-steps expand-as-concat pad-by-concat pad-with-zeros subtraction-as-sum division-as-product
boxes-from-offsets scale-before-offset operands-in-pairs implicit-broadcast explicit-broadcast operator-formulas
activation-operators hard-sigmoid-as-clip corners-by-relu clip-from-zero power-as-product fixed-where length-formula
gemm-as-matmul matmul-as-conv mixing-as-conv matmul-axes signed-matmul einsum-as-matmul dfl-without-transpose
softmax-without-shift softmax-on-height softmax-on-width argmax-without-softmax argmax-on-channels top-k-on-height
norm-on-width batch-norm-formula relu-activations gelu-by-erf deconv-as-resize listed-sampling no-squeeze-excite
panel-channels
"""


def rewrite(rewrite_id, tried_after=""):
    return replace(REWRITES[0], id=rewrite_id, tried_after=tried_after)


def test_the_released_ids_all_exist_in_their_order_of_trial():
    released = RELEASED_IDS.split()
    assert [each.id for each in REWRITES if each.id in released] == released
    assert [rewrite_named(rewrite_id).id for rewrite_id in released] == released


def test_every_family_is_in_the_catalogue():
    modules = {f"{families.__name__}.{module.name}" for module in pkgutil.iter_modules(families.__path__)}
    assert {family.__name__ for family in FAMILIES} == modules


def test_a_rewrite_can_be_tried_after_one_of_a_later_family():
    ordered = in_order_of_trial([rewrite("a", "c"), rewrite("b", "a"), rewrite("c"), rewrite("d")])
    assert [each.id for each in ordered] == ["c", "a", "b", "d"]


def test_a_duplicate_id_raises():
    with pytest.raises(ValueError, match="Two rewrites have the id a"):
        in_order_of_trial([rewrite("a"), rewrite("b"), rewrite("a", "b")])


def test_following_an_unknown_rewrite_raises():
    with pytest.raises(ValueError, match="b is to be tried after typo"):
        in_order_of_trial([rewrite("a"), rewrite("b", "typo")])
