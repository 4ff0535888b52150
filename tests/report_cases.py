"""Result folders for the tests of the report."""

import json
from functools import cache

import pyinfer
from pyinfer.formats.models.bnet import format_bnet
from pyinfer.formats.results.analyses import write_analysis
from pyinfer.formats.results.stored import format_result
from pyinfer.model import analyses
from pyinfer.model.findings import Claim, RowScore, Score
from pyinfer.model.results import Result

HOSTILE = '</script><script>alert(1)</script>"). =SUM(A1) <img src=x onerror=alert(1)> &amp; {{ 7*7 }}'
QUICK = {"effort": 0.02, "jobs": 1}

# Row 2 needs an edge removed, and row 6 one added. Row 10 contradicts the fixed rule of Out, and stands above row 11.
DRAFT = "In, In\nA, In\nB, !In\nC, A & B\nOut, C\nD, In\n"
ROWS = """ID,Perturbation,Observed node,Outcome,Note
1,In=0,Out,OFF,
2,In=1,Out,ON,wild type
3,In=1; A KO,Out,OFF,
4,In=1; B KO,Out,ON,
5,In=1,B,OFF,
6,In=0; C OE,D,ON,
10,In=0; C KO,Out,ON,impossible
11,In=0; C KO; B KO,Out,OFF,
""".replace("; ", ";")
STUDY = 'network = "draft.bnet"\nevidence = "rows.csv"\nfixed = ["Out"]\nedge_pool = [["Out", "D", "+"]]\n'


def repaired(folder, rows=ROWS, **options):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in {"draft.bnet": DRAFT, "rows.csv": rows, "study.toml": STUDY}.items():
        (folder / name).write_text(text, encoding="utf-8")
    return pyinfer.infer(folder / "study.toml", out=folder / "result", jobs=1, **{"effort": 0.1} | options)


@cache
def example(name, base):
    """A built-in example's result, and its folder."""
    return pyinfer.infer(
        pyinfer.example(name, base / name), out=base / name / "result", **QUICK
    ), base / name / "result"


def handmade(folder, model, rows, **fields):
    """A folder with any model and rows, which no search has to find."""
    after = Score(sum(row.score for row in rows), len(rows), all(row.agreement == 1 for row in rows), tuple(rows))
    plain = {"before": None, "changes": None, "ceiling": None, "conflicts": (), "claims": (), "after": after}
    run = {"exact": "skipped", "method": "genetic", "evaluations": 9, "seed": 0, "seconds": 1.0}
    result = Result(model=model, models=[model], max_score=len(rows), **plain | run | fields)
    provenance = {"version": "0", "kind": "boolean", "inputs": {}, "directory": "."}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "result.json").write_text(
        format_result(result, provenance | {"settings": {"seed": 0, "objects": ""}}), "utf-8"
    )
    (folder / "model.bnet").write_text(format_bnet(model), "utf-8")
    return folder


def row(name, node, agreement=1.0):
    return RowScore(str(name), "", node, "ON", agreement, 1.0, agreement, agreement, met=agreement == 1)


def add_analyses(folder, name="A"):
    """`name` stands wherever a user's text can."""
    features = [analyses.Feature("edge", f"{name} -> N{i}", f"N{i}", [name], 1, 1 - i / 4, "") for i in range(3)]
    sets = [analyses.DistinguishingSet([name], 1.0, 0.0, 0.5)]
    clusters = [analyses.Cluster(i, 2, i, [name], sets) for i in range(1, 11)]
    points = [analyses.Placed(i + 1, i // 2 + 1, float(i // 2), float(i % 3)) for i in range(20)]
    effect, blank = [[-0.5, -1.0], [-1.0, 0.25]], [[0.0, 0.0], [0.0, 0.0]]
    backgrounds = [analyses.Background(name, 1.0, effect, blank, [[None, -0.5], [-0.5, None]])]
    for found in (
        analyses.EnsembleSummary(20, False, 0.4, [], features, clusters, "MDS", points, [Claim("sampled", name)]),
        analyses.Screen(name, "lower", 20, 4, [f"{name}=0", "B=1"], backgrounds, [], [Claim("note", name)]),
        analyses.Suggestions(
            20, 30, [analyses.Suggestion(1, f"{name}=0", name, 1.0, 1.0, {"ON": 0.75, "OFF": 0.25})], []
        ),
    ):
        write_analysis(found, folder)


def edit_result(folder, **fields):
    path = folder / "result.json"
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | fields), "utf-8")
