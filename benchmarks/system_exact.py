"""Compare `system`'s default with --exact on seeded random workloads. docs/reference/products.md has the results.

usage: system_exact.py [--workloads N]
"""

import argparse
import random
import statistics

from c7xsim.products.engine.network import NetworkRun
from c7xsim.products.loads import loads_of
from c7xsim.products.placement import best_placement
from c7xsim.products.product import compile_product
from c7xsim.products.request import ProductRequest
from c7xsim.products.workloads.reading import read_workload

MODELS = [
    {"model": "resnet18"},
    {"model": "resnet50"},
    {"model": "mobilenet_v1"},
    {"model": "mobilenet_v2"},
    {"model": "mobilenet_v2", "size": "448x448"},
    {"model": "yolox_s_lite", "size": "256x416"},
    {"model": "deeplabv3_mobilenet_v2", "size": "256x256"},
    {"model": "deeplabv3_mobilenet_v2"},
]
CORES = {"am67a": 2, "am69a": 4, "j742s2": 3, "am62a": 1, "tda4vm": 1}
DEVICES = [*CORES, "am67a", "am67a", "am67a"]  # its two cores have the least DDR between them


def random_workload(seed: int) -> dict[str, object]:
    """Two to four networks, some with a camera. In a quarter of the workloads they are all the same network."""
    chance = random.Random(seed)
    device = chance.choice(DEVICES)
    models = [chance.choice(MODELS)] if chance.random() < 0.25 else MODELS
    networks = []
    cameras = []
    for index in range(chance.randint(2, max(3, CORES[device]))):
        network = {**chance.choice(models), "name": f"n{index}", "core": index % CORES[device]}
        network["fps"] = chance.choice([5, 10, 15, 20, 30])
        network["priority"] = chance.choice([0, 0, 1])
        if chance.random() < 0.3:
            network["camera"] = f"c{index}"
            pixel_format = chance.choice(["raw12", "h264", "nv12"])
            cameras.append({"name": f"c{index}", "size": "1080x1920", "fps": 30, "format": pixel_format})
        networks.append(network)
    return {
        "device": device,
        "duration_s": 0.4,
        "background_ddr_gb_s": chance.choice([0, 0, 1, 2]) * CORES[device],
        "cameras": cameras,
        "networks": networks,
    }


def mean_latency(run: NetworkRun) -> float:
    return statistics.fmean(entry.latency_cycles for entry in run.ended)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", type=int, default=120)
    gaps = []
    for seed in range(parser.parse_args().workloads):
        workload = read_workload(random_workload(seed))
        product = compile_product(ProductRequest.read(workload, workload.options))
        placement = best_placement(product).placement
        phase = seed % 2  # In half of the workloads the streams start together.
        runs = [product.run(placement, workload.duration_s, exact=exact, seed=phase) for exact in (False, True)]
        for stream, ours, reference in zip(workload.streams, runs[0].networks, runs[1].networks, strict=True):
            if ours.ended and reference.ended:
                gaps.append(abs(mean_latency(ours) / mean_latency(reference) - 1))
                if gaps[-1] > 0.05:
                    load = loads_of(product, placement).highest
                    print(f"seed {seed}, {stream.name}: {gaps[-1]:.1%}, at a load of {load:.0%}", flush=True)
    within = sum(gap <= 0.05 for gap in gaps)
    print(f"{within} of {len(gaps)} mean latencies are within 5%.")
    print(f"The mean gap is {statistics.fmean(gaps):.2%}, and the worst {max(gaps):.1%}.")


if __name__ == "__main__":
    main()
