"""Save a result: the page, the JSON document, the table, and the result's own files."""

import json
from os.path import realpath
from pathlib import Path

from c7xsim.base.errors import InputError
from c7xsim.base.files import bytes_of
from c7xsim.report.activities import chrome_trace
from c7xsim.report.folder import write_files
from c7xsim.results.answer import Answer
from c7xsim.results.csv_text import as_csv
from c7xsim.results.simulation import Result


def save(answer: Answer, page: str, folder: Path) -> list[Path]:
    """Write all the result's files, or none."""
    files: dict[str, str | bytes] = {
        **answer.files(),
        "result.json": answer.to_json(),
        f"{answer.table_name}.csv": as_csv(answer.rows()),
        **_trace_file(answer),
        "report.html": page,
    }
    needed = {realpath(path) for path in answer.needed_files()}
    for name in files:
        if realpath(folder / name) in needed:
            raise InputError(f"{folder / name}: this result was made from that file. Choose another folder.")
    earlier = [
        path.relative_to(folder).as_posix() for pattern in answer.optional_files for path in folder.glob(pattern)
    ]
    outdated = [name for name in earlier if name not in files and realpath(folder / name) not in needed]
    return write_files(folder, {name: bytes_of(content) for name, content in files.items()}, outdated)


def _trace_file(answer: Answer) -> dict[str, str]:
    if not isinstance(answer, Result) or answer.detail is None:
        return {}
    detail = answer.detail
    if detail.plan is None or detail.timeline is None:
        return {}
    trace = chrome_trace(detail.plan, detail.timeline, detail.request.target.device, answer.overrides)
    return {"trace.json": json.dumps(trace)}
