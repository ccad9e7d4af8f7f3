"""Advice that several rules share. What fits a node depends on where it stands in the network."""

from c7xsim.compiler.rules.rule import Fix
from c7xsim.compiler.rules.subject import Subject

CUT_THE_TAIL = (
    "No learned layer follows it: cut the graph before it, and do the rest in your application. "
    "If it decodes boxes, name the detection heads in a prototxt instead."
)
_USE_RELU = "Replace the activation with ReLU, and retrain."


def unless_in_tail(advice: str) -> Fix:
    """`advice` for a node inside the network; one near its end is better cut off."""

    def fix(subject: Subject) -> str:
        return CUT_THE_TAIL if subject.is_in_tail else advice

    return fix


def without_lookup(subject: Subject) -> str:
    """How to be rid of a Sigmoid or its like. ReLU can stand in for an activation, but not for a score or a gate."""
    if subject.node.op in ("SiLU", "GeluPattern", "Elu"):
        return _USE_RELU
    products = [reader for reader in subject.readers if reader.op == "Mul"]
    if any(subject.node.inputs[0] in product.inputs for product in products):
        return "With the Mul after it, it forms one activation. Replace both with ReLU, and retrain."
    if subject.is_in_tail:
        return "It only scales the results: cut the graph before it, and apply it in your application."
    if products:
        return "It gates another tensor. Remove the gate (a squeeze-and-excite block, say), and retrain."
    return _USE_RELU
