"""Write files into a folder, whole or not at all, and only over what c7xsim itself wrote there.

The folder keeps a record of each file's digest. A file that the user has since edited is the user's.
"""

import glob
import hashlib
import json
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from c7xsim.base.errors import InputError
from c7xsim.base.files import is_folder
from c7xsim.report.unrecorded import is_unrecorded_output

RECORD = ".c7xsim.json"
_RECORD_SCHEMA = 1

Digests = dict[str, str]  # SHA-256, by file name


def check_writable(folder: Path, names: Iterable[str]) -> None:
    """Refuse if writing these files would destroy one that c7xsim did not write."""
    _survey(folder, list(names), ())


def write_files(folder: Path, contents: Mapping[str, bytes], outdated: Sequence[str] = ()) -> list[Path]:
    """Write the files. `outdated` ones are removed if c7xsim wrote them, since they would pass for this result's.

    The record names the new files before any is replaced, so the next run can use a folder that was left half done.
    """
    present, removals = _survey(folder, contents, outdated)
    incoming = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
    kept = {name: digest for name, digest in present.items() if name not in removals}
    _replace_all(folder, {RECORD: _record(present, incoming), **contents}, removals)
    _replace_all(folder, {RECORD: _record(kept | incoming)})
    return [folder / name for name in contents]


def _record(digests: Digests, incoming: Digests | None = None) -> bytes:
    document: dict[str, object] = {"schema": _RECORD_SCHEMA, "sha256": digests}
    if incoming:
        document["incoming"] = incoming
    return json.dumps(document, indent=1).encode()


def _replace_all(folder: Path, contents: Mapping[str, bytes], removals: Sequence[str] = ()) -> None:
    """Write every file under a temporary name, and only then rename them all, in order."""
    drafts: dict[Path, Path] = {}
    path = folder
    try:
        for name, content in contents.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            _remove_abandoned_drafts(path)
            draft = path.with_name(f".{path.name}.{os.getpid()}.part")
            with draft.open("xb") as file:
                drafts[path] = draft
                file.write(content)
        removed = [folder / name for name in removals]
        try:
            _put_in_place(drafts, removed)
        except KeyboardInterrupt:  # stopping here would leave a new model beside old options
            _put_in_place(drafts, removed)
            raise
    except OSError as error:
        raise InputError(f"{error.filename2 or path}: cannot be written: {error.strerror}.") from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def _put_in_place(drafts: Mapping[Path, Path], removals: Iterable[Path]) -> None:
    for path, draft in drafts.items():
        if draft.exists():
            draft.replace(path)
    for path in removals:
        path.unlink(missing_ok=True)


def _remove_abandoned_drafts(path: Path) -> None:
    """Remove this file's temporary copies, which a run that was killed has left."""
    for draft in path.parent.glob(f".{glob.escape(path.name)}.*.part"):
        if draft.suffixes[-2][1:].isdigit():
            draft.unlink()


def _survey(folder: Path, wanted: Collection[str], outdated: Sequence[str]) -> tuple[Digests, list[str]]:
    """Return the digests to keep on record, and the `outdated` files that are still as c7xsim wrote them.

    Refuse if a `wanted` name is taken by another's file. An edited file stays on record, so that it stays the user's.
    """
    recorded, incoming = _read_record(folder)
    own = dict(recorded)
    removable = []
    for name in dict.fromkeys([*incoming, *wanted, *outdated]):
        path = folder / name
        if not os.path.lexists(path):
            own.pop(name, None)
            continue
        known = [digests[name] for digests in (recorded, incoming) if name in digests]
        digest = _digest_if_ours(path, known)
        if digest:
            own[name] = digest
            if name in outdated:
                removable.append(name)
        elif name in wanted:
            raise InputError(
                f"{path}: c7xsim did not write this file, or it has been edited since, so nothing was written. "
                "Move it, or choose another folder."
            )
    return own, removable


def _read_record(folder: Path) -> tuple[Digests, Digests]:
    """Return the digests of the files that were written, and of those that an interrupted run was writing."""
    if os.path.lexists(folder) and not is_folder(folder):
        raise InputError(f"{folder}: this is no folder, nor a link to one. Choose another.")
    path = folder / RECORD
    if not os.path.lexists(path):
        return {}, {}
    try:
        record = json.loads(path.read_bytes())
        return dict(record["sha256"]), dict(record.get("incoming", {}))
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(
            f"{path}: this is not c7xsim's record of its files. Move it, or choose another folder."
        ) from None


def _digest_if_ours(path: Path, known: Sequence[str]) -> str | None:
    try:
        if path.is_symlink() or not path.is_file():
            return None
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        is_ours = digest in known if known else is_unrecorded_output(path)
    except OSError:
        return None
    return digest if is_ours else None
