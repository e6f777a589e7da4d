"""The definition of a case: a function that puts load on a service, and the expected findings."""

import re
import time
from dataclasses import dataclass, field
from typing import Callable

from accuracy.capture import Bundle


def frames(*names):
    """An expression that finds any of these functions, or their closures. `[]` stands for any type arguments."""
    return "|".join(re.escape(name).replace(r"\[\]", r"\[.*\]") + r"\b" for name in names)


@dataclass
class Fault:
    kinds: list  # any of these counts as correct
    culprit: str  # searched in a finding's culprit
    proof: list  # of measure.Check


@dataclass
class Case:
    name: str  # SERVICE-NUMBER
    induced: str
    scene: Callable  # takes a load.Stage, and returns a Target that is under load
    faults: list = field(default_factory=list)  # none: healthy
    also_ok: list = field(default_factory=list)
    proof: list = field(default_factory=list)  # that a healthy case looks as it should
    capture: object = field(default_factory=Bundle)  # one of capture.py's
    lead_is_enough: bool = False  # the capture can't prove the fault, so a first finding of severity info passes
    cause: str = ""  # what an operator should be told


@dataclass
class Target:
    pid: int
    arguments: list  # for cprof-debug; a Go server's first is its pprof address


def registrar(cases):
    """Returns a decorator that adds a case to `cases`. The decorated function starts a server and loads it."""
    def case(name, induced, *faults, **truth):
        def register(start_and_load):
            def scene(stage):
                target = start_and_load(stage)
                time.sleep(3)
                return target

            cases.append(Case(name, induced, scene, list(faults), **truth))
            return start_and_load

        return register

    return case
