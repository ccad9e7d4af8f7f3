"""The keys of a device file, and the releases of each chip."""

from c7xsim.targets.files import built_in
from c7xsim.targets.loading import build_device, chip_names
from c7xsim.targets.releases import RELEASES
from c7xsim.targets.schema import SPECS
from tables.markdown import table

_LISTED_ELSEWHERE = ("timing.", "kernels.", "firmware.")


def device_keys() -> str:
    rows = []
    for key, spec in SPECS.items():
        if not key.startswith(_LISTED_ELSEWHERE):
            rows.append((f"`{key}`", spec.unit, spec.meaning))
    return table("Key|Unit|Meaning", rows)


def firmware() -> str:
    chips = [build_device(built_in(name)) for name in chip_names()]
    rows = []
    for key, spec in SPECS.items():
        if key.startswith("firmware."):
            having = [chip.name for chip in chips if chip.figures[key].value]
            lacking = [chip.name for chip in chips if chip.name not in having]
            usual = spec.default and spec.default.value
            exceptions = f"all but {', '.join(lacking)}" if usual else f"only {', '.join(having)}"
            rows.append((f"`{key}`", spec.meaning, exceptions))
    return table("Key|Meaning of 1|Chips", rows)


def chip_releases() -> str:
    rows = []
    for name in chip_names():
        device = build_device(built_in(name))
        first = max(device.first_sdk, RELEASES[0])
        skipped = ", ".join(map(str, device.skipped_sdks))
        patched = ", ".join(map(str, device.patch_only_sdks))
        rows.append((f"`{name}`", ", ".join(device.aliases), str(first), skipped, patched))
    return table("Chip|Also known as|First release|Skipped|Only as a firmware patch", rows)
