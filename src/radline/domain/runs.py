"""What a long job reports: its progress, a run's counts, and an evaluation's scores."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from radline.domain.documents import Note, Problem
from radline.domain.ledger import Outcome, Tally


class Run(BaseModel):
    """The counts are of reports, except where they say otherwise. It is also `run.json`."""

    import_id: str | None = None
    """What `radline imports undo` takes."""
    finished: bool = False
    outcomes: dict[Outcome, int] = {}
    """What became of the items of input. The counts below also cover its patients' earlier reports."""
    tally: Tally = Tally()
    patients: int = 0
    out_of_scope: int = 0
    """Patients who are stored, but left out of the output: none of their exams concerns its organs."""
    read: int = 0
    reused: int = 0
    set_aside: int = 0
    skipped: int = 0
    failed: int = 0
    duplicates: int = 0
    superseded: int = 0
    pathology: int = 0
    regrouped: int = 0
    """Patients whose rows the built-in engine made, because a model's naming or assignment failed."""
    doubts: int = 0
    kept: int = 0
    """Patients whose timeline a model had made, and which this run, having no model, left as it was."""
    replaced: int = 0
    """Such patients whose reports had changed, so that the built-in engine read those and regrouped."""
    notices: tuple[str, ...] = ()
    lead: str | None = None
    """Whether the model led, and why."""
    calls: int = 0
    """To models. In a dry run, this and the tokens are estimates."""
    input_tokens: int = 0
    output_tokens: int = 0
    pseudonymised: bool = False
    settings: dict[str, Any] = {}
    patient_ids: list[str] = Field(default=[], exclude=True)
    problems: list[Problem] = Field(default=[], exclude=True)
    notes: list[Note] = Field(default=[], exclude=True)

    def add_problem(self, problem: Problem) -> None:
        self.problems.append(problem)
        self.set_aside += problem.kind == "set aside"
        self.skipped += problem.kind == "skipped"
        self.failed += problem.kind == "failed"
        self.doubts += problem.kind == "doubt"
        self.replaced += problem.kind == "replaced"

    @property
    def needs_a_look(self) -> bool:
        return bool(self.skipped or self.failed or self.regrouped or self.doubts or self.replaced)


Progress = Callable[[str, int, int | None], None]
"""Called with a stage's name, how much of it is done, and how much there is if that is known."""


def no_progress(stage: str, done: int, total: int | None) -> None:
    pass


class Result(NamedTuple):
    table: str
    row: str
    scores: dict[str, float]
