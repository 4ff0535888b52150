"""The families of rules: what can be done with the models of each kind of space."""

from pyinfer.families.family import AnyFamily
from pyinfer.model.study import AnyStudy
from pyinfer.runtime.plugins import plugin


def family_of(study: AnyStudy) -> AnyFamily:
    family: AnyFamily = plugin(__name__, study.space.family).Family(study)
    return family
