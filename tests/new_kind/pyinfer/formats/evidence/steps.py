from pyinfer.evidence.steps import Step, Steps
from pyinfer.formats.evidence.cells import Reader
from pyinfer.formats.evidence.conditions import parse_condition


class StepReader(Reader):
    row_type, expects = Step, "single updates need the columns Name, From, Updated and Next"

    def recognises(self, cells, doubt):
        return cells == ["Name", "From", "Updated", "Next"]

    def read(self, table):
        return [
            Step(name, parse_condition([state], self.names, where), self.names.node(node, where), int(value))
            for where, (name, state, node, value) in table.rows
        ]

    def block(self, rows, alone):
        return Steps(rows)
