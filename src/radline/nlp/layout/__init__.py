"""The parts of a report: its exam, sections, forms and addenda."""
