import json
from itertools import islice

import numpy as np
import onnx
import pytest

import c7xsim
from c7xsim.probing import driver, models
from c7xsim.probing.design import Design
from c7xsim.probing.pool import candidates
from c7xsim.request import Request
from c7xsim.targets.kernels import KERNELS
from c7xsim.targets.options import parse_options
from c7xsim.uncertainty.coverage import Coverage, coverage_of
from helpers import rows


def pool_of(device, sdk):
    return list(candidates(Request.read("resnet18", parse_options({"device": device, "sdk": sdk}))))


@pytest.fixture(scope="module")
def pool():
    return pool_of("am69a", "11.2")


@pytest.fixture(scope="module")
def chosen(pool):
    return Design(pool[0].build.target.device).choose(pool, 140, [pool[0].build], [])


def test_the_probes_cover_every_kernel_and_mode(chosen):
    kernels = {step.layer.kernel for probe in chosen for step in probe.build.plan.steps}
    assert {kernel.name for kernel in set(KERNELS) - kernels} <= {"lookup_unaided"}  # AM69A has the hardware
    coverage = Coverage()
    for probe in chosen:
        coverage |= coverage_of(probe.build.plan, probe.build.target)
    assert coverage.modes == {"transformer", "batch", "cores_by_frame", "cores_by_layer", "high_res"}
    assert {probe.build.target.bits for probe in chosen if probe.family == "conv"} == {8, 16}


def test_every_family_comes_at_each_of_its_sizes(pool, chosen):
    assert {(probe.family, probe.size) for probe in chosen} == {(probe.family, probe.size) for probe in pool}


def test_the_design_favours_what_a_model_leans_on(pool):
    own = [probe.build for probe in pool if probe.family == "layer_norm"][-1:]
    errors = []
    for given in ([], own):
        design = Design(pool[0].build.target.device)
        design.choose(pool, 140, [pool[0].build], given)
        errors.append(design.errors()["kernels.layernorm_cycles"])
    assert errors[1] < 0.9 * errors[0]


def test_each_family_runs_under_onnx_runtime(pool):
    onnxruntime = pytest.importorskip("onnxruntime")
    by_size = sorted(pool, key=lambda probe: -sum(value.bytes for value in probe.build.plan.program.values.values()))
    smallest = {probe.family: probe for probe in by_size if probe.size not in ("large", "huge", "frame_8mp")}
    for probe in smallest.values():
        content = models.of_probe(probe).files[models.onnx_path(probe.name)]
        onnx.checker.check_model(onnx.load_from_string(content), full_check=True)
        session = onnxruntime.InferenceSession(content)
        (entry,) = session.get_inputs()
        frame = np.random.default_rng(0).uniform(-1, 1, entry.shape).astype(np.float32)
        for output in session.run(None, {entry.name: frame}):
            assert 0 < np.abs(output).max() < 1e6, probe.name


@pytest.fixture(scope="module")
def old_kit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kit")
    kit = c7xsim.probe("mobilenet_v1", device="tda4vm", sdk="8.2", size=96, overrides={"core.clock_mhz": 750})
    kit.save(folder)
    return kit, folder


def test_an_old_release_gets_files_that_it_loads_and_nothing_that_hung_it(old_kit):
    kit, folder = old_kit
    assert len(kit.probes) <= 150
    families = {probe.family for probe in kit.probes}
    assert "sigmoid" in families and not families & {"silu", "attention"}
    for path in folder.glob("models/*.onnx"):
        proto = onnx.load(path)
        assert (proto.opset_import[0].version, proto.ir_version) == (11, 6)
    jobs = json.loads((folder / "compile.json").read_text())["models"]
    assert next(job for job in jobs if job["name"].startswith("via_arm"))["options"]["deny_list"] == "Neg"


def test_a_row_alone_gives_its_predicted_time(old_kit):
    _, folder = old_kit
    by_family = {row["family"]: row for row in rows(folder / "probes.csv")}
    for row in by_family.values():
        options = {column: row[column] for column in ("sdk", "flow", "bits", "batch", "cores")}
        result = c7xsim.simulate(folder / row["model"], device=folder / row["device"], **options)
        assert result.latency_ms.python == pytest.approx(float(row["predicted_ms"]), abs=1e-4)
        assert result.high_res == (row["family"] == "high_res")
        assert (result.verdict == "runs_partly_on_arm") == ("arm" in row["family"] and row["family"] != "arm_converts")


def test_an_own_model_is_timed_as_it_was_asked_for(old_kit):
    kit, folder = old_kit
    check = kit.probes[-1]
    asked = c7xsim.simulate("mobilenet_v1", device="tda4vm", sdk="8.2", size=96, overrides={"core.clock_mhz": 750})
    assert check.role == "check" and check.predicted_ms.invoke == pytest.approx(asked.latency_ms.invoke)
    assert onnx.load(folder / models.onnx_path(check.name)).graph.initializer[0].raw_data


def test_an_option_of_a_model_needs_a_model():
    with pytest.raises(c7xsim.InputError, match="`bits` applies to your own models"):
        c7xsim.probe(bits=16)


def test_a_probe_is_the_same_in_every_kit_and_is_compiled_at_its_own_precision(pool):
    probe = next(probe for probe in pool if probe.build.target.bits == 16)
    first, second = models.of_probe(probe), models.of_probe(probe)
    assert first.files == second.files
    assert first.options["tensor_bits"] == 16


def test_a_kit_keeps_all_of_a_users_device_and_not_its_path(tmp_path, monkeypatch):
    monkeypatch.setattr(driver, "candidates", lambda board: islice(candidates(board), 3))
    monkeypatch.setattr(driver, "ZOO", ["resnet18"])
    mine = tmp_path / "mine.yaml"
    mine.write_text("extends: am68a\nddr.mts: 3200\nuncertainty: {misfit: {kernels.pool_cycles: 0.9}}")
    text = c7xsim.probe(device=mine).files()["device.yaml"]
    (tmp_path / "copy.yaml").write_text(text)
    assert str(tmp_path) not in text
    given, copied = (c7xsim.simulate("resnet18", device=path) for path in (mine, tmp_path / "copy.yaml"))
    assert copied.latency_range_ms == given.latency_range_ms
