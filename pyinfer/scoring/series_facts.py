"""A series as facts for series.lp, whether the rules are given or sought."""

from pyinfer.dynamics.subspaces import Subspaces
from pyinfer.evidence.series import Course
from pyinfer.model.options import Steps
from pyinfer.runtime.driver import quoted


def add_course(facts: Subspaces, course: Course, steps: Steps) -> int:
    """Its number. Only the nodes that lead to a row's values are followed, unless a state must be fixed."""
    still = sum(point.fixed for point in course.points)
    seen = (node for point in course.points for node, _ in point.values)
    condition = facts.condition(course.condition, [*(facts.wiring.nodes if still else seen), *dict(course.condition)])
    number = facts.new("course", condition, steps, course.ticks[-1])
    facts.size += facts.view_size * (course.ticks[-1] + still)
    for tick, moment in zip(course.ticks, course.moments):
        for point in moment:
            facts.add("moment", name := quoted(point.id), number, tick)
            facts.add_values("seen", name, values=((node, int(v)) for node, v in point.values if v in (0, 1)))
            for node in sorted(point.defied):
                facts.add("defies", name, quoted(node))
            for flag in ["still"] * point.fixed + ["inexact"] * point.noisy:
                facts.add(flag, name)
    return number
