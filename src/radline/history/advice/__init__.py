"""What became of the advice that reports gave."""
