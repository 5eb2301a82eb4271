"""Settings: from flags, then `RADLINE_*` variables, then `.env`. `.env.example` explains each."""

from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    Field,
    PositiveFloat,
    PositiveInt,
    PrivateAttr,
    SecretStr,
    ValidationError,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from radline.domain.errors import SettingsError
from radline.domain.guidelines import NoduleGuideline

BUILT_IN = "builtin"
WordFiles = tuple[tuple[str, str], ...]
"""The name and the text of each."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="RADLINE_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
    )

    db: Path = Path("radline.db")
    organs: Annotated[tuple[str, ...] | None, NoDecode] = None
    nodule_guideline: NoduleGuideline = "fleischner"
    words: Path | None = None
    letters: Path | None = None
    site_phone: str = ""
    workers: PositiveInt | None = None
    cluster: str | None = None
    pseudonym_key: SecretStr | None = Field(default=None, min_length=16)

    llm: str = BUILT_IN
    llm_url: str | None = None
    llm_key: SecretStr | None = None
    llm_context: int | None = Field(default=None, ge=1024)
    llm_timeout: PositiveFloat = 180
    llm_concurrency: PositiveInt = 8

    lead: Literal["exam", "model", "rules"] = "exam"
    write_summary: bool = True
    send: Literal["all", "doubts"] = "all"

    extract_with: str | None = None
    name_with: str | None = None
    assign_with: str | None = None
    search_with: str | None = Field(default=None, pattern="^e5:.")

    absent_filter: Literal["aggressive", "weak"] = "aggressive"
    absent_parser: Literal["builtin", "radgraph"] = "builtin"
    add_missed: bool = True
    names_from: Literal["reports", "findings", "none"] = "reports"
    assign_per_call: Literal["all", "one"] = "all"
    assign_examples: bool = False
    assign_reports: bool = False
    e5_instruction: Literal["specific", "general"] = "specific"

    cxr_model: str | None = None
    ct_model: str | None = None
    cxr_encoder: str = "microsoft/rad-dino"
    ct_encoder: str = "facebook/dinov2-small"
    ct_generator: str = "HuggingFaceTB/SmolLM2-135M-Instruct"

    serve_token: SecretStr | None = Field(default=None, min_length=16)
    serve_idle_minutes: int = Field(default=60, ge=1)
    allow_remote: bool = False
    tracing: bool = False

    _word_files: dict[Path, WordFiles] = PrivateAttr(default_factory=dict)
    _own_model: object = PrivateAttr(default=None)

    if not TYPE_CHECKING:  # type checkers keep the signature that the fields give

        def __init__(self, **values: Any) -> None:
            """A `.env` may hold other programs' names, but an argument that is no setting is a mistake."""
            fields = type(self).model_fields
            if unknown := [name for name in values if name not in fields and not name.startswith("_")]:
                raise SettingsError(f"There is no setting {unknown[0]!r}; use {', '.join(fields)}.")
            try:
                super().__init__(**values)
            except ValidationError as error:
                fault = error.errors()[0]
                raise SettingsError(f"RADLINE_{str(fault['loc'][0]).upper()}: {fault['msg']}.") from None

    @field_validator("organs", mode="before")
    @classmethod
    def _split_at_commas(cls, value: object) -> object:
        return value.split(",") if isinstance(value, str) else value

    @field_validator("nodule_guideline", mode="before")
    @classmethod
    def _in_any_case(cls, value: object) -> object:
        return value.strip().lower() if isinstance(value, str) else value

    @property
    def own_model(self) -> object:
        """The chat model that a Python caller passed, which `llm` then names."""
        return self._own_model

    def with_model(self, name: str, own_model: object) -> "Settings":
        changed = self.model_copy(update={"llm": name})
        changed._own_model = own_model
        return changed

    def word_files(self) -> WordFiles:
        """Read once and kept, so that a run has one set of words, and a worker needs no folder."""
        if self.words is None:
            return ()
        if self.words not in self._word_files:
            self._word_files[self.words] = _read_word_files(self.words)
        return self._word_files[self.words]

    def for_upkeep(self) -> "Settings":
        """For work that nobody asked for: no model, and other processes only where they were asked for."""
        upkeep = Settings.model_construct(
            nodule_guideline=self.nodule_guideline, words=self.words, workers=self.workers or 1
        )
        upkeep._word_files = self._word_files
        return upkeep

    def shown(self) -> dict[str, Any]:
        """For people and files: keys are masked, and so is a password inside the URL."""
        shown = self.model_dump(mode="json")
        if self.llm_url and "@" in self.llm_url:
            shown["llm_url"] = (
                f"{self.llm_url.partition('//')[0]}//**********@{self.llm_url.rpartition('@')[2]}"
            )
        return shown


def _read_word_files(folder: Path) -> WordFiles:
    path, found = folder, []
    try:
        for path in sorted(folder.iterdir()):
            if path.suffix.lower() == ".toml" and not path.name.startswith("."):
                found.append((path.name, path.read_text("utf-8-sig")))
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", "it is not UTF-8")
        raise SettingsError(f"RADLINE_WORDS: cannot read {path}: {cause}.") from None
    if not found:
        raise SettingsError(f"RADLINE_WORDS: {folder} holds no .toml file.")
    return tuple(found)


def load_settings(**flags: Any) -> Settings:
    """The settings in force, given the flags that were set."""
    return Settings(**{name: value for name, value in flags.items() if value is not None})


def is_this_machine(url: str) -> bool:
    """By the address as written. A name that merely resolves to loopback today does not count."""
    try:
        host = urlsplit(url).hostname or ""
        return "\\" not in url and (host == "localhost" or ip_address(host).is_loopback)
    except ValueError:
        return False


def refuse_unless_allowed(destination: str, settings: Settings) -> None:
    if not settings.allow_remote:
        raise SettingsError(
            f"Reports would leave this machine for {destination}; RADLINE_ALLOW_REMOTE=true allows that."
        )
