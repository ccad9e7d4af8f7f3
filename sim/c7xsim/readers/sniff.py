"""Tell what a file is from its content."""

import re
from pathlib import Path
from typing import Literal

from c7xsim.base import limits
from c7xsim.base.errors import InputError
from c7xsim.base.files import read_bytes, read_text

Kind = Literal["onnx", "tflite", "caffe", "import_config", "model_yaml"]

_EXPORT = "Export the network to ONNX or TFLite."
_MISTAKES = (
    (rb"version https://git-lfs", "a Git LFS pointer, not the file itself. Run `git lfs pull`, or download the file."),
    (rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|head|svg)", "a web page or XML. Download the raw file instead."),
    (rb"PK\x03\x04", f"a zip archive or a PyTorch or Keras checkpoint. Unpack it, or else: {_EXPORT}"),
    (rb"\x1f\x8b", "a gzip archive. Unpack it first."),
    (rb"\x80[\x02-\x05]", f"a Python pickle. {_EXPORT}"),
    (rb"\x89HDF", f"an HDF5 (Keras) file. {_EXPORT}"),
    (rb"\x89PNG|\xff\xd8\xff|%PDF", "a picture or a document, not a network."),
)
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_WIDE_TEXT = re.compile(rb"\xff\xfe|\xfe\xff|([\t-~]\x00){4}|(\x00[\t-~]){4}")
_TEXT_KINDS: tuple[tuple[Kind, str], ...] = (
    ("import_config", r"(?im)^[^\S\n]*+(modelType|inputNetFile)[^\S\n]*+[=\uff1d]|(^|\s)--inputNetFile\b"),
    ("model_yaml", r"(?m)^[ \t{]*+[\"']?(session|model_path)[\"']?[ \t]*:"),
    ("caffe", r"(?m)^[^#\n]{0,200}\blayers?\s{0,20}:?\s{0,20}[{<]"),
)


def refuse_mistaken_file(path: Path) -> bytes:
    """The start of the file, unless it is one of the things that people pass by mistake."""
    start = read_bytes(path, limits.MODEL_FILE_BYTES, first_bytes=4096)
    for pattern, what in _MISTAKES:
        if start[4:8] != b"TFL3" and re.match(pattern, start):
            raise InputError(f"{path}: this is {what}")
    return start


def sniff(path: Path) -> tuple[Kind, str]:
    """What the file is, and its text if it is text."""
    start = refuse_mistaken_file(path)
    if start[4:8] == b"TFL3":
        return "tflite", ""
    if _CONTROL_BYTES.search(start) and not _WIDE_TEXT.match(start):
        return "onnx", ""
    text = read_text(path)
    for kind, pattern in _TEXT_KINDS:
        if re.search(pattern, text):
            return kind, text
    if re.search(r"\b(tidl_(yolo|ssd|retinanet|3dod)|caffe_ssd|box_coder)\b", text):
        raise InputError(f"{path}: this describes a detection head. Name it in a config, as metaLayersNamesList.")
    raise InputError(
        f"{path}: this text is not a Caffe prototxt (no `layer {{`), a TIDL import config (no `inputNetFile =`) "
        "or a model-zoo YAML (no `session:`)."
    )
