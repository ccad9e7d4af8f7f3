"""README.md: what the package is, what it still lacks, and how to compile it."""

from collections.abc import Iterable, Iterator

from c7xsim.base.units import printable
from c7xsim.results import fix as files
from c7xsim.results.fix import Fix

_CONTENTS = {
    files.MODEL_FILE: "The model, at one fixed size",
    files.MODEL_FILES["tflite"]: "A copy of the model",
    files.MODEL_FILES["caffe"]: "A copy of the model",
    files.CAFFE_WEIGHTS_FILE: "A copy of its weights",
    files.DECODER_FILE: "What follows the heads. Run it on the Arm, with the compiled network's outputs by name.",
    files.CONFIG_FILE: f"The options for TI's runner. `c7xsim run {files.CONFIG_FILE}` gives the figures again.",
    files.SCRIPT_FILE: "A script that compiles with TI's ONNX Runtime. It needs `TIDL_TOOLS_PATH`, and Pillow.",
    files.SCRIPT_OPTIONS_FILE: "The same options, for that script",
    files.IMPORT_FILE: "The options for TI's import tool, for applications on TIDL-RT",
    files.PICTURE_LIST_FILE: "The pictures that the import tool calibrates on",
    files.FRAMES_FOLDER: "Copies of the frames that all these tools calibrate on",
    files.HEADS_FILE: "The settings of TIDL's detection layer",
    files.DEVICE_CONFIG_FILE: "A copy of the device's config",
    files.DEVICE_FILE: "A copy of the device file, which only c7xsim reads",
}
_OUTCOMES = {"runs": "runs", "runs_partly_on_arm": "runs partly on the Arm", "at_risk": "is at risk", "fails": "fails"}


def readme_of(fix: Fix, warnings: Iterable[str]) -> str:
    """Return the text. `warnings` are those of the notes that matter to whoever compiles and deploys it."""
    lines = [f"# {fix.before.model} for {fix.after.device}, SDK {fix.after.sdk}", "", *_outcome(fix), ""]
    lines += ["## Still to fill in", "", *(_bullets(fix.to_fill_in) or ["Nothing."]), ""]
    lines += ["## Compile", "", fix.where_to_compile, "", "```sh"]
    lines += fix.commands
    lines += ["```", "", "## Before you deploy", "", *_bullets(warnings), ""]
    lines += ["## Files", "", "| File | Contents |", "| --- | --- |"]
    present = {name.partition("/")[0] for name in fix.package}
    lines += [f"| `{name}` | {contents} |" for name, contents in _CONTENTS.items() if name in present]
    lines.append("| `report.html`, `result.json`, `changes.csv` | Before and after, and every changed node |")
    return "".join(f"{printable(line)}\n" for line in lines)


def _outcome(fix: Fix) -> Iterator[str]:
    time = f", at {fix.invoke_ms:.3g} ms a call" if fix.invoke_ms else ""
    yield f"`c7xsim fix` wrote this package. In simulation the network {_OUTCOMES[fix.after.verdict]}{time}."
    if fix.after.verdict in ("at_risk", "fails"):
        yield fix.after.reason
    yield fix.proof_headline


def _bullets(sentences: Iterable[str]) -> list[str]:
    return [f"- {sentence}" for sentence in sentences]
