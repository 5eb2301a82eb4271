"""The image tools. Each takes a file or a read image, and a model, and marks what it returns as a model's.

The first paragraph of a tool's docstring is its description for a model.
"""

import datetime
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from radline.domain.arguments import checked_arguments
from radline.domain.errors import ImageError
from radline.domain.extras import require
from radline.domain.images import ImageKind, ImageResult
from radline.domain.timelines import Timeline
from radline.imaging.interface import Image, ImageModel, ImageRequest
from radline.tools.running import run_model

Source = Image | Path | str


@checked_arguments
def draft_cxr_report(
    image: Source,
    model: ImageModel,
    indication: str = "",
    questions: Sequence[str] = (),
    extra_questions: Sequence[str] = (),
    precedents: int = 0,
    *,
    timeline: Timeline | None = None,
    prior: Source | None = None,
    date: datetime.date | None = None,
) -> ImageResult:
    """Drafts a report of the attached X-ray.

    Args:
        image: A DICOM, PNG or JPEG file.
        model: From `load_image_model`, or any callable from requests to readings.
        indication: Why the X-ray was taken.
        questions: Questions to answer in place of the model's own plan.
        extra_questions: Questions to answer after the plan's.
        precedents: How many similar training cases to show.
        timeline: The patient's, from `load_timeline`. Only reports from before the image's date count.
        prior: An earlier X-ray of the same patient.
        date: In place of the date in the image's header, or of today.

    Returns:
        The draft in `report`, and its questions and answers in `pairs`. `notice` marks it as a model's.
        With a timeline, `comparison` has what the reports said, and a checklist of lesions.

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
    asked = (indication, tuple(questions), tuple(extra_questions), precedents)
    return _run(model, [ImageRequest(_dated(image, "cxr", date), "report", *asked)], timeline, prior)[0]


@checked_arguments
def ask_cxr(
    image: Source,
    model: ImageModel,
    question: str,
    indication: str = "",
    *,
    timeline: Timeline | None = None,
    prior: Source | None = None,
) -> ImageResult:
    """Puts one question to the attached X-ray.

    Args:
        image: A DICOM, PNG or JPEG file.
        model: From `load_image_model`, or any callable from requests to readings.
        question: What to ask, in English.
        indication: Why the X-ray was taken.
        timeline: The patient's, from `load_timeline`. Only reports from before the image's date count.
        prior: An earlier X-ray of the same patient.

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
    return _run(
        model, [ImageRequest(as_image(image, "cxr"), "ask", indication, (question,))], timeline, prior
    )[0]


@checked_arguments
def classify_cxr(
    images: Sequence[Source],
    model: ImageModel,
    *,
    timeline: Timeline | None = None,
    prior: Source | None = None,
) -> list[ImageResult]:
    """Gives the probability of each class in the attached X-ray.

    Args:
        images: DICOM, PNG or JPEG files. The model gets them as one batch.
        model: From `load_image_model`, or any callable from requests to readings.
        timeline: The patient's, from `load_timeline`. Only reports from before the image's date count.
        prior: An earlier X-ray of the same patient.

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
    return _run(
        model, [ImageRequest(as_image(image, "cxr"), "classify") for image in images], timeline, prior
    )


@checked_arguments
def draft_ct_report(
    scan: Source,
    model: ImageModel,
    *,
    timeline: Timeline | None = None,
    prior: Source | None = None,
    date: datetime.date | None = None,
) -> ImageResult:
    """Drafts a report of the attached CT.

    Args:
        scan: A NIfTI file, or the folder of a DICOM series.
        model: From `load_image_model`, or any callable from requests to readings.
        timeline: The patient's, from `load_timeline`. Only reports from before the image's date count.
        prior: An earlier CT of the same patient.
        date: In place of the date in the image's header, or of today.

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
    return _run(model, [ImageRequest(_dated(scan, "ct", date), "report")], timeline, prior)[0]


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


def _dated(source: Source, kind: ImageKind, date: datetime.date | None) -> Image:
    image = as_image(source, kind)
    return replace(image, date=date) if date else image


def _run(
    model: ImageModel, requests: Sequence[ImageRequest], timeline: Timeline | None, prior: Source | None
) -> list[ImageResult]:
    earlier = as_image(prior, requests[0].image.kind) if prior and requests else None
    return run_model(model, [replace(request, prior=earlier) for request in requests], timeline)
