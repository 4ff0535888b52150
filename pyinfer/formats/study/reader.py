"""Recognises the kind of a study from its files, and reads it."""

from typing import TYPE_CHECKING

from pyinfer.formats.problem import Problem
from pyinfer.formats.study import rules as boolean_study
from pyinfer.formats.study import tissue as trajectory_study
from pyinfer.formats.study import weighted as multilevel_study

if TYPE_CHECKING:
    from pyinfer.kinds import AnyStudy


def read_study(problem: Problem) -> "AnyStudy":
    if multilevel_study.recognises(problem):
        return multilevel_study.read(problem)
    if trajectory_study.recognises(problem):
        return trajectory_study.read(problem)
    return boolean_study.read(problem)
