"""Attaching images, and training, loading and scoring their models."""
