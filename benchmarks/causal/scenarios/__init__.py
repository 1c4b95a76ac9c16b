"""Scenario files: which faults are composed on which family and teams, and for which splits."""

from collections.abc import Collection
from functools import cache
from importlib.resources import files
from typing import Annotated, Literal

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict

from benchmarks.causal.families import families
from benchmarks.causal.faults import fault_kinds
from benchmarks.causal.teams import SHAPES

Split = Literal["dev", "hidden"]


def _one_of(name: str, known: Collection[str]) -> str:
    if name not in known:
        raise ValueError(f"{name!r:.60} is not one of {', '.join(known)}")
    return name


FamilyName = Annotated[str, AfterValidator(lambda name: _one_of(name, families()))]
ShapeName = Annotated[str, AfterValidator(lambda name: _one_of(name, SHAPES))]
FaultKind = Annotated[str, AfterValidator(lambda name: _one_of(name, fault_kinds()))]


class Declared(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class FaultChoice(Declared):
    kind: FaultKind
    persistent: bool = False


class Scenario(Declared):
    """`fault` is aimed to break the task; some of `background` are placed where they do not."""

    name: str
    fault: FaultChoice
    background: tuple[FaultChoice, ...] = ()
    shapes: tuple[ShapeName, ...] = tuple(SHAPES)
    splits: tuple[Split, ...] = ("dev", "hidden")


class ScenarioFile(Declared):
    format: Literal[1]
    family: FamilyName
    scenarios: tuple[Scenario, ...]


@cache
def scenarios_of(split: Split) -> tuple[tuple[str, Scenario], ...]:
    """Each scenario of the split, with its family, from every YAML file in this folder."""
    paths = sorted(files(__name__).iterdir(), key=lambda path: path.name)
    texts = [path.read_text("utf-8") for path in paths if path.name.endswith(".yaml")]
    loaded = [ScenarioFile.model_validate(yaml.safe_load(text)) for text in texts]
    return tuple((file.family, s) for file in loaded for s in file.scenarios if split in s.splits)
