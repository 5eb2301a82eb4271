"""Picks the model that reads an image: a trained folder, a site's own callable, or the configured LLM."""

import traceback
from collections.abc import Sequence
from functools import partial

from pydantic import TypeAdapter, ValidationError

from radline.domain.errors import ModelUnavailableError, SettingsError
from radline.domain.extras import require
from radline.domain.images import ImageKind, ImageReading
from radline.domain.settings import BUILT_IN, Settings
from radline.imaging.folder import Card, find_folder, read_card
from radline.imaging.interface import PLUG_IN, ImageModel, ImageRequest, load_plug_in

_READINGS = TypeAdapter(list[ImageReading])
_HOW_TO_GET_ONE = {
    "cxr": "No X-ray model is set. Train one with `radline cxr train MANIFEST --out MODEL` and name it in"
    " --model or RADLINE_CXR_MODEL, or set RADLINE_LLM to a model that can see images.",
    "ct": "No CT model is set. Train one with `radline ct train MANIFEST --out MODEL` and name it in --model"
    " or RADLINE_CT_MODEL.",
}


def model_name(kind: ImageKind, settings: Settings) -> str | None:
    return settings.cxr_model if kind == "cxr" else settings.ct_model


def card_of(kind: ImageKind, settings: Settings) -> Card | None:
    name = model_name(kind, settings)
    return read_card(find_folder(name), kind) if name and not name.startswith(PLUG_IN) else None


def load_image_model(kind: ImageKind, settings: Settings | None = None) -> ImageModel:
    """Loads the configured model for X-rays or for CT.

    Args:
        kind: "cxr" for chest X-rays, or "ct".
        settings: Their `cxr_model` or `ct_model` is a trained folder, a hub name or python:MODULE:CALLABLE.
            With no X-ray model, the LLM reads X-rays. By default they come from the environment.

    Returns:
        A callable from a list of `ImageRequest` to a list of `ImageReading`, for `draft_cxr_report`,
        `ask_cxr`, `classify_cxr` or `draft_ct_report`.

    Raises:
        RadlineError: No model is set, it cannot be loaded, or the imaging extra is missing.

    Example:
        >>> import pathlib, PIL.Image, radline
        >>> source = '''
        ... def read(requests):
        ...     return [{"trained_on": "nothing", "report": "The lungs are clear."} for _ in requests]
        ... '''
        >>> _ = pathlib.Path("toy_model.py").write_text(source)  # its folder must be on sys.path
        >>> model = radline.load_image_model("cxr", radline.Settings(cxr_model="python:toy_model:read"))
        >>> PIL.Image.radial_gradient("L").save("xray.png")
        >>> radline.draft_cxr_report("xray.png", model).report
        'The lungs are clear.'
    """
    settings = settings or Settings()
    name = model_name(kind, settings)
    if name is None and (kind == "ct" or settings.llm == BUILT_IN):
        raise SettingsError(_HOW_TO_GET_ONE[kind])
    require("imaging")
    if name is None:
        from radline.agents.images.vision import VisionLlm

        return VisionLlm(settings)
    if name.startswith(PLUG_IN):
        return partial(_checked, name, load_plug_in(name))
    card = read_card(folder := find_folder(name), kind)
    if kind == "cxr":
        from radline.imaging.qrad.model import QRad

        return QRad(folder, card)
    from radline.imaging.cpr_rag.model import CprRag

    if settings.llm == BUILT_IN:
        return CprRag(folder, card, settings.ct_encoder)
    from radline.agents.images.ct_writer import LlmWriter

    return CprRag(folder, card, settings.ct_encoder, LlmWriter(settings))


def _checked(name: str, model: ImageModel, requests: Sequence[ImageRequest]) -> list[ImageReading]:
    try:
        readings = _READINGS.validate_python(model(requests))
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"]))
        raise ModelUnavailableError(f"{name} gave an unusable reading ({where}: {fault['msg']}).") from None
    except Exception as error:  # its message may hold patient text
        frame = traceback.extract_tb(error.__traceback__)[-1]
        raise ModelUnavailableError(
            f"{name} raised {type(error).__name__} at {frame.filename}, line {frame.lineno}."
        ) from None
    if len(readings) != len(requests):
        raise ModelUnavailableError(f"{name} gave {len(readings)} reading(s) for {len(requests)} request(s).")
    return readings
