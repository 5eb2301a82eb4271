"""llama.cpp in this process, as a LangChain chat model."""

import os
import re
import threading
import time
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from typing import Any

from langchain_core.exceptions import ContextOverflowError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, ChatResult

from radline.domain.errors import ModelUnavailableError
from radline.domain.extras import require
from radline.models.schemas import to_grammar

_DEFAULT_FILE = "*[Qq]4_[Kk]_[Mm].gguf"
_SHARD = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")
_ONE_AT_A_TIME = threading.RLock()
"""llama.cpp is not thread-safe."""


class InProcessChat(BaseChatModel):
    source: str
    """A GGUF file, or a hub name as OWNER/REPOSITORY[/FILE]."""
    context: int
    reply_tokens: int
    timeout: float

    @property
    def _llm_type(self) -> str:
        return "llamacpp"

    @cached_property
    def llama(self) -> Any:
        library, path = require("local"), Path(self.source).expanduser()
        threads = os.cpu_count()
        options = {
            "n_ctx": self.context,
            "n_gpu_layers": -1,
            "n_threads": min(threads or 1, 8),
            "verbose": False,
        }
        is_hub_name = not path.exists() and "/" in self.source and not self.source.startswith(("/", ".", "~"))
        try:
            llama = library.Llama(_download(self.source) if is_hub_name else str(path), **options)
        except Exception as error:  # the hub's and the loader's errors share no base class
            cause = str(error).partition("\n")[0]
            raise ModelUnavailableError(f"Cannot load llamacpp:{self.source}: {cause}") from None
        if "think" in (template := llama.metadata.get("tokenizer.chat_template", "")):
            llama.chat_handler = _without_thought(llama, template)
        return llama

    def get_num_tokens(self, text: str) -> int:
        with _ONE_AT_A_TIME:
            return len(self.llama.tokenize(text.encode(), add_bos=False))

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **options: Any,
    ) -> ChatResult:
        # llama-cpp-python's own JSON mode constrains nothing, so the grammar is built here.
        schema = options.get("schema")
        grammar = (
            require("local").LlamaGrammar.from_string(to_grammar(schema), verbose=False) if schema else None
        )
        with _ONE_AT_A_TIME:
            try:
                text, finish = self._complete(convert_to_openai_messages(messages), grammar, options)
            except ValueError as error:
                raise ContextOverflowError(str(error)) if "context window" in str(error) else error from None
            used, written = self.llama.n_tokens, self.get_num_tokens(text)
        usage = {"input_tokens": max(0, used - written), "output_tokens": written, "total_tokens": used}
        reply = AIMessage(text, response_metadata={"finish_reason": finish}, usage_metadata=usage)
        return ChatResult(generations=[ChatGeneration(message=reply)])

    def _complete(self, messages: Any, grammar: Any, options: dict[str, Any]) -> tuple[str, str | None]:
        """The time limit runs from the first token, as reading a long prompt cannot be interrupted."""
        pieces, finish, deadline = [], None, None
        stream = self.llama.create_chat_completion(
            messages,
            grammar=grammar,
            temperature=options.get("temperature", 0),
            seed=0,
            max_tokens=options.get("max_tokens", self.reply_tokens),
            stream=True,
        )
        for chunk in stream:
            deadline = deadline or time.monotonic() + self.timeout
            if time.monotonic() > deadline:
                raise TimeoutError
            pieces.append(chunk["choices"][0]["delta"].get("content") or "")
            finish = chunk["choices"][0]["finish_reason"]
        return "".join(pieces), finish


def _download(name: str) -> str:
    """The path of the hub's file, or of its first shard, beside which llama.cpp finds the others."""
    import huggingface_hub as hub

    owner, repository, *file = name.split("/", 2)
    repository, wanted = f"{owner}/{repository}", _SHARD.sub("", file[0]) if file else _DEFAULT_FILE
    files = sorted(path for path in hub.list_repo_files(repository) if fnmatch(_SHARD.sub("", path), wanted))
    if (found := len({_SHARD.sub("", path) for path in files})) != 1:
        raise ValueError(f"{found} of its models match {wanted}; name one as OWNER/REPOSITORY/FILE.")
    first, *_ = [hub.hf_hub_download(repository, path) for path in files]
    return first


def _without_thought(llama: Any, template: str) -> Any:
    """The grammar leaves no place for a think block, so the prompt must not leave the model expecting one."""
    formats = require("local").llama_chat_format
    end, start = (
        llama.detokenize([token], special=True).decode() if token >= 0 else ""
        for token in (llama.token_eos(), llama.token_bos())
    )
    render = formats.Jinja2ChatFormatter(template, end, start, stop_token_ids=[llama.token_eos()])

    def format_chat(**chat: Any) -> Any:
        rendered = render(**chat, enable_thinking=False)
        if rendered.prompt.rstrip().endswith("<think>"):  # a template that has no switch
            rendered.prompt += "\n</think>\n\n"
        return rendered

    return formats.chat_formatter_to_chat_completion_handler(format_chat)
