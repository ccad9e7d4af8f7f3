"""Write files into a folder, whole or not at all, and only over what c7xsim itself wrote there.

The folder keeps a record of each file's digest. A file that the user has since edited is the user's.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from c7xsim.base.errors import InputError
from c7xsim.report.unrecorded import is_unrecorded_output

RECORD = ".c7xsim.json"
_RECORD_SCHEMA = 1


def check_writable(folder: Path, names: Iterable[str]) -> None:
    """Refuse if writing these files would destroy one that c7xsim did not write."""
    digests = _read_record(folder)
    for name in names:
        path = folder / name
        if os.path.lexists(path) and not _is_ours(path, digests):
            raise InputError(
                f"{path}: c7xsim did not write this file, or it has been edited since, so nothing was written. "
                "Move it, or choose another folder."
            )


def write_files(folder: Path, contents: Mapping[str, bytes], outdated: Iterable[str] = ()) -> list[Path]:
    """Write the files. `outdated` ones are removed if c7xsim wrote them, since they would pass for this result's."""
    check_writable(folder, contents)
    digests = _read_record(folder)
    removals = [name for name in outdated if _is_ours(folder / name, digests)]
    for name in removals:
        digests.pop(name, None)
    for name, content in contents.items():
        digests[name] = hashlib.sha256(content).hexdigest()
    record = json.dumps({"schema": _RECORD_SCHEMA, "sha256": digests}, indent=1)
    _replace_all(folder, {**contents, RECORD: record.encode()}, removals)
    return [folder / name for name in contents]


def _replace_all(folder: Path, contents: Mapping[str, bytes], removals: Iterable[str]) -> None:
    """Write every file under a temporary name, and only then rename them all."""
    drafts: dict[Path, Path] = {}
    path = folder
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in contents.items():
            path = folder / name
            draft = folder / f".{name}.{os.getpid()}.part"
            with draft.open("xb") as file:
                drafts[path] = draft
                file.write(content)
        for path, draft in drafts.items():
            draft.replace(path)
        for name in removals:
            path = folder / name
            path.unlink()
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def _read_record(folder: Path) -> dict[str, str]:
    path = folder / RECORD
    if not os.path.lexists(path):
        return {}
    try:
        return dict(json.loads(path.read_bytes())["sha256"])
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(
            f"{path}: this is not c7xsim's record of its files. Move it, or choose another folder."
        ) from None


def _is_ours(path: Path, digests: Mapping[str, str]) -> bool:
    try:
        if path.is_symlink() or not path.is_file():
            return False
        if path.name not in digests:
            return is_unrecorded_output(path)
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == digests[path.name]
    except OSError:
        return False
