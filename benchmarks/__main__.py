import argparse
import signal
import sys
from pathlib import Path

from benchmarks import report
from benchmarks.harness import Bench
from benchmarks.scenarios import SCENARIOS


def parse_arguments():
    listing = [f"  {s.name + '*' * s.long:16} {s.title}" for s in SCENARIOS.values()]
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Measures Leveret and its peers on throwaway servers. Use a quiet machine.",
        epilog="\n".join(["scenarios (* is long, and runs only by name or with `all`):", *listing]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that it works")
    parser.add_argument("--runs", type=int, help="take the median of this many (mostly 3)")
    parser.add_argument("--results", type=Path, help="default: benchmarks/results.json")
    options = parser.parse_args()
    if unknown := set(options.names) - {*SCENARIOS, "all"}:
        parser.error(f"no scenario is called {', '.join(sorted(unknown))}; --help lists them")
    if options.runs is not None and options.runs < 1:
        parser.error("--runs must be at least 1")
    if "all" in options.names:
        options.names = list(SCENARIOS)
    options.names = options.names or [name for name, s in SCENARIOS.items() if not s.long]
    if not options.quick:  # a quick run must not replace real results
        options.results = options.results or Path(__file__).with_name("results.json")
    return options


def run(bench, scenario, runs):
    # Whole scenarios are repeated, so that a slow spell of the machine falls on all systems.
    figures = []
    for _ in range(runs):
        with bench.surviving(scenario.name):
            for figure in scenario.run(bench):
                figures.append(figure)
                value = f"{report.number(figure.value)} {figure.unit}"
                print(f"  {scenario.name}: {figure.label}: {value}", file=sys.stderr)
    return report.summarize(scenario, figures)


def main():
    options = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # still stop the servers
    print(f"{report.machine()}.", "A quick run: the figures mean nothing.\n" * options.quick)
    with Bench(options.quick) as bench:
        for name in options.names:
            scenario = SCENARIOS[name]
            result = run(bench, scenario, options.runs or (1 if options.quick else scenario.runs))
            print(report.markdown(result), flush=True)
            if options.results:
                report.save(options.results, name, result)
    for problem in bench.problems:
        print(f"FAILED {problem}", file=sys.stderr)
    return 1 if bench.problems else 0


if __name__ == "__main__":
    sys.exit(main())
