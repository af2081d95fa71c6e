"""`python -m bench [NAME...]`"""

import argparse
import importlib
import os
import platform
import sys
import time
import traceback

import uvloop

from bench import NAMES
from bench.support.figures import TABLE_HEAD


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench", description="Measure Mangrove.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(NAMES)}")
    names = [name.lower().replace("-", "_") for name in parser.parse_args().names] or NAMES
    if unknown := [name for name in names if name not in NAMES]:
        parser.error(f"no benchmark is named {unknown[0]}; choose from {', '.join(NAMES)}")

    print(
        f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, "
        f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    )
    print(f"\n{TABLE_HEAD}", flush=True)
    met = [_report(name) for name in names]
    return int(not all(met))


def _report(name: str) -> bool:
    """Whether it met its targets. Standard output gets the table's rows and nothing else."""
    started = time.perf_counter()
    try:
        figures = uvloop.run(importlib.import_module(f"bench.{name}").run())
    except Exception:
        traceback.print_exc()
        print(f"| `{name}` | did not finish | | |", flush=True)
        return False
    print(*(each.row(name) for each in figures), sep="\n", flush=True)
    print(f"{name} took {time.perf_counter() - started:.0f} s", file=sys.stderr)
    return not any(each.misses_target for each in figures)


if __name__ == "__main__":
    sys.exit(main())
