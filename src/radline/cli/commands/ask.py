"""`radline ask`"""

import json
import sys
from argparse import Namespace
from collections import defaultdict

from pydantic import BaseModel, ValidationError

from radline.cli.settings import settings_of
from radline.domain.answers import Answer
from radline.domain.errors import InputError, RadlineError, SettingsError, StoreError
from radline.domain.images import Pair
from radline.domain.settings import Settings
from radline.readers.files import Source, UnreadableError
from radline.service.batch.failures import fault_of
from radline.service.chat import Chat, ask, chat_model
from radline.views.terminal import print_answer


class _Asked(BaseModel, coerce_numbers_to_str=True):
    patient_id: str
    question: str
    conversation: str | None = None


def run(options: Namespace) -> int:
    settings = settings_of(options)
    if bool(options.batch) == (options.question is not None) or (options.batch and options.patient):
        raise InputError('Give PATIENT "QUESTION", or --batch FILE.')
    if options.batch:
        return _batch(options, settings)
    answer = ask(options.patient, options.question, options.as_of, settings)
    if options.json:
        _print_json(answer)
    else:
        print_answer(answer)
    return 0


def _batch(options: Namespace, settings: Settings) -> int:
    """A line out for each line in, so that the two files stay in step."""
    try:
        lines = [(n, line) for n, line in enumerate(Source(options.batch).lines(), 1) if line.strip()]
    except (OSError, UnreadableError) as error:
        raise InputError(f"Cannot read {options.batch}: {getattr(error, 'strerror', error)}.") from None
    if not lines:
        raise InputError(f"{options.batch} holds no question.")
    model, status = chat_model(settings), 0
    conversations: dict[tuple[str, str], list[Pair]] = defaultdict(list)
    for number, line in lines:
        try:
            asked = _Asked.model_validate_json(line)
            chat = Chat(asked.patient_id, options.as_of, settings, model)
            turns = [] if asked.conversation is None else conversations[asked.patient_id, asked.conversation]
            answer = chat.after(turns).ask(asked.question)
            turns += [] if answer.draft else [Pair(question=asked.question, answer=answer.answer)]
        except (SettingsError, StoreError):
            raise  # every line would fail alike
        except Exception as error:
            cause = _cause(error)
            print(f"radline: {options.batch}, line {number}: {cause}", file=sys.stderr)
            answer, status = Answer(answer=cause, verdict="not_understood"), 1
        _print_json(answer)
    return status


def _cause(error: Exception) -> str:
    """Without the line's own words, which may be about a patient."""
    if isinstance(error, RadlineError):
        return str(error)
    if not isinstance(error, ValidationError) or error.title != _Asked.__name__:
        return f"A fault in Radline kept this question from being answered ({fault_of(error)})."
    fault = error.errors()[0]
    where = f"{fault['loc'][0]}: " if fault["loc"] else ""
    return f"It needs patient_id and question, as JSON, one object on each line ({where}{fault['msg']})."


def _print_json(answer: Answer) -> None:
    """In ASCII, so that no terminal's encoding can lose a character."""
    print(json.dumps(answer.model_dump(mode="json"), separators=(",", ":")), flush=True)
