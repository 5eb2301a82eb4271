"""`radline mcp`"""

from argparse import Namespace
from contextlib import suppress

from radline.cli.settings import settings_of
from radline.domain.extras import require


def run(options: Namespace) -> int:
    settings = settings_of(options)
    require("mcp")
    from radline.mcp.server import create_server

    with suppress(KeyboardInterrupt):
        create_server(settings).run()
    return 0
