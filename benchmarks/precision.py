"""Hold the emulation of TIDL's quantisation to real weights, and to the losses that TI has published.

    python benchmarks/precision_models.py FOLDER
    python benchmarks/precision.py FOLDER

The weights are not TI's and the measure is not top-1 accuracy, so only the order of the losses can be compared.
Nothing in the emulation is tuned to them.
"""

import resource
import sys
import time
from itertools import combinations
from pathlib import Path

import c7xsim
from c7xsim.api.arguments import normalisation_of, request_of
from c7xsim.quantisation.emulator import Emulator, frames_for

MEAN = (123.675, 116.28, 103.53)
SCALE = (0.017125, 0.017507, 0.017429)
# Points of top-1 accuracy lost at 8 bits, from TIDL's own float. AM68A's are from the report of 2025
# (edgeai-tensorlab@f272548), and TDA4VM's from that of 2023 (edgeai-modelzoo@492a7dc). MobileNet v2 is torchvision's.
PUBLISHED_LOSS = {
    ("resnet18", "am68a"): 0.0,
    ("deit_tiny", "am68a"): 0.2,
    ("mobilenet_v2", "am68a"): 0.9,
    ("resnet18", "tda4vm"): 1.2,
    ("mobilenet_v2", "tda4vm"): 1.8,
    ("swin_tiny", "am68a"): 4.2,
    ("dinov2_small", "am68a"): None,
}


def emulated(folder, network, device):
    request = request_of(folder / f"{network}.onnx", {"device": device}).changed(normalisation_of(MEAN, SCALE))
    emulator = Emulator(request, frames_for(request, folder / "photos"))
    (output,) = emulator.measure(emulator.as_asked)
    return output


def time_whole_command(folder):
    start = time.process_time()
    c7xsim.precision(folder / "resnet18.onnx", images=folder / "photos", mean=MEAN, scale=SCALE, min_snr=30)
    peak_mib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"ResNet-18 with 16 frames takes {time.process_time() - start:.0f} s of CPU time and {peak_mib:.0f} MiB.\n")


def compare_orders(folder):
    print("| Network | Device | TI's loss (points) | SNR (dB) | Cosine |\n| --- | --- | --- | --- | --- |")
    signals_db = {}
    for case, loss in PUBLISHED_LOSS.items():
        output = emulated(folder, *case)
        print(f"| {' | '.join(case)} | {'-' if loss is None else loss} | {output.snr_db:.0f} | {output.cosine:.4f} |")
        if loss is not None:
            signals_db[case] = output.snr_db

    pairs = list(combinations(sorted(signals_db, key=PUBLISHED_LOSS.get), 2))
    reversed_pairs = [(better, worse) for better, worse in pairs if signals_db[better] < signals_db[worse]]
    print(f"\n{len(pairs) - len(reversed_pairs)} of {len(pairs)} pairs are in TI's order.")
    for better, worse in reversed_pairs:
        print(f"TI has {' on '.join(better)} lose less than {' on '.join(worse)}, and the emulation more.")


if __name__ == "__main__":
    time_whole_command(Path(sys.argv[1]))
    compare_orders(Path(sys.argv[1]))
