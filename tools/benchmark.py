#!/usr/bin/env python3
"""Times commands drawn at random, in every format, and prints the table of docs/performance.md.

Each figure is the CPU time of the whole process. It exits with 1 if a goal is missed, or if a plan differs from
the one that --exhaustive finds. It needs GNU time.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

from benchmark_jobs import Jobs, aws_list, dataset

FORMATS = ("table", "json", "csv", "markdown", "html")
BAD_INPUT = 2
PLAN_MEMORY_GOAL_MB = 50
EVALUATIONS_GOAL = 1e6  # in a second


@dataclass
class Kind:
    name: str
    draw: Callable[[], str]
    count: int
    median_goal: float | None = None  # in milliseconds
    worst_goal: float | None = None


def kinds(jobs: Jobs) -> list[Kind]:
    pick = jobs.random.choice

    def job() -> str:
        return jobs.in_files() if jobs.random.random() < 0.25 else jobs.one_job()

    def small() -> str:
        return f"--model {pick([model['name'] for model in jobs.dense if model['parameters'] < 15e9])}"

    return [
        Kind("`estimate`", lambda: f"estimate {job()}", 200, 2, 10),
        Kind("`memory`", lambda: f"memory {job()}", 200, 2, 10),
        Kind("`check`", lambda: f"check {job()} --budget 5000", 200, 2, 10),
        Kind("`track`, up to 5,000 steps", lambda: f"track {jobs.log()} {pick((job(), '--gpu H100 --gpus 8'))}",
             100, 2, 10),
        Kind("`plan`, dense", lambda: jobs.plan(jobs.dense, jobs.training), 100, 8, 100),
        Kind("`plan`, mixtures of experts", lambda: jobs.plan(jobs.experts, jobs.training), 40, None, 100),
        Kind("`plan`, the six largest", lambda: jobs.plan(jobs.largest, jobs.training), 30, None, 100),
        Kind("`plan`, RL", lambda: jobs.plan(jobs.dense + jobs.experts, jobs.rollouts), 40, None, 100),
        Kind("`check`, 1,000 jobs", lambda: f"check {jobs.project(1000)}", 5, None, 100),
        Kind("`estimate`, 1,000 jobs", lambda: f"estimate {jobs.project(1000)}", 5),
        Kind("`plan`, 10,000 private offers", lambda: f"plan {small()} --tokens 2e9 --prices {jobs.offers(10000)}", 5),
        Kind("`compare`, 4 rows", lambda: f"compare {small()} --tokens 2e8 --gpu H100,B200 --method lora,full", 10),
        Kind("`calibrate`", lambda: f"calibrate {small()} --gpu H100 --gpus 8 --tokens-per-second 30k", 10),
        Kind("`serve`", lambda: f"serve {small()} --requests-per-second {jobs.between(1, 100):.0f}", 20),
        Kind("`list`", lambda: f"list {pick(('models', 'gpus', 'instances'))}", 10),
        Kind("`track`, a million steps", lambda: f"track {jobs.log(1_000_000)}", 1),
        Kind("`estimate`, 1.1 GB of JSONL", lambda: f"estimate {small()} --gpu H100 --dataset {dataset(1000)}",
             1, None, 2000),
        Kind("`prices import`, 290 MB from AWS", lambda: f"prices import {aws_list(300)}", 1),
    ]


def milliseconds(command: list[str]) -> float | None:
    """The least of a few runs, since other work on the machine only adds. None if the job is not a legal one."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 1000:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode == BAD_INPUT:
            return None
        if process.returncode < 0:
            sys.exit(f"{' '.join(command)} ended with signal {-process.returncode}")
        times.append(1e3 * (usage.ru_utime + usage.ru_stime))
    return min(times)


def megabytes(command: list[str]) -> float:
    # A child of Python starts out with Python's own peak, so a small parent has to measure this.
    said = subprocess.run(["time", "-f", "%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    return int(said.stderr.split()[-1]) * 1024 / 1e6


def answer(command: list[str]) -> Any:
    found = json.loads(subprocess.run([*command, "--json"], stdout=subprocess.PIPE).stdout)
    return {**found, "search": None, "assumptions": None}


def report(binary: str, kind: Kind, options: argparse.Namespace) -> bool:
    timed: list[tuple[float, str]] = []
    memory, is_exact = 0.0, True
    while len(timed) < kind.count:
        command = [binary, *kind.draw().split()]
        shown = [*command, "--format", FORMATS[len(timed) % len(FORMATS)]]
        if (time := milliseconds(shown)) is None:
            continue
        if not timed or time > max(timed)[0]:
            memory = max(memory, megabytes(shown))
        timed.append((time, " ".join(shown[1:])))
        if options.exhaustive and command[1] == "plan" and answer(command) != answer([*command, "--exhaustive"]):
            print("differs from --exhaustive:", *command, file=sys.stderr)
            is_exact = False
    for time, text in sorted(timed)[:-options.slowest - 1:-1]:
        print(f"{time:.1f} {text}", file=sys.stderr)
    figures = ((statistics.median(time for time, _ in timed), kind.median_goal), (max(timed)[0], kind.worst_goal))
    print(f"| {kind.name} | {kind.count} | {figures[0][0]:.1f} | {figures[1][0]:.1f} | {memory:.0f} |", flush=True)
    missed = [f"{time:.1f} ms against {goal}" for time, goal in figures if goal is not None and time > goal]
    if kind.name.startswith("`plan`") and memory > PLAN_MEMORY_GOAL_MB:
        missed.append(f"{memory:.0f} MB against {PLAN_MEMORY_GOAL_MB}")
    if missed:
        print(f"{kind.name} misses its goal: {', '.join(missed)}", file=sys.stderr)
    return is_exact and not missed


def report_evaluations(binary: str) -> bool:
    command = [binary, *"plan --params 8e9 --tokens 2e9 --budget 5000 --exhaustive --json".split()]
    evaluated: int = json.loads(subprocess.check_output(command))["search"]["evaluated"]
    rate = 1e3 * evaluated / (milliseconds(command) or float("inf"))
    print(f"\nWith `--exhaustive`, the 8B plan makes {evaluated:,} complete evaluations, "
          f"at {rate / 1e6:.1f} million a second.")
    return rate >= EVALUATIONS_GOAL


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--seed", type=int, default=1, help="take a new one to judge a change")
    parser.add_argument("--only", default="", help="the rows whose names hold this")
    parser.add_argument("--slowest", type=int, default=0, help="print this many of each row's slowest commands")
    parser.add_argument("--exhaustive", action="store_true", help="compare each plan with the exhaustive search's")
    options = parser.parse_args()
    binary = options.binary.resolve()
    jobs = Jobs(binary, options.seed)
    print("| Command | Jobs | Median, ms | Worst, ms | MB |\n| --- | --: | --: | --: | --: |")
    met = True
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for kind in kinds(jobs):
            if options.only in kind.name:
                jobs.random.seed(f"{options.seed} {kind.name}")
                met = report(str(binary), kind, options) and met
    return 0 if report_evaluations(str(binary)) and met else 1


if __name__ == "__main__":
    sys.exit(main())
