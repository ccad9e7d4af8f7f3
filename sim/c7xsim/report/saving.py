"""Write a result's files. Each appears whole or not at all."""

import csv
import io
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from c7xsim.base.errors import InputError
from c7xsim.report.trace import chrome_trace
from c7xsim.results.answer import Answer, Row
from c7xsim.results.calibration import Calibration
from c7xsim.results.simulation import Result


def save(answer: Answer, folder: Path) -> list[Path]:
    from c7xsim.report.page import page_html

    texts: dict[str, str | bytes] = {
        **answer.files(),
        "report.html": page_html(answer),
        "result.json": answer.to_json(),
        f"{answer.table_name}.csv": as_csv(answer.rows()),
    }
    stale = []
    if isinstance(answer, Result):
        detail = answer.detail
        if detail and detail.plan and detail.timeline:
            texts["trace.json"] = json.dumps(chrome_trace(detail.plan, detail.timeline, detail.request.target.device))
        else:
            stale.append(folder / "trace.json")  # an earlier run's would pass for this one's
    if isinstance(answer, Calibration):
        for name, document in answer.documents.items():
            if document.get("extends") == str((folder / name).resolve()):
                raise InputError(f"--out {folder}: {name} there is the device that was fitted. Choose another folder.")
    return _write_all(folder, texts, stale)


def _write_all(folder: Path, texts: dict[str, str | bytes], stale: list[Path]) -> list[Path]:
    drafts = {folder / name: folder / f".{name}.part" for name in texts}
    path = folder
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, draft in drafts.items():
            content = texts[path.name]
            draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        for path, draft in drafts.items():
            draft.replace(path)
        for path in stale:
            path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"--out {folder}: cannot write {path.name}: {error.strerror}.") from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
    return list(drafts)


def as_csv(rows: list[Row]) -> str:
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows({key: _as_cell(value) for key, value in row.items()} for row in rows)
    return buffer.getvalue()


def _as_cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
