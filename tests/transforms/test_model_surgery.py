"""`model_surgery` applies what TI's optimizer would, and no more."""

from dataclasses import replace

import pytest
from msgspec import structs

from c7xsim.transforms.surgery import after_surgery
from c7xsim.writers.onnx_model import to_onnx
from rewrite_cases import CASES
from rewrite_networks import conv, pool, pyramid
from rewriting import context_of, network, operators, read
from values import assert_same_values

EVEN_KERNELS = "convert_conv_even_filter_to_odd"


def context_for(build):
    return context_of(read(network(build, 1, 4, 8, 8)))


def pools_and_even_kernel(net, x):
    return pyramid(net, conv((2, 2))(net, x))


def kernels(surgery):
    return {tuple(node.attrs.get("kernel_shape", (2, 2))) for node in surgery.graph.nodes if node.op != "Concat"}


def test_by_default_the_rules_that_are_on_apply():
    surgery = after_surgery(context_for(pools_and_even_kernel))
    assert kernels(surgery) == {(2, 2), (3, 3)}
    assert operators(surgery.model).count("MaxPool") == 12
    (note,) = surgery.findings
    assert (note.id, note.nodes) == ("surgery-applied", ("maxpool1", "maxpool2", "maxpool3"))


def test_a_default_rule_applies_only_from_the_release_that_brought_it():
    model = read(network(pools_and_even_kernel, 1, 4, 8, 8))
    assert after_surgery(context_of(model, "9.2")).findings
    assert not after_surgery(context_of(model, "9.1")).findings


def test_a_rule_is_known_by_its_former_name_too():
    context = context_for(lambda net, x: net.ArgMax(x, axis=1, keepdims=0))
    assert after_surgery(context).findings
    assert not after_surgery(context, ["-change_argmax_keepdims_to_1"]).findings


def test_rules_by_name_are_laid_over_the_defaults_and_an_unknown_one_is_noted():
    assert kernels(after_surgery(context_for(pools_and_even_kernel), [EVEN_KERNELS])) == {(3, 3)}
    names = [EVEN_KERNELS, "-convert_maxpool_to_cascaded_maxpool", "no_such_rule"]
    surgery = after_surgery(context_for(pools_and_even_kernel), names)
    assert kernels(surgery) == {(3, 3), (5, 5), (9, 9), (13, 13)}
    applied, unknown = surgery.findings
    assert EVEN_KERNELS in applied.message
    assert unknown.id == "surgery-rule-unknown"
    assert "no_such_rule" in unknown.message


@pytest.mark.parametrize(
    "build", [pool("MaxPool", [4, 4], [1, 1]), pool("MaxPool", [3, 3], [3, 3]), conv((9, 9), (4, 4), 4)]
)
def test_what_only_c7xsim_can_cure_is_left(build):
    context = context_for(build)
    surgery = after_surgery(context)
    assert surgery.model is context.model
    assert not surgery.findings


def test_only_onnx_is_operated_on():
    context = context_for(pyramid)
    assert not after_surgery(replace(context, model=structs.replace(context.model, format="tflite"))).findings


def test_the_default_rules_keep_the_values_of_every_case():
    for case in CASES:
        surgery = after_surgery(context_of(read(case.proto)))
        if surgery.findings:
            assert_same_values(to_onnx(surgery.model), case.proto)
