"""Device files: the built-in ones, users' own, and TI's device configs."""

import shutil

import pytest

import c7xsim
from c7xsim.targets import files
from c7xsim.targets.loading import chip_names
from helpers import finding, ids


def figures(device):
    return {row["key"]: row["value"] for row in c7xsim.devices(device).rows()}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_name_is_not_altered(tmp_path, encoding):
    (tmp_path / "mine.yaml").write_text("extends: am62a\nname: Guë Rôrô-Biçnôdä\n", encoding)
    assert c7xsim.check("resnet18", device=tmp_path / "mine.yaml").device == "Guë Rôrô-Biçnôdä"


def test_tda4vp_has_three_cores():
    assert c7xsim.check("resnet18", device="TDA4VP", cores=3, batch=3).device == "j742s2"
    with pytest.raises(c7xsim.InputError, match="has 3 C7x cores"):
        c7xsim.check("resnet18", device="tda4ap", cores=4)


@pytest.mark.parametrize(
    ("device", "sdk", "expected"),
    [
        ("am62a", "11.2", {"release-needs-patch"}),
        ("beagley-ai", "11.2", {"release-needs-patch"}),
        ("am62a", "11_02_17_00", set()),
        ("am62a", "11.0", {"release-lacks-device"}),
        ("am68a", "11.2", set()),
        ("am68a", "8.5", set()),
    ],
)
def test_which_releases_a_chip_has(device, sdk, expected):
    result = c7xsim.check("resnet18", device=device, sdk=sdk)
    assert {name for name in ids(result) if name.startswith("release")} == expected


@pytest.fixture
def built_in_folder(tmp_path, monkeypatch):
    shutil.copytree(files.BUILT_IN, tmp_path / "built_in")
    monkeypatch.setattr(files, "BUILT_IN", tmp_path / "built_in")
    files.built_in_names.cache_clear()
    yield tmp_path / "built_in"
    files.built_in_names.cache_clear()
    files.built_in.cache_clear()


def test_one_file_adds_a_chip(built_in_folder, tmp_path):
    text = "extends: am68a\nchip: next\naliases: [J999]\nti_config_ids: [9]\nl3: {size_kib: 6000}\n"
    (built_in_folder / "next.yaml").write_text(text)
    (tmp_path / "next.cfg").write_text("DEVICE_NAME = 9\nMSMCSIZE_KB = 2944\n")
    assert "next" in chip_names() and "beagley-ai" not in chip_names()
    assert c7xsim.check("resnet18", device="j999").device == "next"
    assert c7xsim.check("resnet18", device=tmp_path / "next.cfg").device == "next"


@pytest.mark.parametrize(
    ("l2_kib", "l3_kib", "device"),
    [(448, 7968, "tda4vm"), (448, 2944, "am68a"), (224, 1024, "am62a"), (224, 2048, "am67a")],
)
def test_a_ti_config_without_an_id_is_told_by_its_sizes(tmp_path, l2_kib, l3_kib, device):
    (tmp_path / "ti.cfg").write_text(f"L2MEMSIZE_KB = {l2_kib}\nMSMCSIZE_KB = {l3_kib}\n")
    assert c7xsim.check("resnet18", device=tmp_path / "ti.cfg").device == device


def test_a_file_that_extends_nothing_takes_what_it_lacks_from_its_chip(tmp_path):
    (tmp_path / "mine.yaml").write_text("chip: tda4vm\ngeneration: c7100\nl3: {size_kib: 4096}\n")
    assert figures(tmp_path / "mine.yaml") == figures("tda4vm") | {"l3.size_kib": 4096}


def test_a_kernels_rate_can_be_set_either_way(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: tda4vm\nkernels: {pool_cycles: 50}\n")
    by_file = c7xsim.simulate("resnet18", device=tmp_path / "mine.yaml")
    by_flag = c7xsim.simulate("resnet18", overrides={"kernels.pool_cycles": 50})
    assert by_file.cycles == by_flag.cycles > c7xsim.simulate("resnet18").cycles


@pytest.mark.parametrize(
    ("overrides", "verdict"), [({}, "at_risk"), ({"heaps.nc_persistent_mib": 16}, "fails")], ids=["stock", "given"]
)
def test_the_non_cacheable_heap_is_a_risk_until_the_user_gives_it(overrides, verdict):
    result = c7xsim.check("resnet18", device="am62a", size=1536, overrides=overrides)
    assert result.verdict == verdict
    assert ("its firmware is not stated" in finding(result, "heap-overflow").message) == (verdict == "at_risk")


def test_own_device_extends_a_built_in_one(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends:\u00a0J721E\nddr:\n\tmts: 3200\n", "utf-8")
    (tmp_path / "child.yaml").write_text("extends: mine.yaml\nname: child\n")
    ours, board = (
        c7xsim.simulate("resnet18", device=device) for device in (tmp_path / "child.yaml", "beaglebone-ai64")
    )
    assert ours.device == "child" and ours.cycles == board.cycles > c7xsim.simulate("resnet18").cycles


def test_every_built_in_figure_has_a_source_and_a_status():
    for device in c7xsim.devices().rows():
        for figure in c7xsim.devices(device["name"]).rows():
            assert (
                figure["status"] in ("documented", "derived", "fitted", "assumed") and ".yaml" not in figure["source"]
            )
