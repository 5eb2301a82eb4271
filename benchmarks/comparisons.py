"""Counts the reports that may hold a comparison or a date, before and after scrubbing, and prints each
sentence that still may, for reading. The check is a wide net that shares nothing with the scrubber.

Usage: comparisons.py FILE, with a report or a draft on each line
"""

import re
import sys
from collections import Counter
from pathlib import Path

from radline.imaging.labels.comparisons import without_comparison

SUSPECT = re.compile(
    r"""\b(prior|previous|earlier|compar|interval|interim|since|again|still|stable|stabili|unchang|no\ change
    |persist|remain|redemonstr|improv|worsen|progress|regress|resol[uv]|recurr|remov|no\ longer|new(ly)?\b
    |now\b|(in|de)creased?\ in\ (size|number)|larger|smaller|yesterday|ago\b
    |last\ (exam|study|week|month|year)|(19|20)\d\d\b|\d+[/-]\d+[/-]\d+|january|february|march|april|june
    |july|august|september|october|november|december)|\[date]""",
    re.IGNORECASE | re.VERBOSE,
)

if __name__ == "__main__":
    written = Path(sys.argv[1]).read_text("utf-8").splitlines()
    kept = list(map(without_comparison, written))
    left = Counter(s for text in kept for s in re.split(r"(?<=[.?])\s+", text) if SUSPECT.search(s))
    for sentence, count in left.most_common():
        print(count, sentence)
    before, after = (sum(bool(SUSPECT.search(text)) for text in texts) for texts in (written, kept))
    print(f"Of {len(written)}, {before} are suspect as written and {after} once scrubbed")
