"""Times rivals in turns, so that a busy moment cannot favour one, and prints Markdown tables."""

import itertools
import timeit


def best_times(calls, rounds=15, seconds=0.01):
    """Seconds a call for each of {name: function}: the best of `rounds` runs of about `seconds`."""
    timers = {name: timeit.Timer(call) for name, call in calls.items()}
    counts = {}
    for name, timer in timers.items():
        timer.timeit(1)  # compiles
        counts[name] = max(1, int(seconds / min(timer.repeat(3, 1))))
    best = dict.fromkeys(calls, float("inf"))
    for _ in range(rounds):
        for name, timer in timers.items():
            best[name] = min(best[name], timer.timeit(counts[name]) / counts[name])
    return best


def verdict(ours, peer, target):
    """How many times faster we are, and whether that meets `target`."""
    return f"{peer / ours:.2f}x" + ("" if peer / ours >= target else f" (misses {target:g}x)")


def print_table(title, header, rows):
    def word(cell):
        if not isinstance(cell, float):
            return str(cell)
        return f"{cell:.3g}" if abs(cell) < 999 else f"{cell:.0f}"

    print(f"\n### {title}\n")
    for row in itertools.chain([header, ["---"] * len(header)], rows):
        print(f"| {' | '.join(map(word, row))} |", flush=True)
