"""Reads reports for the image models: labels, organs and topics, sentence by sentence."""
