"""The result of `probe`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from c7xsim.results.answer import SCHEMA, Answer, Row, as_plain
from c7xsim.results.csv_text import as_csv
from c7xsim.results.simulation import Latency

_TABLE_SCHEMA = 1  # of probes.csv and pairs.csv, which measure.py copies into its own tables
_PAIR_COLUMNS = ("schema", "pair", "model", "beside", "device", "sdk", "core", "beside_core", "latency_ms")


@dataclass(frozen=True)
class KitProbe:
    """One network that a kit times, and what c7xsim expects of it."""

    name: str
    model: str  # the path from the kit's folder
    family: str
    role: str  # probe, or check for one of the user's own models
    bits: int
    batch: int
    cores: int
    predicted_ms: Latency
    subgraphs: int
    offloaded_nodes: int


@dataclass(frozen=True)
class KitPair:
    """Two probes that are timed while both run. The first is on core 1."""

    first: str
    second: str
    second_core: int


@dataclass(frozen=True)
class KitConstant:
    """How well a constant is known, as the standard deviation of its logarithm."""

    name: str
    prior_error: float
    expected_error: float  # once every probe has been timed, if the model holds

    @property
    def is_measured(self) -> bool:
        """Whether the kit should at least halve the constant's error."""
        return self.expected_error <= self.prior_error / 2

    @property
    def is_informed(self) -> bool:
        """Whether the kit should take at least a twentieth off the constant's error."""
        return self.expected_error <= 0.95 * self.prior_error


@dataclass(frozen=True, repr=False)
class Kit(Answer):
    """Networks and scripts that measure one device on one release. `save` writes them."""

    table_name: ClassVar[str] = "probes"

    device: str
    sdk: str
    probes: tuple[KitProbe, ...]
    pairs: tuple[KitPair, ...]
    constants: tuple[KitConstant, ...]
    notes: tuple[str, ...]
    device_column: str  # the device's name, or its file in the kit
    contents: Mapping[str, str | bytes] = field(compare=False)  # by path
    sources: tuple[Path, ...] = field(default=(), compare=False)  # the user's files that it was made from

    def to_dict(self) -> dict[str, Any]:
        keys = ("device", "sdk", "probes", "pairs", "constants", "notes")
        return {"schema": SCHEMA, **{key: as_plain(getattr(self, key)) for key in keys}, "files": list(self.files())}

    def rows(self) -> list[Row]:
        rows = []
        for probe in self.probes:
            for timer, predicted_ms in vars(probe.predicted_ms).items():
                if predicted_ms:
                    rows.append(self._row(probe, timer, predicted_ms))
        return rows

    def files(self) -> dict[str, str | bytes]:
        return {**self.contents, "pairs.csv": self._pairs_csv()}

    def needed_files(self) -> list[Path]:
        return list(self.sources)

    def _row(self, probe: KitProbe, timer: str, predicted_ms: float) -> Row:
        return {
            "schema": _TABLE_SCHEMA,
            "probe": probe.name,
            "model": probe.model,
            "family": probe.family,
            "role": probe.role,
            "device": self.device_column,
            "sdk": self.sdk,
            "flow": "osrt",
            "bits": probe.bits,
            "batch": probe.batch,
            "cores": probe.cores,
            "timer": timer,
            "latency_ms": None,
            "predicted_ms": round(predicted_ms, 4),
            "expected_subgraphs": probe.subgraphs,
            "expected_nodes": probe.offloaded_nodes,
        }

    def _pairs_csv(self) -> str:
        """Return a table with a row for each network of each pair."""
        rows = []
        for number, pair in enumerate(self.pairs, 1):
            both = {"schema": _TABLE_SCHEMA, "pair": f"pair{number}", "device": self.device_column, "sdk": self.sdk}
            rows.append(both | {"model": pair.first, "beside": pair.second, "core": 1, "beside_core": pair.second_core})
            rows.append(both | {"model": pair.second, "beside": pair.first, "core": pair.second_core, "beside_core": 1})
        return as_csv(rows, _PAIR_COLUMNS)
