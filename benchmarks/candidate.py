"""Print the median milliseconds of one more candidate in a warm process: a model at a size not yet simulated.

usage: candidate.py MODEL
"""

import statistics
import sys
import time

import c7xsim


def main(model: str) -> None:
    c7xsim.simulate(model)
    times_s = []
    for side in range(352, 1000, 32):
        start_s = time.perf_counter()
        c7xsim.simulate(model, size=(side, side + 64))
        times_s.append(time.perf_counter() - start_s)
    print(1e3 * statistics.median(times_s))


if __name__ == "__main__":
    main(sys.argv[1])
