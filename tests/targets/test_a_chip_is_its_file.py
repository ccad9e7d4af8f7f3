"""What a chip can do follows from the figures in its file, whatever the chip is called."""

import pytest
import yaml

import c7xsim
from c7xsim.diagnostics.field_reports import REPORTS
from c7xsim.pipeline import simulate
from c7xsim.targets.files import BUILT_IN
from c7xsim.targets.loading import chip_names
from helpers import ids, request_of
from rule_forms import box_head, conv, deconv, model_of, op, pool

FIELD_REPORTS = {report.id for report in REPORTS}  # only these go with the name of a real chip
OBLONG = (1, 8, 12, 20)
SIGMOID = op("Sigmoid", conv(3, x=OBLONG))

# Each flag, with a network and options on which it decides a finding.
DECIDED_BY = {
    "lookup_accelerated": (SIGMOID, {"sdk": "11.1"}, "lookup-slow"),
    "lookup_accelerated_on_9_2": (SIGMOID, {"sdk": "9.2"}, "lookup-slow"),
    "softmax_on_9_1": (op("Softmax", OBLONG, axis=3), {"sdk": "9.1"}, "lookup-refused"),
    "conv_stride_3_on_10": (conv(3, 3, x=OBLONG), {"sdk": "10.1"}, "conv-stride-3"),
    "conv_stride_3": (conv(3, 3, x=OBLONG), {"sdk": "11.1"}, "conv-stride-3"),
    "wide_padding": (conv(3, x=OBLONG, pads=[0, 21, 0, 0]), {}, "conv-padding"),
    "deconv_16_bit": (deconv(2), {"sdk": "10.1", "bits": 16}, "deconv-16-bit"),
    "depth_to_space": (op("DepthToSpace", OBLONG, blocksize=2), {"sdk": "10.1"}, "depth-to-space-device"),
    "unsigned_matmul": (op("MatMul", op("Relu", OBLONG), (1, 8, 20, 6)), {}, "matmul-sign"),
    "max_pool_5x5": (pool(5), {}, "pool-kernel"),
    "box_head_softmax": (box_head(), {}, "softmax-axis"),
}


def copy_of(chip, folder, *left_out):
    document = yaml.safe_load((BUILT_IN / f"{chip}.yaml").read_text())
    for key in ("name", "aliases", "ti_config_ids", *left_out):
        del document[key]
    (folder / "next.yaml").write_text(yaml.safe_dump(document))
    return folder / "next.yaml"


def outcomes(device):
    found = {}
    for flag, (form, options, _) in DECIDED_BY.items():
        try:
            result = simulate(request_of(model_of(form), device=device, **options))
        except c7xsim.InputError as error:
            assert "is older than" in str(error)
        else:
            found[flag] = (result.verdict, result.cycles, result.latency_ms, ids(result) - FIELD_REPORTS)
    return found


@pytest.mark.parametrize("chip", chip_names())
def test_a_renamed_chip_gives_the_same_times_verdicts_and_findings(chip, tmp_path):
    assert outcomes(copy_of(chip, tmp_path, "chip")) == outcomes(chip)


@pytest.mark.parametrize("chip", chip_names())
def test_a_file_without_firmware_flags_takes_those_of_its_chip(chip, tmp_path):
    assert outcomes(copy_of(chip, tmp_path, "firmware")) == outcomes(chip)


@pytest.mark.parametrize("flag", DECIDED_BY)
def test_a_flag_lifts_its_limit(flag):
    form, options, rule = DECIDED_BY[flag]
    for value in (0, 1):
        result = simulate(request_of(model_of(form), device="am69a", overrides={f"firmware.{flag}": value}, **options))
        assert (rule in ids(result)) == (value == 0)


@pytest.mark.parametrize(
    ("chip", "accelerated"), [("tda4vm", 1), ("am62a7", 0), ("am62a\nfirmware: {lookup_accelerated: 1}", 1)]
)
def test_a_file_that_extends_one_chip_and_names_another_has_the_named_ones_firmware(chip, accelerated, tmp_path):
    base = "am62a" if chip == "tda4vm" else "tda4vm"
    (tmp_path / "mine.yaml").write_text(f"extends: {base}\nchip: {chip}\n")
    figures = {row["key"]: row["value"] for row in c7xsim.devices(tmp_path / "mine.yaml").rows()}
    assert figures["firmware.lookup_accelerated"] == accelerated


def test_field_reports_apply_only_to_a_file_that_names_their_chip(tmp_path):
    def is_reported(device):
        return "field-sigmoid-hang" in ids(simulate(request_of(model_of(SIGMOID), device=device, sdk="8.2")))

    assert is_reported(copy_of("tda4vm", tmp_path))
    assert not is_reported(copy_of("tda4vm", tmp_path, "chip"))


def test_an_unknown_chip_is_refused_with_the_way_out(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: am62a\nchip: mine\n")
    with pytest.raises(c7xsim.InputError, match="leave `chip` out"):
        c7xsim.check("resnet18", device=tmp_path / "mine.yaml")
