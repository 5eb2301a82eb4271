"""A run: import reports, build each patient's timeline, write the outputs."""

import os
import secrets
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel

from radline.domain.arguments import checked_arguments
from radline.domain.documents import DateOrder
from radline.domain.errors import InputError, RadlineError, SettingsError
from radline.domain.hashing import digest
from radline.domain.runs import Progress, Run, no_progress
from radline.domain.settings import Settings
from radline.history.scope import chosen_organs
from radline.models.own import with_llm
from radline.nlp.layout.exams import concerns
from radline.nlp.words.site import using_words
from radline.readers.inputs import find_files
from radline.readers.items import ReadOptions
from radline.readers.tables.reports import NO_ROWS
from radline.service.batch.building import Building, settled
from radline.service.batch.estimate import Estimate
from radline.service.batch.folder import DRAFTS, own_files
from radline.service.batch.intake import Intake
from radline.service.batch.outputs import Outputs
from radline.service.batch.rows import as_files
from radline.service.charts import cohort
from radline.service.stores import own_store, sign
from radline.service.timelines import Builder
from radline.store.database import Store, is_read_only, open_store


@checked_arguments
def run_timelines(
    *inputs: str | Path | Iterable[Any],
    out: str | Path = "out",
    formats: Iterable[str] | None = None,
    columns: Mapping[str, str] | None = None,
    dates: DateOrder | None = None,
    pseudonymise: bool = False,
    dry_run: bool = False,
    drafts: bool = False,
    carry: Sequence[str] = (),
    settings: Settings | None = None,
    llm: BaseChatModel | str | None = None,
    progress: Progress = no_progress,
) -> Run:
    """Imports reports, builds their patients' timelines and writes them, as `radline timeline` does.

    Args:
        inputs: Files, folders or globs; or tables in memory: DataFrames, or lists of dicts or of `Report`s.
        out: The folder to write to.
        formats: Any of jsonl, html, xlsx, csv and fhir.
        columns: The header of each column that Radline would not recognise, by its role.
        dates: How to read 01/02/2024, where the input does not show it.
        pseudonymise: Replace ids, shift dates and leave out free text.
        dry_run: Only count what would be read, and estimate a model's calls and tokens.
        drafts: Also write the image models' drafts of attached images.
        carry: The headers of other columns to keep with each exam.
        settings: In place of those in the environment.
        llm: A LangChain chat model of your own, or a name such as "ollama:qwen3", in place of the settings'.
        progress: Called with a stage's name, how much of it is done, and its total.

    Returns:
        The counts, and the `problems` that name what was not used.

    Example:
        >>> import radline
        >>> radline.run_timelines("examples/reports.csv", formats=["jsonl"]).patients
        12
    """
    settings = with_llm(settings, llm)
    if settings.cluster and settings.own_model is not None:
        raise SettingsError("A chat model object cannot travel to a cluster; give the model by its name.")
    chosen_organs(settings.organs)
    if drafts and pseudonymise:
        raise InputError("Drafts are free text, so they cannot be pseudonymised; leave out --drafts.")
    outputs, builder = Outputs(Path(out), formats, settings, pseudonymise), Builder(settings)
    with ExitStack() as held:
        paths, temporary = held.enter_context(as_files(inputs))
        files = _input_files(paths, Path(out), settings)
        options = ReadOptions(columns or {}, dates, loose=temporary, carry=carry)
        if dry_run:
            return refuse_if_unusable(rehearse(files, options, settings, progress, estimates=True))
        run = Run(import_id=new_import_id(), settings=settings.shown(), pseudonymised=pseudonymise)
        store = held.enter_context(own_store(settings, progress))
        outputs.claim(["problems.csv", DRAFTS] if drafts else ["problems.csv"])
        number, received = _take_in(store, files, options, run, progress, None)
        outputs.clear(received, run)
        store.finish_import(number, Building(store, builder, outputs, run, progress).build(received))
        progress("Writing", 0, None)
        _, shown, organs, run.notices = cohort(store, settings)
        if organs:
            _leave_out_others(set(shown.patient_ids()), run, outputs)
        outputs.notices = run.notices
        outputs.record(run.patient_ids)
        outputs.write_cohort(shown, run.patient_ids)
        outputs.write_problems(run.problems)
        run.finished = True
        outputs.write_run(run)
        if drafts:
            from radline.service.batch.drafts import write_drafts  # it loads the image tools

            write_drafts(store, run.patient_ids, outputs, settings)
    return run


def import_reports(
    files: list[Path],
    options: ReadOptions,
    settings: Settings,
    progress: Progress,
    import_id: str | None = None,
    by: str | None = None,
) -> Run:
    """Into the store alone, with no files written."""
    run, builder = Run(import_id=import_id or new_import_id()), Builder(settings)
    with own_store(settings, progress) as store:
        number, received = _take_in(store, files, options, run, progress, by)
        store.finish_import(number, Building(store, builder, None, run, progress).build(received))
    run.finished = True
    return run


def rehearse(
    files: list[Path], options: ReadOptions, settings: Settings, progress: Progress, estimates: bool = False
) -> Run:
    """What an import would come to, against the store as it is. Nothing is kept."""
    run, signed, organs = Run(settings=settings.shown()), sign(), chosen_organs(settings.organs)
    path = settings.db if settings.db.exists() and not is_read_only(settings.db) else None
    with using_words(settings), open_store(path) as store, store.rehearsal():
        number = store.ledger.begin(new_import_id(), signed, _names(files, options))
        received = Intake(store, number, signed, run).take(files, options, progress)
        estimate = Estimate(settings) if estimates else None
        records = (settled(patient_id, store, run) for patient_id in received)
        for record in filter(None, records):
            run.read += len(record.reports)
            if estimate:
                estimate.add(record, partial(store.results, record.reports[0].patient_id))
            if organs and not any(concerns(report.exam, report.text, organs) for report in record.reports):
                run.patients, run.out_of_scope = run.patients - 1, run.out_of_scope + 1
    return run.model_copy(update=estimate.tally) if estimate else run


def refuse_if_unusable(run: Run) -> Run:
    """When no file could be read at all."""
    is_empty = all(problem.kind != "set aside" or problem.reason == NO_ROWS for problem in run.problems)
    if (
        set(run.outcomes) <= {"skipped", "set aside"}
        and is_empty
        and all(problem.line is None for problem in run.problems)
    ):
        first, *others = [*map(str, run.problems)] or ["The input holds no report"]
        raise InputError(f"{first}; and {len(others)} more." if others else f"{first}.")
    return run


def new_import_id() -> str:
    return f"i{secrets.token_hex(4)}"


def _leave_out_others(in_scope: set[str], run: Run, outputs: Outputs) -> None:
    others = set(run.patient_ids) - in_scope
    run.patient_ids = [patient_id for patient_id in run.patient_ids if patient_id in in_scope]
    run.patients, run.out_of_scope = len(run.patient_ids), len(others)
    for patient_id in others if outputs.wants_pages else ():
        outputs.drop_page(patient_id)


def _take_in(
    store: Store, files: list[Path], options: ReadOptions, run: Run, progress: Progress, by: str | None
) -> tuple[int, Counter[str]]:
    """The import is in the ledger before its files are read, so that a kill at any point shows."""
    signed = sign(by)
    with store.transaction():
        number = store.ledger.begin(run.import_id or "", signed, _names(files, options))
    try:
        with store.transaction():
            received = Intake(store, number, signed, run).take(files, options, progress)
        if not received:
            refuse_if_unusable(run)
    except RadlineError:
        with store.transaction():
            store.ledger.set_state(number, "failed")
        raise
    return number, received


def _names(files: list[Path], options: ReadOptions) -> str:
    """Uploads lie in another folder each time."""
    loose = options.loose
    names = (p.relative_to(loose) if loose and p.is_relative_to(loose) else p.resolve() for p in files)
    return digest(
        *sorted(map(os.fsencode, names)), sum(path.stat().st_size for path in files if path.exists())
    )


def _input_files(inputs: Sequence[str | Path], out: Path, settings: Settings) -> list[Path]:
    """An input folder may also be the output folder."""
    ours = {path.resolve() for path in own_files(out)}
    files = find_files(inputs, ours=[out, settings.db])
    if not (others := [path for path in files if path.resolve() not in ours]):
        raise InputError(f"The input is Radline's own output, in {out}.")
    return others
