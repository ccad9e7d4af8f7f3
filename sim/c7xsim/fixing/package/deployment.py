"""All that the two configs must say, gathered from the search and from the user's own config."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from c7xsim.base.files import is_file, parse_yaml, read_text
from c7xsim.readers.config import parse_settings
from c7xsim.readers.content import identify
from c7xsim.readers.source import Source
from c7xsim.request import Request


class OwnConfig(Struct, frozen=True):
    """The user's config, so that keys which c7xsim has no use for are kept. It is empty for a bare model."""

    document: Mapping[str, Any]  # a model YAML
    settings: Mapping[str, str]  # an import config, by the key as it was typed

    def setting(self, key: str) -> str:
        """Return the value of a key, in whatever case it was typed."""
        return next((value for typed, value in self.settings.items() if typed.lower() == key.lower()), "")

    @property
    def session(self) -> Mapping[str, Any]:
        session: Mapping[str, Any] = self.document.get("session", self.document)
        return session


def own_config(source: Source) -> OwnConfig:
    """Read the config again, since a simulation keeps only what changes the time."""
    path = source.config_path
    if path is None or not is_file(path):
        return OwnConfig({}, {})
    content = identify(path)
    if content.format == "import_config":
        return OwnConfig({}, _settings(path))
    document = parse_yaml(content.text, path)
    beside = ((document.get("model_info") or {}).get("c7xsim") or {}).get("import_config")  # written by fix
    return OwnConfig(document, _settings(path.parent / beside) if beside else {})


def _settings(path: Path) -> dict[str, str]:
    return {setting.key: setting.value for setting in parse_settings(read_text(path), path)}


class Deployment(Struct, frozen=True):
    """The network and options that config.yaml and import.txt must both describe."""

    request: Request  # with the options that the search chose
    own: OwnConfig
    runtime_options: Mapping[str, object]  # those that a caller in Python gave
    model_path: str
    has_heads: bool
    deny: tuple[str, ...]  # for the open-source runtimes
    imported_inputs: tuple[str, ...]  # where the import tool cuts the model; none for its own ends
    imported_outputs: tuple[str, ...]
    changes_outputs: bool
    device_config: str  # the user's perfSimConfig, if the figures rest on it
    keeps_own_widths: bool  # the import config names its bits, perhaps 12, and no option overrules them
