"""Who needs a call, why, and how soon."""
