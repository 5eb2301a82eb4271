"""A patient's history in a few short paragraphs, for a clinic note."""

from radline.history.summary.composing import essentials, summary
from radline.history.summary.stated import latest_impression

__all__ = ["essentials", "latest_impression", "summary"]
