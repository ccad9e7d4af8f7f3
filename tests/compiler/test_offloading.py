"""What is offloaded from whole files, beside what TI's compiler and tables say."""

import numpy as np
import pytest

import c7xsim
from helpers import SHARED, finding, needs_shared, rows, run_built
from tflite_writer import tflite_bytes

PLANES = (1, 16, 16, 3)


def check_tflite(folder, tensors, operators, **options):
    path = folder / "net.tflite"
    path.write_bytes(tflite_bytes({"x": PLANES, **tensors}, operators, "x", "y"))
    return c7xsim.check(path, **options)


def test_zero_dce_subtracts_two_variables_in_one_subgraph(tmp_path):
    tensors = dict.fromkeys(("square", "curve", "y"), PLANES)
    operators = [("MUL", "x x", "square"), ("SUB", "square x", "curve"), ("ADD", "x curve", "y")]
    result = check_tflite(tmp_path, tensors, operators, device="am62a", sdk="10.0")
    assert (result.verdict, result.subgraphs) == ("runs", 1)


@pytest.mark.parametrize(
    ("kind", "inputs", "verdict"),
    [
        ("RELU6", "x", "runs"),
        ("SOFTMAX", "x", "runs"),
        ("DIV", "x x", "runs"),
        ("HARD_SWISH", "x", "runs_partly_on_arm"),
        ("MAXIMUM", "x x", "runs_partly_on_arm"),
        ("ABS", "x", "runs_partly_on_arm"),
    ],
)
def test_tflite_is_judged_by_its_own_table(tmp_path, kind, inputs, verdict):
    assert check_tflite(tmp_path, {"y": PLANES}, [(kind, inputs, "y")], device="am68a").verdict == verdict


def test_tflite_packs_along_any_axis(tmp_path):
    operators = [("PACK", "x x", "y", "PackOptions", {"Axis": 1, "ValuesCount": 2})]
    assert check_tflite(tmp_path, {"y": (1, 2, 16, 16, 3)}, operators, sdk="10.0").verdict == "runs"


def test_a_fused_activation_goes_with_its_operator(tmp_path):
    tensors = {"one": np.ones(1, np.float32), "y": PLANES}
    operators = [("ADD", "x one", "y", "AddOptions", {"FusedActivationFunction": 2})]
    assert check_tflite(tmp_path, tensors, operators, sdk="8.2").verdict == "runs"


def test_on_9_0_a_scalar_is_subtracted_and_multiplied_but_not_divided_by():
    def angle(net, x):
        for op in ("Sub", "Div", "Mul"):
            x = net.op(op, x, net.scalar(0.5))
        return x

    result = run_built(angle, sdk="9.0")
    assert (result.subgraphs, finding(result, "operator-too-new").nodes) == (2, ("div_1",))


@pytest.mark.parametrize(("inputs", "outputs", "is_over"), [(32, 128, False), (33, 1, True), (1, 129, True)])
def test_a_subgraph_has_only_so_many_inputs_and_outputs(inputs, outputs, is_over):
    def fan(net, x):
        joined = net.concat(x, *(net.input(1, 1, 4, 4, name=f"x{index}") for index in range(1, inputs)))
        return [net.op("Relu", joined) for _ in range(outputs)]

    named = [len(each.nodes) for each in run_built(fan, (1, 1, 4, 4)).findings if each.id == "subgraph-edges"]
    assert named == ([outputs] if is_over else []), "It names the Concat that reads them, or the Relus that write."


@needs_shared
def test_the_forms_of_tis_tables():
    folder = SHARED / "faults/operators"
    for row in rows(folder / "expected.csv"):
        nodes = c7xsim.check(folder / row["model"], device=row["device"], sdk=row["sdk"], bits=int(row["bits"])).nodes
        assert (nodes.offloaded == nodes.total) == (row["offloaded"] == "yes"), row
