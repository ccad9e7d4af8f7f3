"""Print the median CPU milliseconds of one more candidate in a warm process: a model at a size not yet simulated.

usage: candidate.py MODEL DEVICE
"""

import statistics
import sys
import time

import c7xsim


def main(model: str, device: str) -> None:
    c7xsim.simulate(model, device=device)
    times_s = []
    for side in range(352, 1000, 32):
        start_s = time.process_time()
        c7xsim.simulate(model, device=device, size=(side, side + 64))
        times_s.append(time.process_time() - start_s)
    print(1e3 * statistics.median(times_s))


if __name__ == "__main__":
    main(*sys.argv[1:])
