"""The check on what a model says: what its report contradicts is rejected, and the rest is graded."""
