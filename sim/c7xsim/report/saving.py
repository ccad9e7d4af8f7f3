"""Write a result's files. Each appears whole or not at all."""

import csv
import io
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from c7xsim.analysis.answer import Answer, Row
from c7xsim.analysis.calibration.calibrate import Calibration
from c7xsim.analysis.result import Result
from c7xsim.base.errors import InputError
from c7xsim.report.trace import chrome_trace


def save(answer: Answer, folder: Path) -> list[Path]:
    from c7xsim.report.page import page_html

    texts = {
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
        texts |= {
            Path(name).name: yaml.safe_dump(document, sort_keys=False) for name, document in answer.documents.items()
        }
        for name, document in answer.documents.items():
            if document.get("extends") == str((folder / name).resolve()):
                raise InputError(f"--out {folder}: {name} there is the device that was fitted. Choose another folder.")
    return _write_all(folder, texts, stale)


def _write_all(folder: Path, texts: dict[str, str], stale: list[Path]) -> list[Path]:
    drafts = {folder / name: folder / f".{name}.part" for name in texts}
    path = folder
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, draft in drafts.items():
            draft.write_text(texts[path.name], encoding="utf-8", errors="replace", newline="")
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
