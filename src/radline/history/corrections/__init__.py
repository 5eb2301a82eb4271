"""People's corrections: how one is made, anchored to a report, and replayed."""
