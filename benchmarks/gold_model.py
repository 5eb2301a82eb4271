"""What the check costs a perfect model, and what sending it only doubts saves.

Usage: gold_model.py CASE...

A scripted server answers with the cases' gold labels, on default settings. Tokens are characters over four.
It writes an empty summary, which is never checked, so a real model needs more tokens for all reports.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from compile_cases import compile_cases

from radline import Settings, run_timelines
from radline.cli.main import main

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.gold_model import GoldModel
from support.servers import scripted_server


def measure(folder: Path) -> None:
    gold, characters = GoldModel(folder), []

    def counting(request):
        reply = gold(request)
        characters.append(
            len(json.dumps(reply)) + sum(len(one["content"]) for one in request.body["messages"])
        )
        return reply

    with scripted_server(counting) as server:
        model = {"llm": "openai:gold", "llm_url": server.url}
        modes = {
            "rules": {},
            "all": model,
            "all, no summary": model | {"write_summary": False},
            "doubts": model | {"send": "doubts"},
        }
        for name, options in modes.items():
            settings = Settings(db=folder / f"{name}.db", **options)
            characters.clear()
            run_timelines(folder / "reports.csv", out=folder / name, formats=["jsonl"], settings=settings)
            print(f"{name}: {len(characters)} calls, {sum(characters) // 4} tokens", flush=True)
            main(
                [
                    "eval",
                    str(folder / "gold.jsonl"),
                    "--timelines",
                    str(folder / name / "timelines.jsonl"),
                    "--json",
                ]
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["XDG_CACHE_HOME"] = temporary  # so that the exam is sat afresh, and leaves nothing
        compile_cases(Path(temporary), sys.argv[1:])
        measure(Path(temporary))
