"""`radline chat`"""

import sys
from argparse import Namespace
from contextlib import suppress

from radline.cli.settings import settings_of
from radline.domain.errors import InputError
from radline.service.chat import Chat, chat_model
from radline.views.terminal import print_answer


def run(options: Namespace) -> int:
    settings = settings_of(options)
    chat = Chat(options.patient, options.as_of, settings, chat_model(settings))
    print('Ask about this patient, or type "summarise". "exit" ends the chat.', file=sys.stderr)
    with suppress(EOFError, KeyboardInterrupt):
        while (words := input("> ").strip()).lower() not in ("exit", "quit"):
            try:
                if words:
                    print_answer(chat.ask(words, lambda step: print(f"({step})", file=sys.stderr)))
            except InputError as error:
                print(error, file=sys.stderr)
    return 0
