"""Recognise, by their content, the files of version 0.1, which kept no record of what it wrote."""

import json
import re
from pathlib import Path

import yaml

_LARGEST_BYTES = 2**30
_PAGE_FOOTER = '<footer class="caption">Simulated by c7xsim, not measured.'
_TRACE_START = '{"displayTimeUnit": "ms", "traceEvents": [{"ph": "M", "name": "process_name", "pid": '
_DOCUMENT_KEYS = (
    {"verdict", "findings", "layers"},
    {"points", "interrupted"},
    {"baseline", "advice"},
    {"networks", "core_load"},
    {"reference", "unmatched"},
    {"mean_error", "by_family"},
)
_POINT_COLUMNS = (
    r"verdict,(c7x_ms,invoke_ms,python_ms,fps,ddr_read_bytes,ddr_write_bytes,bound,(\w+_used_bytes,)*)?reason"
)
_TABLE_HEADERS = (
    "",  # a table with no rows
    r"name,nodes,type,unit,bits,input_shapes,output_shape,[a-z_,]+,weight_bytes,weights_path",
    "name,type,reference_layer,reference_name,matched_by,reference_cycles,cycles,bound,difference",
    rf"([\w.]+,)+{_POINT_COLUMNS},(first_spills|change)[\w,]*",
    "key,value,halved,doubled",
    "change,options,invoke_ms,gain,effect,verdict,mends,unmeasured",
    "name,core,priority,verdict,wanted_fps,fps,alone_ms,mean_ms,p99_ms,dropped,preemptions",
    "model,family,device,bits,timer,measured_ms,simulated_ms,error(,cross_error)?",
    "name,generations,unit,start,value,low,high,basis,at_bound",
)
_FIT_SOURCE = "c7xsim calibrate, on "


def is_unrecorded_output(path: Path) -> bool:
    """Tell whether the file has exactly the form that version 0.1 gave a file of this name."""
    if path.stat().st_size > _LARGEST_BYTES:
        return False
    try:
        text = path.read_bytes().decode()
        if path.name == "report.html":
            return _PAGE_FOOTER in text
        if path.name == "trace.json":
            return text.startswith(_TRACE_START) and '"ddr_write_bytes"' in text
        if path.name == "result.json":
            return _is_document(text)
        if path.suffix == ".csv":
            return _is_table(text)
        return path.suffix == ".yaml" and _is_fit(text)
    except (ValueError, RecursionError, yaml.YAMLError):
        return False


def _is_document(text: str) -> bool:
    document = json.loads(text)
    if not isinstance(document, dict) or document.get("schema") != 1:
        return False
    return any(keys <= document.keys() for keys in _DOCUMENT_KEYS)


def _is_table(text: str) -> bool:
    header, line_end, rows = text.partition("\r\n")
    if not line_end or (rows and not header):
        return False
    return any(re.fullmatch(pattern, header) for pattern in _TABLE_HEADERS)


def _is_fit(text: str) -> bool:
    """Tell whether `calibrate` wrote this. A comment, a further key or a changed source makes it the user's."""
    if _FIT_SOURCE not in text:
        return False
    document = yaml.safe_load(text)
    if not isinstance(document, dict) or yaml.safe_dump(document, sort_keys=False) != text:
        return False
    if list(document) == ["schema", "source", "spread", "generations"]:
        return True
    if list(document) != ["schema", "name", "extends", "timing"] or not isinstance(document["timing"], dict):
        return False
    return len(document["timing"]) == text.count(_FIT_SOURCE)
