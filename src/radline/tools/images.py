"""The image tools. Each takes a file or a read image, and a model, and marks what it returns as a model's.

The first paragraph of a tool's docstring is its description for a model.
"""

from collections.abc import Sequence
from pathlib import Path

from radline.domain.errors import ImageError, InputError, ModelUnavailableError
from radline.domain.extras import require
from radline.domain.images import ImageKind, ImageResult
from radline.domain.limits import MAX_QUESTION_CHARACTERS, MAX_QUESTIONS
from radline.imaging.interface import Image, ImageModel, ImageRequest

Source = Image | Path | str
_FIELDS_WANTED = {"report": ("report",), "ask": ("answer",), "classify": ("probabilities", "verdicts")}
_TASK_IN_WORDS = {"report": "draft reports", "ask": "answer questions", "classify": "classify"}


def draft_cxr_report(
    image: Source,
    model: ImageModel,
    indication: str = "",
    questions: Sequence[str] = (),
    extra_questions: Sequence[str] = (),
    precedents: int = 0,
) -> ImageResult:
    """Drafts a report of the attached X-ray.

    Args:
        image: A DICOM, PNG or JPEG file.
        model: From `load_image_model`, or any callable from requests to readings.
        indication: Why the X-ray was taken.
        questions: Questions to answer in place of the model's own plan.
        extra_questions: Questions to answer after the plan's.
        precedents: How many similar training cases to show.

    Returns:
        The draft in `report`, and its questions and answers in `pairs`. `notice` marks it as a model's.

    Raises:
        RadlineError: The file is refused, or the model cannot draft reports.

    Example:
        >>> import PIL.Image, radline
        >>> PIL.Image.radial_gradient("L").save("xray.png")
        >>> def model(requests):
        ...     return [radline.ImageReading(trained_on="nothing", report="Clear lungs.") for _ in requests]
        >>> radline.draft_cxr_report("xray.png", model, indication="Cough").report
        'Clear lungs.'
    """
    request = ImageRequest(
        as_image(image, "cxr"), "report", indication, tuple(questions), tuple(extra_questions), precedents
    )
    return _run(model, [request])[0]


def ask_cxr(image: Source, model: ImageModel, question: str, indication: str = "") -> ImageResult:
    """Puts one question to the attached X-ray.

    Args:
        image: A DICOM, PNG or JPEG file.
        model: From `load_image_model`, or any callable from requests to readings.
        question: What to ask, in English.
        indication: Why the X-ray was taken.

    Returns:
        The model's `answer`, with the `question`. `notice` marks it as a model's.

    Raises:
        RadlineError: The file or the question is refused, or the model cannot answer questions.

    Example:
        >>> import PIL.Image, radline
        >>> PIL.Image.radial_gradient("L").save("xray.png")
        >>> def model(requests):
        ...     return [radline.ImageReading(trained_on="nothing", answer="No.") for _ in requests]
        >>> radline.ask_cxr("xray.png", model, "Is there a pneumothorax?").answer
        'No.'
    """
    return _run(model, [ImageRequest(as_image(image, "cxr"), "ask", indication, (question,))])[0]


def classify_cxr(images: Sequence[Source], model: ImageModel) -> list[ImageResult]:
    """Gives the probability of each class in the attached X-ray.

    Args:
        images: DICOM, PNG or JPEG files. The model gets them as one batch.
        model: From `load_image_model`, or any callable from requests to readings.

    Returns:
        A result for each image, in order, with `probabilities` by class. A model that has none to give
        fills in `verdicts` instead.

    Raises:
        RadlineError: A file is refused, or the model cannot classify.

    Example:
        >>> import PIL.Image, radline
        >>> PIL.Image.radial_gradient("L").save("xray.png")
        >>> def model(requests):
        ...     chances = {"Cardiomegaly": 0.2}
        ...     return [radline.ImageReading(trained_on="nothing", probabilities=chances) for _ in requests]
        >>> [result.probabilities for result in radline.classify_cxr(["xray.png"], model)]
        [{'Cardiomegaly': 0.2}]
    """
    return _run(model, [ImageRequest(as_image(image, "cxr"), "classify") for image in images])


def draft_ct_report(scan: Source, model: ImageModel) -> ImageResult:
    """Drafts a report of the attached CT.

    Args:
        scan: A NIfTI file, or the folder of a DICOM series.
        model: From `load_image_model`, or any callable from requests to readings.

    Returns:
        The draft in `report`. A CPR-RAG model adds each organ's probabilities in `organs`, and the training
        cases that it drew on in `precedents`. `notice` marks it as a model's.

    Raises:
        RadlineError: The scan is refused, or the model cannot draft reports.

    Example:
        >>> import nibabel, numpy, radline
        >>> hounsfield = numpy.zeros((16, 16, 16), "int16")
        >>> hounsfield[4:12, 4:12] = -900  # a lung in soft tissue
        >>> nibabel.save(nibabel.Nifti1Image(hounsfield, numpy.eye(4)), "scan.nii.gz")
        >>> def model(requests):
        ...     return [radline.ImageReading(trained_on="nothing", report="No nodule.") for _ in requests]
        >>> radline.draft_ct_report("scan.nii.gz", model).report
        'No nodule.'
    """
    return _run(model, [ImageRequest(as_image(scan, "ct"), "report")])[0]


def as_image(source: Source, kind: ImageKind | None = None) -> Image:
    """Reads a file or folder as the given kind of image, or with no kind, as whichever it holds."""
    if isinstance(source, Image):
        if kind not in (None, source.kind):
            raise ImageError(f"{source.name} is for `radline {source.kind}`.")
        return source
    require("imaging")
    from radline.imaging.readers.files import kind_of
    from radline.imaging.readers.radiographs import read_radiograph

    try:
        if (kind or kind_of(Path(source))) == "cxr":
            return read_radiograph(Path(source))
        from radline.imaging.readers.volumes import read_volume  # slow to import, so X-rays do without

        return read_volume(Path(source))
    except ImageError as error:
        raise ImageError(f"{source}: {error}.") from None


def _run(model: ImageModel, requests: Sequence[ImageRequest]) -> list[ImageResult]:
    for request in requests:
        _check(request)
    results = []
    for request, reading in zip(requests, model(requests) if requests else [], strict=True):
        if not any(getattr(reading, name) for name in _FIELDS_WANTED[request.task]):
            raise ModelUnavailableError(f"This model does not {_TASK_IN_WORDS[request.task]}.")
        image = request.image
        results.append(
            ImageResult(
                **{**dict(reading), "warnings": (*image.warnings, *reading.warnings)},
                image=image.name,
                date=image.date,
                question=request.questions[0] if request.task == "ask" else None,
            )
        )
    return results


def _check(request: ImageRequest) -> None:
    questions = (*request.questions, *request.extra_questions)
    if len(questions) > MAX_QUESTIONS:
        raise InputError(f"A report may have {MAX_QUESTIONS} questions at most.")
    if max(map(len, (request.indication, *questions))) > MAX_QUESTION_CHARACTERS:
        raise InputError(
            f"A question or an indication may have {MAX_QUESTION_CHARACTERS:,} characters at most."
        )
    if not all(map(str.strip, questions)):
        raise InputError("A question is empty.")
