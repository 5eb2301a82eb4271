"""`radline serve`"""

import socket
import sys
from argparse import Namespace
from contextlib import suppress

import uvicorn

from radline.cli.settings import settings_of
from radline.domain.errors import InputError, SettingsError
from radline.domain.settings import is_this_machine
from radline.service.charts import cohort
from radline.service.review.uploads import clear_abandoned_uploads
from radline.service.stores import existing_store
from radline.store.database import is_read_only, open_store
from radline.web.app import create_app
from radline.web.guard import Access


def run(options: Namespace) -> int:
    settings = settings_of(options)
    token = settings.serve_token.get_secret_value() if settings.serve_token else None
    host = f"[{options.host}]" if ":" in options.host else options.host
    is_local = is_this_machine(f"//{host}")
    if not token and (options.allow_host or not is_local):
        raise SettingsError(
            "To be reached from elsewhere, set RADLINE_SERVE_TOKEN to a secret of 16 characters or more."
        )
    names = [*options.allow_host, *([] if is_local else [options.host, socket.gethostname()])]
    access = Access(token, names, is_configured=True) if token else Access()
    app = create_app(settings, access)
    clear_abandoned_uploads(settings.db)
    try:
        family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
        listener = socket.create_server((options.host, options.port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on port {options.port}: {getattr(error, 'strerror', error)}."
        ) from None
    # asyncio leaves this off for a socket made here, and each reply would wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # The store is held open, or each request would make SQLite's log anew.
    with listener, open_store(settings.db), existing_store(settings) as store:
        cohort(store, settings)  # so that the first list is as quick as the rest
        secret = "" if access.is_configured else f"?token={access.token}"
        address = f"http://{host}:{listener.getsockname()[1]}/{secret}"
        print(f"The workspace is at {address}  Ctrl-C stops it.", flush=True)
        if is_read_only(settings.db):
            print("radline: the store is read-only, so who opens a patient is not recorded.", file=sys.stderr)
        # No log of requests: an address holds a patient's id, or the token.
        config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=3)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
    return 0
