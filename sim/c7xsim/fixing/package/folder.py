"""Simulate a package from its own files, so that no promised figure can drift from them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from c7xsim import pipeline
from c7xsim.base.errors import InputError
from c7xsim.base.files import bytes_of
from c7xsim.fixing.remedies import simulate_with_remedies
from c7xsim.request import Request
from c7xsim.results.commands import named_only
from c7xsim.results.fix import CONFIG_FILE, FRAMES_FOLDER
from c7xsim.results.simulation import Result
from c7xsim.targets.options import Options

Package = dict[str, str | bytes]  # the files' contents, by name


@contextmanager
def unpacked(package: Package) -> Iterator[Path]:
    """Yield a temporary folder that holds the package, less its frames."""
    with TemporaryDirectory(prefix="c7xsim-") as name:
        folder = Path(name)
        for file, content in package.items():
            if file.startswith(f"{FRAMES_FOLDER}/"):
                continue
            try:
                (folder / file).write_bytes(bytes_of(content))
            except OSError as error:
                raise InputError(f"{folder}: cannot write {file} there, to check it: {error.strerror}.") from None
        yield folder


class PackageFolder:
    """A package in a temporary folder. `result` is what `run` gives for it, with no word of that folder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        request = Request.read(path / CONFIG_FILE, Options())
        self._model = request.network.source.model
        self.result = _without_folder(simulate_with_remedies(request), path)

    def judged(self, file: str, options: Options, runtime_options: Mapping[str, object] | None = None) -> Result:
        """Return the verdict and the time of the same model, deployed by another of the package's files."""
        return pipeline.judge(Request.read(self.path / file, options, self._model, runtime_options))


def _without_folder(result: Result, folder: Path) -> Result:
    findings = []
    for finding in result.findings:
        findings.append(
            replace(finding, message=finding.message.replace(f"{folder}/", ""), fix=named_only(finding.fix))
        )
    return replace(result, findings=tuple(findings))
