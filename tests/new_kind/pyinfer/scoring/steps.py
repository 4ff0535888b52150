from pyinfer.model.evidence import describe
from pyinfer.model.findings import RowScore, Score


def score(model, block):
    rows = []
    for row in block.rows:
        met = (value := model[row.node](dict(row.state))) == row.value
        labels = (row.id, describe(row.state), row.node, str(row.value), value)
        rows.append(RowScore(*labels, 1.0, float(met), float(met), kind=block.kind, met=met))
    return Score.of(rows)
