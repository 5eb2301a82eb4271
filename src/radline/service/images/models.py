"""Picks the model that reads an image: a trained or published one, a site's callable, or the LLM."""

import traceback
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from radline.domain.arguments import checked_arguments
from radline.domain.errors import ModelUnavailableError, SettingsError
from radline.domain.extras import require
from radline.domain.images import IMAGE_NAMES, ImageKind, ImageReading
from radline.domain.settings import BUILT_IN, Settings
from radline.imaging.folder import CARD, Card, find_folder, read_card
from radline.imaging.interface import PLUG_IN, PUBLISHED, ImageModel, ImageRequest, load_plug_in

_READINGS = TypeAdapter(list[ImageReading])
RECOMMENDED, SMALLEST = "hf:google/medgemma-1.5-4b-it", "hf:HuggingFaceTB/SmolVLM-256M-Instruct"


def require_model(kind: ImageKind, settings: Settings, command: str = "") -> None:
    """Refuses with how to get one. `command` is the one that was given, if it takes --model."""
    if model_name(kind, settings) or (kind == "cxr" and settings.llm != BUILT_IN):
        return
    how = f"run `{command} --model {SMALLEST}`" if command else f"set RADLINE_{kind.upper()}_MODEL={SMALLEST}"
    raise SettingsError(
        f"No {IMAGE_NAMES[kind]} model is set. To try a published one, with no training or account, {how}."
        f" That model (0.5 GB) is too small to trust: the one we recommend is {RECOMMENDED}, once you have"
        " accepted its licence and run `hf auth login`."
        f" Or train your own (`radline {kind} train MANIFEST --out MODEL`)."
    )


def is_published(name: str) -> bool:
    """By its prefix, or as a folder that transformers wrote."""
    folder = Path(name).expanduser()
    return name.startswith(PUBLISHED) or ((folder / "config.json").is_file() and not (folder / CARD).exists())


def model_name(kind: ImageKind, settings: Settings) -> str | None:
    return settings.cxr_model if kind == "cxr" else settings.ct_model


def card_of(kind: ImageKind, settings: Settings) -> Card | None:
    name = model_name(kind, settings)
    if not name or name.startswith(PLUG_IN) or is_published(name):
        return None
    return read_card(find_folder(name), kind)


@checked_arguments
def load_image_model(kind: ImageKind, settings: Settings | None = None) -> ImageModel:
    """Loads the configured model for X-rays or for CT.

    Args:
        kind: "cxr" for chest X-rays, or "ct".
        settings: Their `cxr_model` or `ct_model` is hf:OWNER/NAME for a published model, a folder, a trained
            model's hub name or python:MODULE:CALLABLE. With no X-ray model, the LLM reads X-rays. By
            default they come from the environment.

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
    require_model(kind, settings)
    require("imaging")
    if name is None:
        from radline.agents.images.vision import VisionLlm

        return VisionLlm(settings)
    if name.startswith(PLUG_IN):
        return partial(_checked, name, load_plug_in(name))
    if is_published(name):
        from radline.imaging.published.model import Published

        return Published(name)
    if is_published(str(folder := find_folder(name))):
        raise SettingsError(f"{name} was not trained by Radline; name it as {PUBLISHED}{name}.")
    card = read_card(folder, kind)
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
