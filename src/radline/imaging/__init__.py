"""Reads images, and trains and runs the models that draft from them. It never imports LangChain."""
