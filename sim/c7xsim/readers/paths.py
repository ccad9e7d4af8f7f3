"""Find the files that a config names. Their paths were written for another folder, and often another machine."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from c7xsim.base.files import is_file


def locate(written: str, config: Path) -> Path | None:
    """The file that `config` names, if it is in any of the places where it may be."""
    for path in candidates(written, config):
        if is_file(path):
            return path
    return None


def candidates(written: str, config: Path) -> Iterator[Path]:
    """The places to look, the likeliest first."""
    path = _posix(written)
    yield config.parent / path
    yield Path(path)

    # TI's configs are relative to a tool's folder in an SDK tree.
    inside_tree = re.sub(r"^(\.\.?/)+", "", str(path))
    for folder in config.resolve().parents:
        yield folder / inside_tree
    yield config.parent / path.name


def base_name(written: str) -> str:
    """The last part of a path, with slashes either way."""
    return _posix(written).name


def _posix(written: str) -> PurePosixPath:
    return PurePosixPath(written.replace("\\", "/"))
