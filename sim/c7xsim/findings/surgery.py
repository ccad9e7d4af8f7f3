"""Findings about `model_surgery`, the rewrites that TI's runner makes before it compiles."""

from c7xsim.findings.kind import Kind

_OPTIMIZER = "edgeai-tidl-tools, README of tidl-onnx-model-optimizer"

SURGERY_APPLIED = Kind(
    id="surgery-applied",
    severity="note",
    evidence="inferred",
    meaning="TI's runner rewrites the network before it compiles it, and the figures are of the rewritten one.",
    message="TI's runner rewrites these nodes before it compiles, by the rules whose names are assumed to be {rules}. "
    "The figures are of c7xsim's own rewrites to the same end, whose nodes may differ from TI's.",
    fix="To see the file as it is, set model_surgery: false.",
    source=_OPTIMIZER,
)
SURGERY_RULE_UNKNOWN = Kind(
    id="surgery-rule-unknown",
    severity="note",
    evidence="computed",
    meaning="`model_surgery` names a rule of TI's optimizer that c7xsim has no rewrite for.",
    message="c7xsim has no rewrite named {rules} in model_surgery, so the figures leave that out.",
    fix="c7xsim's spellings of TI's rule names are assumed, so yours may be right. "
    "Run TI's optimizer first, and simulate the model that it writes.",
    source=_OPTIMIZER,
)
