"""Keeps patient text on this machine unless a setting lets it leave."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from radline.domain.errors import SettingsError
from radline.domain.settings import Settings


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
