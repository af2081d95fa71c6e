"""`make simulate SEED=N`. It exits with 1 on a violation, or on a planted bug that got through."""

import itertools
from collections import Counter
from typing import Annotated

import typer

from simulation.bugs import BUGS, planted
from simulation.run import Report, simulate

_SEEDS_PER_BUG = 3
_MAX_VIOLATIONS_PRINTED = 10


def main(
    seed: Annotated[int, typer.Option(help="The first run's seed.")] = 1,
    stories: Annotated[
        int, typer.Option(min=1, help="Sales, swaps, matches and so on in a run.")
    ] = 400,
    operations: Annotated[
        int, typer.Option(help="Go on to the next seed until this many calls and tasks have run.")
    ] = 1,
    bug: Annotated[
        str | None, typer.Option(help=f"Plant this bug, or `all` in turn: {', '.join(BUGS)}.")
    ] = None,
) -> None:
    if bug not in (None, "all", *BUGS):
        raise typer.BadParameter("There is no such bug: see --help.", param_hint="--bug")
    if bug:
        passed = _catch_bugs(list(BUGS) if bug == "all" else [bug], seed, stories)
    else:
        passed = _run_seeds(seed, stories, operations)
    raise typer.Exit(0 if passed else 1)


def _run_seeds(first_seed: int, stories: int, operations: int) -> bool:
    reports: list[Report] = []
    for seed in itertools.count(first_seed):
        reports.append(report := simulate(seed, stories))
        typer.echo(f"seed {seed}: {_figures([report])}; trace {report.trace[:12]}")
        for violation in report.violations[:_MAX_VIOLATIONS_PRINTED]:
            typer.echo(f"  {violation}")
        if sum(each.calls + each.tasks for each in reports) >= operations:
            break
    for title, counts in (
        ("Faults", [r.faults for r in reports]),
        ("Outcomes", [r.outcomes for r in reports]),
    ):
        typer.echo(f"\n{title}")
        for name, count in sorted(sum(counts, Counter[str]()).items()):
            typer.echo(f"{count:>10,}  {name}")
    typer.echo(f"\nIn all: {_figures(reports)}")
    return not any(each.violations for each in reports)


def _figures(reports: list[Report]) -> str:
    calls, tasks = sum(each.calls for each in reports), sum(each.tasks for each in reports)
    faults = sum(each.faults.total() for each in reports)
    violations = sum(len(each.violations) for each in reports)
    return (
        f"{calls + tasks:,} operations ({calls:,} tool calls, {tasks:,} tasks), "
        f"{faults:,} faults, {violations} violations"
    )


def _catch_bugs(names: list[str], first_seed: int, stories: int) -> bool:
    caught = 0
    for name in names:
        with planted(name):
            runs = (simulate(first_seed + n, stories) for n in range(_SEEDS_PER_BUG))
            report = next((each for each in runs if each.violations), None)
        caught += report is not None
        typer.echo(
            f"{name}: " + (f"seed {report.seed}, {report.violations[0]}" if report else "MISSED")
        )
    return caught == len(names)


if __name__ == "__main__":
    typer.run(main)
