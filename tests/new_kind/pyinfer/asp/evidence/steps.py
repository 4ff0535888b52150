from pyinfer.asp.core import encoder
from pyinfer.runtime.driver import quoted


class Encoder(encoder.Encoder):
    stepwise = ("dynamics/evaluation", "evidence/steps")

    def begin(self):
        for row in self.block.rows:
            number = self.facts.new("update", quoted(row.id), quoted(row.node), row.value)
            self.facts.add_values("may", number, values=row.state)
