"""Draws one scenario's saved result as an SVG bar chart."""

import argparse
import json
from html import escape
from pathlib import Path

from benchmarks.report import number

WIDTH, LABELS, BARS, ROW, TOP = 760, 200, 470, 30, 52
# It brings its own background, since a page's theme need not follow the system's.
STYLE = """
text { font: 14px system-ui, sans-serif; fill: #1f2328 }
.paper { fill: #fff } .bar { fill: #aeb6bf } .ours .bar { fill: #c2571a }
.title, .ours text { font-weight: 600 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .paper { fill: #161b22 } .bar { fill: #59636e }
  .ours .bar { fill: #f0883e }
}
"""


def draw(result):
    unit = next(iter(result["figures"].values()))["unit"]
    values = {name: row["median"] for name, row in result["figures"].items() if row["unit"] == unit}
    title = escape(f"{result['title']} ({unit})")
    height = TOP + ROW * len(values) + 10
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" role="img">',
        f"<title>{title}</title><style>{STYLE}</style>",
        f'<rect class="paper" width="{WIDTH}" height="{height}" rx="8"/>',
        f'<text class="title" x="20" y="30">{title}</text>',
    ]
    for place, name in enumerate(sorted(values, key=values.get, reverse=True)):
        length = max(1, round(BARS * values[name] / max(values.values())))
        kind = "ours" if name == "Leveret" else "peer"
        lines.append(
            f'<g class="{kind}" transform="translate({LABELS} {TOP + ROW * place})">'
            f'<text x="-10" y="15" text-anchor="end">{escape(name)}</text>'
            f'<rect class="bar" width="{length}" height="20" rx="2"/>'
            f'<text x="{length + 8}" y="15">{number(values[name])}</text></g>'
        )
    return "\n".join([*lines, "</svg>\n"])


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chart", description=__doc__)
    parser.add_argument("name", nargs="?", default="drain")
    parser.add_argument("--results", type=Path, default=Path("benchmarks/results.json"))
    parser.add_argument("--output", type=Path, default=Path("docs/benchmarks.svg"))
    options = parser.parse_args()
    results = json.loads(options.results.read_text()) if options.results.exists() else {}
    if not results.get(options.name, {}).get("figures"):
        parser.error(f"no result yet: run `python -m benchmarks {options.name}`")
    options.output.write_text(draw(results[options.name]))


if __name__ == "__main__":
    main()
