"""The view of `system`."""

from c7xsim.base.units import bytes_text, counted, listed
from c7xsim.report.content import MEMORY_WORDS, Gauge, Table, Tile, View, ms, rate
from c7xsim.report.views.points import SHORT_VERDICTS
from c7xsim.results.system import NOTE, SystemResult


def view(system: SystemResult) -> View:
    behind = [network.name for network in system.networks if network.dropped or network.mean_ms is None]
    rows = [
        (
            x.name,
            str(x.core),
            str(x.priority),
            f"{x.wanted_fps:g}",
            rate(x.fps),
            ms(x.alone_ms),
            ms(x.mean_ms),
            ms(x.p99_ms),
            str(x.dropped),
        )
        for x in system.networks
    ]
    gauges = [Gauge(f"Core {core}", f"{load:.0%} busy", load, load > 0.9) for core, load in enumerate(system.core_load)]
    gauges.append(Gauge("DDR bandwidth", f"{system.ddr_load:.0%} of sustained", system.ddr_load, system.ddr_load > 0.9))
    for heap in system.heaps:
        label = MEMORY_WORDS[heap.heap] + ("" if heap.core is None or len(system.core_load) == 1 else f" {heap.core}")
        share = heap.used / max(1, heap.capacity)
        gauges.append(Gauge(label, f"{bytes_text(heap.used)} of {bytes_text(heap.capacity)}", share, share > 0.9))
    troubled = [
        f"{x.name}, alone: {SHORT_VERDICTS[x.verdict]}. `c7xsim check` says why."
        for x in system.networks
        if x.verdict != "runs"
    ]
    return View(
        f"{counted(len(rows), 'network')} on {system.device}, SDK {system.sdk}, for {system.duration_s:g} s",
        tiles=[
            Tile(
                "Frame rates",
                "not held" if behind else "held",
                f"frames are lost by {listed(behind)}" if behind else "no frame is dropped",
            ),
            Tile("Heaps", "fit" if system.fits else "overflow", "with all the networks loaded"),
            Tile("DDR traffic", f"{system.ddr_gb_s:.2f} GB/s", f"{system.background_ddr_gb_s:g} of it background"),
        ],
        gauges=gauges,
        tables=[
            Table(
                "Networks",
                ("~Name", ">Core", ">Priority", ">Wanted", ">fps", ">Alone", ">Mean", ">p99", ">Dropped"),
                rows,
                "Latencies are in ms, from a frame's arrival.",
            )
        ],
        notes=[*troubled, NOTE],
    )
