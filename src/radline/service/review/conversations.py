"""Chat and drafts for a server, which keeps its models loaded and no conversation."""

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

from radline.domain.answers import Answer
from radline.domain.errors import ModelUnavailableError, SettingsError, StepError
from radline.domain.images import ImageKind, ImageResult, Pair
from radline.domain.settings import Settings
from radline.imaging.interface import ImageModel
from radline.service.chat import Chat, chat_model
from radline.service.images.attachments import attached_images, find_attachment, lazy_models
from radline.service.stores import existing_store

if TYPE_CHECKING:
    from radline.service.chat_model import ChatModel


class Conversations:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._image_models = settings, lazy_models(settings)
        self._model: ChatModel | None = None
        self._loading = threading.Lock()

    def ask(self, patient_id: str, question: str, earlier: Sequence[Pair]) -> Answer:
        """When the model is down the rules answer, and say so. The next question tries it afresh."""
        try:
            with self._loading:
                model = self._model = self._model or chat_model(self._settings)
            return self._chat(patient_id, earlier, model).ask(question)
        except (ModelUnavailableError, SettingsError) as error:
            self._model = None
            answer = self._chat(patient_id, earlier, None).ask(question)
            return answer.model_copy(update={"note": f"{error} This answer is from the built-in rules."})

    def draft(self, patient_id: str, image_id: str) -> ImageResult:
        with existing_store(self._settings) as store:
            images = attached_images(store, patient_id, None, self._settings, self._image_model)
        try:
            return images.draft(find_attachment(images.attachments, image_id))
        except (ModelUnavailableError, StepError) as error:
            self._image_models = lazy_models(self._settings)
            raise ModelUnavailableError(str(error)) from None

    def _chat(self, patient_id: str, earlier: Sequence[Pair], model: "ChatModel | None") -> Chat:
        return Chat(patient_id, None, self._settings, model, self._image_model).after(earlier)

    def _image_model(self, kind: ImageKind) -> ImageModel:
        with self._loading:
            return self._image_models(kind)
