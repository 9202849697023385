"""Results as JSON, and as Markdown."""

import json
import os
import platform
import statistics


def summarize(scenario, figures):
    """The medians of a scenario's runs, and how they stand against its targets."""
    rows = {}
    for label, value, unit in figures:
        rows.setdefault(label, {"unit": unit, "runs": []})["runs"].append(value)
    for row in rows.values():
        row["median"] = statistics.median(row["runs"])
    targets = [_judge(target, rows) for target in scenario.targets]
    return {"title": scenario.title, "figures": rows, "targets": targets}


def _judge(target, rows):
    word, bound = ("at least", target.at_least)
    if bound is None:
        word, bound = ("at most", target.at_most)
    unit = f"x {target.times}" if target.times else f" {rows.get(target.label, {}).get('unit', '')}"
    text = f"{target.label}: {word} {bound:g}{unit}"
    if target.label not in rows or (target.times and target.times not in rows):
        return {"target": text, "measured": None, "met": None}
    measured = rows[target.label]["median"]
    if target.times:
        measured /= rows[target.times]["median"]
    met = measured <= bound if target.at_least is None else measured >= bound
    return {"target": text, "measured": measured, "met": met}


def number(value):
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _table(heading, rows):
    lines = [heading, ["---"] + ["---:"] * (len(heading) - 1), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def markdown(result):
    figures = result["figures"]
    ours = figures.get("Leveret")
    rows = []
    for label, row in figures.items():
        spread = f"{number(min(row['runs']))} to {number(max(row['runs']))}"
        rows.append([label, f"{number(row['median'])} {row['unit']}", spread])
        if ours:
            comparable = row is not ours and row["unit"] == ours["unit"]
            rows[-1].append(f"{number(ours['median'] / row['median'])}x" if comparable else "")
    heading = ["", "median", "range", *(["Leveret / this"] if ours else [])]
    parts = [f"### {result['title']}", _table(heading, rows)]

    verdicts = {True: "met", False: "MISSED", None: "NOT MEASURED"}
    targets = [
        [row["target"], "" if row["met"] is None else number(row["measured"]), verdicts[row["met"]]]
        for row in result["targets"]
    ]
    if targets:
        parts.append(_table(["target", "measured", ""], targets))
    return "\n\n".join(parts) + "\n"


def machine():
    return f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"


def save(path, name, result):
    """Replace one scenario's result, and keep the others'."""
    results = json.loads(path.read_text()) if path.exists() else {}
    results[name] = {**result, "machine": machine()}
    path.write_text(json.dumps(results, indent=1) + "\n")
