"""Nodes become the layers that TIDL would run."""

import pytest

import c7xsim
from c7xsim.compiler.driver import compile_graph
from helpers import NETWORKS, finding, ids, node, onnx_model, request_of, run_built, saved, types
from rule_forms import conv, model_of, op


def norm(net, x):
    return net.op("BatchNormalization", x)


def shuffle(net, x):
    grouped = net.op("Transpose", net.op("Reshape", x, shape=[1, 2, 8, 32, 32]), perm=[0, 2, 1, 3, 4])
    return net.op("Reshape", grouped, shape=[1, 16, 32, 32])


def layer_norm(net, x):
    centred = net.op("Sub", x, net.op("ReduceMean", x, axes=[-1]))
    variance = net.op("ReduceMean", net.op("Pow", centred, net.scalar(2)), axes=[-1])
    return net.op("Div", centred, net.op("Sqrt", net.op("Add", variance, net.scalar(1e-5))))


def gelu(net, x, halve_first=False):
    gate = net.op("Add", net.op("Erf", net.op("Div", x, net.scalar(1.414))), net.scalar(1))
    if halve_first:
        return net.op("Mul", net.op("Mul", x, net.scalar(0.5)), gate)
    return net.op("Mul", net.op("Mul", x, gate), net.scalar(0.5))


def patch_merge(net, x):
    def every_second(source, start, axis):
        return net.op("Slice", source, starts=[start], ends=[999], axes=[axis], steps=[2])

    return net.op(
        "Concat", *(every_second(every_second(x, row, 1), column, 2) for column in (0, 1) for row in (0, 1)), axis=-1
    )


def silu(net, x):
    return net.op("Mul", x, net.op("Sigmoid", x))


@pytest.mark.parametrize(
    ("build", "sdk", "expected"),
    [
        (lambda net, x: net.op("Relu", norm(net, net.conv(x, 8))), "8.2", ["conv"]),
        (lambda net, x: net.conv(norm(net, x), 8), "8.2", ["conv"]),
        (lambda net, x: net.conv(net.op("Relu", norm(net, x)), 8), "8.2", ["batchnorm", "conv"]),
        (lambda net, x: norm(net, net.conv(x, 8, act="relu")), "8.2", ["conv", "batchnorm"]),
        (lambda net, x: net.op("LeakyRelu", net.conv(x, 8)), "8.2", ["conv", "batchnorm"]),
        (lambda net, x: net.op("Relu", net.op("Add", x, net.conv(x, 16))), "8.2", ["conv", "eltwise"]),
        (lambda net, x: net.conv(net.op("Pad", x, pads=[0, 0, 1, 1, 0, 0, 1, 1]), 8, 3), "8.2", ["conv"]),
        (lambda net, x: net.op("DepthToSpace", net.conv(x, 16), blocksize=2), "8.2", ["conv"]),
        (lambda net, x: net.classifier(x, 10), "8.2", ["pool", "fc"]),
        (lambda net, x: net.upsample(x, 32), "8.2", ["resize"] * 3),
        (shuffle, "8.2", ["shuffle"]),
        (layer_norm, "9.2", ["layernorm"]),
        (gelu, "9.2", ["activation"]),
        (lambda net, x: gelu(net, x, halve_first=True), "9.2", ["activation"]),
        (patch_merge, "9.2", ["transpose"]),
        (silu, "11.0", ["activation", "eltwise"]),
        (silu, "11.1", ["activation"]),
    ],
)
def test_layers(build, sdk, expected):
    result = run_built(build, sdk=sdk)
    assert types(result) == expected
    assert (
        result.nodes.offloaded == result.nodes.total == len({name for layer in result.layers for name in layer.nodes})
    )


def test_a_tensor_with_two_readers_is_not_fused_away():
    assert types(run_built(lambda net, x: (y := net.conv(x, 8), net.op("Relu", y)))) == ["conv", "batchnorm"]


@pytest.mark.parametrize(
    ("data_convert", "expected"), [(0, ["conv"]), (1, ["convert", "conv"]), (2, ["conv", "convert"])]
)
def test_what_the_c7x_does_not_convert_the_arm_does(data_convert, expected):
    result = run_built(lambda net, x: net.conv(x, 8), (1, 16, 256, 256), data_convert=data_convert)
    assert [layer.type for layer in result.layers] == expected
    assert result.latency_ms.invoke > run_built(lambda net, x: net.conv(x, 8), (1, 16, 256, 256)).latency_ms.invoke


def program_of(form, **options):
    request = request_of(model_of(form), **options)
    return compile_graph(request.network.model, request.network.at(request.shapes), request.target).program


def test_a_pad_joins_the_padding_of_its_convolution_side_by_side():
    padded = op("Pad", pads=[0, 0, 1, 2, 0, 0, 3, 4])
    (layer,) = program_of(conv(3, x=padded, pads=[1, 0, 0, 1]), data_convert=0).layers
    assert (layer.window.pads, layer.shape) == ((2, 2, 3, 5), (1, 8, 15, 21))


@pytest.mark.parametrize(("bits", "bytes_an_element"), [(8, 4 + 1), (16, 4 + 2)])
def test_the_arm_reads_and_writes_every_element_that_it_converts(bits, bytes_an_element):
    (subgraph,) = program_of(conv(3, channels=5), data_convert=0, bits=bits).subgraphs
    assert subgraph.arm_convert_bytes == (8 * 12 * 16 * bytes_an_element, 5 * 10 * 14 * bytes_an_element)


def test_only_tensors_between_the_arm_and_a_subgraph_are_handed_over():
    program = program_of(op("Relu", op("Erf", conv(3, channels=5))))
    float_map_bytes = 5 * 10 * 14 * 4
    assert [subgraph.handover_bytes for subgraph in program.subgraphs] == [float_map_bytes] * 2
    assert program.edge_bytes == 8 * 12 * 16 * 4 + float_map_bytes


def test_qdq_is_the_float_network_from_release_9_1(tmp_path):
    nodes = [
        node("DequantizeLinear", "w s", "d"),
        node("Conv", "x d", "c"),
        node("QuantizeLinear", "c s", "q"),
        node("DequantizeLinear", "q s", "y"),
    ]
    path = saved(tmp_path, onnx_model(nodes, {"x": (1, 3, 8, 8)}, ["y"], {"w": (8, 3, 1, 1), "s": 0.1}))
    assert types(c7xsim.simulate(path, sdk="9.1")) == ["conv"]
    assert c7xsim.simulate(path, sdk="8.6").verdict == "runs_partly_on_arm"


def test_sixteen_bit_names_widen_their_layers_and_spread_through_concat():
    result = c7xsim.simulate(
        "yolox_s_lite", runtime_options={"advanced_options:output_feature_16bit_names_list": "concat_1"}
    )
    wide = [layer.name for layer in result.layers if layer.bits == 16]
    assert wide == ["add_1", "conv_7", "concat_1", "conv_8"]


def test_heads_become_one_detection_layer():
    result = c7xsim.simulate(NETWORKS / "yolox_s_lite.txt")
    assert types(result)[-3:] == ["detection", "reformat", "reformat"]
    assert [(out.name, out.shape) for out in result.outputs] == [("dets", (1, 200, 5)), ("labels", (1, 200))]


def test_an_operator_with_no_kernel_is_neither_free_nor_silent():
    result = run_built(lambda net, x: net.op("GridSample", x, net.weights(1, 8, 8, 2)))
    (layer,) = (layer for layer in result.layers if layer.unit == "arm")
    assert layer.time_ms > 0 and finding(result, "no-kernel").nodes == layer.nodes


def alternating(count):
    def build(net, x):
        for _ in range(count):
            x = net.max_pool(net.conv(x, 16), 5, 1)
        return x

    return build


def test_each_refused_node_cuts_the_graph_at_a_stated_cost():
    result = run_built(alternating(3))
    cuts = [each for each in result.findings if each.id == "subgraph-cut"]
    assert (result.subgraphs, result.nodes.offloaded) == (3, 3)
    assert [cut.nodes for cut in cuts] == [("maxpool_1",), ("maxpool_2",), ("maxpool_3",)]
    assert result.latency_ms.invoke > result.latency_ms.c7x + sum(x.time_ms for x in result.layers if x.unit == "arm")


def test_sixteen_subgraphs_at_most():
    result = run_built(alternating(20))
    assert (result.subgraphs, result.nodes.offloaded) == (16, 16) and "subgraph-limit" in ids(result)


@pytest.mark.parametrize(
    ("runtime_options", "offloaded"),
    [
        ({"deny_list": "MaxPool"}, 48),
        ({"deny_list:layer_name": "conv_1, add_2"}, 47),
        ({"allow_list:layer_name": "conv_1"}, 1),
    ],
)
def test_deny_and_allow_lists(runtime_options, offloaded):
    result = c7xsim.check("resnet18", runtime_options=runtime_options)
    assert (result.verdict, result.nodes.total, result.nodes.offloaded) == ("runs_partly_on_arm", 49, offloaded)


def test_a_norm_is_not_folded_through_a_reshape_into_a_convolution():
    def build(net, x):
        return net.conv(net.op("Reshape", norm(net, x), shape=[1, 16, 8, 8]), 4)

    result = run_built(build, (1, 1024, 1, 1))
    assert types(result) == ["batchnorm", "conv"]
    (convolution,) = (layer for layer in result.layers if layer.type == "conv")
    assert convolution.input_shapes == ((1, 16, 8, 8),)
