"""The default sweep as a whole command, in turn with the first release: with an empty cache, then a warm one."""

from statistics import median

from benchmarks.common import first_release, friedman, time_sweep

TURNS = 3


def main() -> None:
    with first_release() as old:
        for rows, columns in ((100, 5), (900, 8)):
            table = friedman(rows, columns)
            for environment in (None, old):
                time_sweep(table, environment=environment)  # fills the cache
            for cold in (True, False):
                turns = [[time_sweep(table, "", cold, each).seconds for each in (None, old)] for _ in range(TURNS)]
                now, then = map(median, zip(*turns, strict=True))
                print(f"{rows} rows, {'cold' if cold else 'warm'}: {now:.1f} s against {then:.1f}, {then / now:.2f}×")
