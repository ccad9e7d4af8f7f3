"""Tell what a file is from its content."""

import re
from pathlib import Path
from typing import Literal

from c7xsim.base import limits
from c7xsim.base.errors import InputError, Option
from c7xsim.base.files import read_bytes

BinaryFormat = Literal["onnx", "tflite"]
TextFormat = Literal["caffe", "import_config", "model_yaml"]

START_BYTES = 4096  # enough to identify a format

_EXPORT = "Export the network to ONNX or TFLite."
_MISTAKES = (
    (rb"version https://git-lfs", "a Git LFS pointer, not the file itself. Run `git lfs pull`, or download the file."),
    (rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|head|svg)", "a web page or XML. Download the raw file instead."),
    (rb"PK\x03\x04", "a zip archive or a PyTorch or Keras checkpoint. Unpack it, or export it to ONNX or TFLite."),
    (rb"\x1f\x8b", "a gzip archive. Unpack it first."),
    (rb"\x80[\x02-\x05]", f"a Python pickle. {_EXPORT}"),
    (rb"\x89HDF", f"an HDF5 (Keras) file. {_EXPORT}"),
    (rb"\x89PNG|\xff\xd8\xff|%PDF", "a picture or a document, not a network."),
    (rb"\xff\xfe\0\0|([\t-~]\0){4}|(\0[\t-~]){4}", "UTF-32, or UTF-16 without a byte-order mark. Save it as UTF-8."),
)
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")

_TEXT_FORMATS: dict[TextFormat, str] = {
    "import_config": r"(?im)^[^\S\n]*+(modelType|inputNetFile)[^\S\n]*+[=\uff1d]|(^|\s)--inputNetFile\b",
    "model_yaml": r"(?m)^[ \t{]*+[\"']?(session|model_path|model_info)[\"']?[ \t]*:",
    "caffe": r"(?m)^[^#\n]{0,200}\blayers?\s{0,20}:?\s{0,20}[{<]",
}
# TI's pipeline YAML has flows; c7xsim's workload has networks or cameras.
_WORKLOAD = re.compile(r"(?m)^(flows|networks|cameras)[ \t]*:|\"(flows|networks|cameras)\"\s*:")
_DETECTION_FILE = re.compile(r"\b(tidl_(yolo|ssd|retinanet|3dod)|caffe_ssd|box_coder)\b")
_DEVICE_FILE = re.compile(r"(?m)^(extends[ \t]*:|generation[ \t]*:|[ \t]*MSMCSIZE_KB)")


def refuse_mistaken_file(path: Path) -> None:
    """Raise InputError if the file is one that people pass by mistake, such as an archive or a web page."""
    binary_format(read_bytes(path, limits.MODEL_FILE_BYTES, START_BYTES), path)


def binary_format(start: bytes, origin: object) -> BinaryFormat | None:
    """Identify a binary model from its first bytes, or return None for text.

    Raises InputError for a file that people pass by mistake, such as an archive or a web page.
    """
    if start[4:8] == b"TFL3":
        return "tflite"
    for pattern, what in _MISTAKES:
        if re.match(pattern, start):
            raise InputError(f"{origin}: this is {what}")
    if _CONTROL_BYTES.search(start) and not start.startswith(_UTF16_MARKS):
        return "onnx"  # protobuf has no signature
    return None


def is_workload_text(text: str) -> bool:
    """Return whether the text describes a whole product, in c7xsim's format or in TI's."""
    return bool(_WORKLOAD.search(text))


def text_format(text: str, origin: object) -> TextFormat:
    """Identify a text that describes one network. For any other text, raise an InputError that says what it is."""
    if is_workload_text(text):
        raise InputError(f"{origin}: this describes a whole pipeline, not one network. Run `c7xsim system {origin}`.")
    for name, pattern in _TEXT_FORMATS.items():
        if re.search(pattern, text):
            return name
    if _DETECTION_FILE.search(text):
        raise InputError(f"{origin}: this describes a detection head. Name it in a config, as metaLayersNamesList.")
    if _DEVICE_FILE.search(text):
        raise InputError(
            f"{origin}: this describes a device, not a network. Give it with ", Option("device", "FILE"), "."
        )
    raise InputError(
        f"{origin}: this text is not a Caffe prototxt (no `layer {{`), a TIDL import config (no `inputNetFile =`) "
        "or a model-zoo YAML (no `session:`)."
    )
