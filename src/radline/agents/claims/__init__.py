"""The check on a model's prose: each sentence cites its evidence, and is verified against it."""
