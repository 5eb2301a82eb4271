"""Settings: from arguments, then `RADLINE_*` variables, then `.env`."""

from pathlib import Path
from typing import Any

from pydantic import PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from radline.domain.errors import SettingsError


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
    workers: PositiveInt | None = None
    """Processes for the built-in engine; all cores by default."""


def load_settings(**flags: Any) -> Settings:
    """The settings in force, given the flags that were set."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        raise SettingsError(f"RADLINE_{str(fault['loc'][0]).upper()}: {fault['msg']}.") from None
