"""Find what differs between two results: their layers, and the settings that they were simulated with."""

from collections.abc import Sequence

from c7xsim.base.units import shape_text
from c7xsim.results.answer import overrides_text
from c7xsim.results.diff import LayerChange
from c7xsim.results.simulation import LayerResult, Result
from c7xsim.studies.diff.pairing import pair_layers, structure_of
from c7xsim.uncertainty.change import change_between

_SAME_TIME = 0.01  # a layer whose time moves by less is the same


def layer_changes(before: Result, after: Result) -> tuple[LayerChange, ...]:
    """List every layer in the later model's order. A removed layer follows the layer that it followed before."""
    if before.layers is None or after.layers is None:
        return ()
    same_size = (before.size, before.batch) == (after.size, after.batch)
    partners = pair_layers(before.layers, after.layers, same_size)

    earlier_layers: dict[int, LayerResult] = {}
    removed_after: dict[int, list[LayerChange]] = {}
    place = -1
    for index, layer in enumerate(before.layers):
        if index in partners:
            place = partners[index]
            earlier_layers[place] = layer
        else:
            removed = LayerChange(layer.name, layer.name, layer.type, "removed", layer.time_ms, None, _kind(layer))
            removed_after.setdefault(place, []).append(removed)

    changes = removed_after.get(-1, [])
    for index, layer in enumerate(after.layers):
        if index in earlier_layers:
            changes.append(_paired(earlier_layers[index], layer))
        else:
            changes.append(LayerChange(layer.name, None, layer.type, "added", None, layer.time_ms, _kind(layer)))
        changes += removed_after.get(index, [])
    return tuple(changes)


def change_range(before: Result, after: Result) -> tuple[float, float] | None:
    """Return the range in which the change should fall on 80% of boards, or None unless both sides were timed."""
    if before.latency_ms is None or after.latency_ms is None:
        return None
    low, high = change_between(before, after).range
    return round(low, 6), round(high, 6)


def caveats(before: Result, after: Result) -> tuple[str, ...]:
    """Say what may have changed the time besides the network."""
    sentences = []
    differences = _differences(_settings(before), _settings(after))
    if differences:
        sentences.append(f"The settings differ too: {'; '.join(differences)}.")
    if before.batch != after.batch:
        sentences.append("Times are for a call, and the two calls hold different numbers of frames.")
    if before.latency_ms and after.latency_ms and bool(before.time_breakdown_ms) != bool(after.time_breakdown_ms):
        sentences.append("One result was saved by an older c7xsim, which times layers differently. Simulate it again.")
    return tuple(sentences)


def _paired(old: LayerResult, new: LayerResult) -> LayerChange:
    differences = _differences(_properties(old), _properties(new))
    if old.input_shapes != new.input_shapes and old.output_shape == new.output_shape:  # else the output says enough
        differences.append(f"input {_shapes(old.input_shapes)} to {_shapes(new.input_shapes)}")
    if abs(new.time_ms - old.time_ms) > _SAME_TIME * old.time_ms and not differences:
        differences = _differences(_memory_behaviour(old), _memory_behaviour(new)) or ["only its time differs"]
    return LayerChange(
        name=new.name,
        before_name=old.name,
        type=new.type,
        status="changed" if differences else "same",
        before_ms=old.time_ms,
        after_ms=new.time_ms,
        what="; ".join(differences),
    )


def _kind(layer: LayerResult) -> str:
    return f"{layer.type}, {shape_text(layer.output_shape)}"


def _differences(before: dict[str, str], after: dict[str, str]) -> list[str]:
    return [f"{label} {before[label]} to {after[label]}" for label in before if before[label] != after[label]]


def _properties(layer: LayerResult) -> dict[str, str]:
    """Return the properties in which a difference makes a layer "changed", whatever its time."""
    return {
        "unit": layer.unit,
        "bits": str(layer.bits),
        "output": shape_text(layer.output_shape),
        "weights": f"{structure_of(layer).weights:,}",
    }


def _memory_behaviour(layer: LayerResult) -> dict[str, str]:
    """Return the properties that may explain a new time for the same work."""
    return {
        "output in": layer.output_memory.upper(),
        "DDR traffic": f"{layer.ddr_bytes / 1e3:,.0f} kB",
        "bound": layer.bound,
    }


def _shapes(shapes: Sequence[Sequence[int]]) -> str:
    return " + ".join(map(shape_text, shapes)) or "none"


def _settings(result: Result) -> dict[str, str]:
    return {
        "device": result.device,
        "overrides": overrides_text(result.overrides) or "none",
        "SDK": result.sdk,
        "flow": result.flow,
        "bits": str(result.bits),
        "size": shape_text(result.size) if result.size else "none",
        "batch": str(result.batch),
        "cores": str(result.cores),
        "high-res": "on" if result.high_res else "off",
    }
