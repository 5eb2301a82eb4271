"""What `radline cxr` and `radline ct` share."""

import shlex
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from radline.domain.documents import Problem
from radline.domain.errors import ImageError, InputError, StepError
from radline.domain.images import ImageKind, ImageResult
from radline.domain.settings import Settings
from radline.imaging.folder import read_card
from radline.imaging.interface import Image, ImageModel
from radline.imaging.options import Options
from radline.nlp.words.site import using_words
from radline.service.images.attachments import stored_patient
from radline.service.images.models import load_image_model, require_model
from radline.tools.images import as_image
from radline.views.drafts import draft_lines
from radline.views.terminal import printable

TrainingOptions = TypeVar("TrainingOptions", bound=Options)
Tool = Callable[[list[Image], ImageModel], Sequence[ImageResult]]
_PROBLEMS_SHOWN = 20


def read_each(
    kind: ImageKind,
    paths: Sequence[Path | str],
    tool: Tool,
    options: Namespace,
    settings: Settings,
    batch: int = 1,
) -> int:
    """A refused image is named and the rest go on. The model loads only once there is an image for it."""

    @cache
    def model() -> ImageModel:
        given = [*map(str, paths[:1]), *([options.question] if options.action == "ask" else [])]
        require_model(kind, settings, shlex.join(["radline", kind, options.action, *given]))
        return load_image_model(kind, settings)

    done = 0
    for start in range(0, len(paths), batch):
        if images := list(_readable(kind, paths[start : start + batch], getattr(options, "patient", None))):
            try:
                results = tool(images, model())
            except StepError as error:
                _complain(f"{images[0].name}: {error}.")
                continue
            for result in results:
                _print(result, options.json)
            done += len(results)
    return 0 if done == len(paths) else 1 if done else 2


def draft_each(
    kind: ImageKind, tool: Callable[..., ImageResult], options: Namespace, settings: Settings
) -> int:
    """`tool` takes an image and a model, and then what is known of the patient."""
    prior = as_image(options.prior, kind) if options.prior else None
    known = stored_patient(options.patient, settings) if options.patient else None
    if options.patient and not (known and known.timeline):
        _complain("the store has no timeline for that patient, so there is no comparison.")

    def draft(images: list[Image], model: ImageModel) -> list[ImageResult]:
        (image,), date = images, options.date or images[0].date
        header_id = image.patient_id if image.patient_id != options.patient else None
        # An undated file may itself be the last attached.
        earlier = prior or (known.prior(kind, date, header_id) if known and date else None)
        return [tool(image, model, timeline=known and known.timeline, prior=earlier, date=date)]

    with using_words(settings):
        return read_each(kind, options.images, draft, options, settings)


def _readable(kind: ImageKind, paths: Sequence[Path | str], patient: str | None) -> Iterable[Image]:
    for path in paths:
        try:
            image = as_image(path, kind)
        except ImageError as error:
            _complain(str(error))
        else:
            yield replace(image, other_id=patient)


def _print(result: ImageResult, as_json: bool) -> None:
    if as_json:
        print(result.model_dump_json(exclude_none=True), flush=True)
        return
    print(*(printable(line).plain for line in draft_lines(result)), sep="\n")
    if result.pairs:
        print(
            "\nQuestions, which --question replaces:",
            *(printable(p.question).plain for p in result.pairs),
            sep="\n  ",
        )
    print(flush=True)


def training_options(kind: type[TrainingOptions], options: Namespace, **defaults: str) -> TrainingOptions:
    given = {name: value for name, value in vars(options).items() if value is not None}
    try:
        return kind.model_validate(defaults | given)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"--{str(first['loc'][0]).replace('_', '-')}: {first['msg']}.") from None


def report_training(folder: Path, problems: Sequence[Problem]) -> int:
    card = read_card(folder)
    print(printable(f"Trained on {card.trained_on}.").plain)
    if card.scores:
        print(
            f"On {card.scored_on}:", *(f"{name} {value:g}" for name, value in card.scores.items()), sep="\n  "
        )
    print(f"The model is in {folder}. Treat that folder as patient data.")
    return report_problems(problems)


def report_problems(problems: Sequence[Problem]) -> int:
    for problem in problems[:_PROBLEMS_SHOWN]:
        _complain(f"skipped {problem}.")
    if len(problems) > _PROBLEMS_SHOWN:
        _complain(f"skipped {len(problems) - _PROBLEMS_SHOWN} more rows.")
    return 1 if problems else 0


def _complain(message: str) -> None:
    print(printable(f"radline: {message}").plain, file=sys.stderr)
