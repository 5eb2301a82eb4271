"""`radline explain`"""

from argparse import Namespace

from radline.cli.talking import say
from radline.domain.errors import InputError
from radline.domain.limits import MAX_EXPLAINED_CHARACTERS
from radline.domain.settings import load_settings
from radline.nlp.explanation import explain
from radline.nlp.words.site import using_words
from radline.views.explanation import explanation_lines


def run(options: Namespace) -> int:
    sentence, exam = (text.encode(errors="replace").decode() for text in (options.sentence, options.exam))
    if not sentence.strip() or len(sentence) + len(exam) > MAX_EXPLAINED_CHARACTERS:
        raise InputError(f"Give a sentence or a few, of {MAX_EXPLAINED_CHARACTERS} characters at most.")
    with using_words(load_settings()):
        explanation = explain(sentence, exam)
    if options.json:
        print(explanation.model_dump_json())
    else:
        say(*explanation_lines(explanation))
    return 0
