"""Errors, sorted by whose fault they are. Messages never hold patient text."""


class RadlineError(Exception):
    """Something that the user can put right. The message is one sentence that names the cause."""


class InputError(RadlineError):
    """A file, folder or argument cannot be used."""


class ImageError(InputError):
    """An image is refused. The message is the reason, to follow the file's name."""


class SettingsError(RadlineError):
    """The configuration cannot be used."""


class StoreError(RadlineError):
    """The store cannot be opened or written."""


class StepError(Exception):
    """One step failed for one report or patient. The run goes on, and the output shows it."""


class UnusableReplyError(StepError):
    """The model itself answered each time, but never with what was asked."""


class NoToolsError(StepError):
    """The model or its server takes no tools."""


class ModelUnavailableError(RadlineError):
    """No call to this model can succeed, so the run stops."""


class TooLongError(StepError):
    """The prompt does not fit the model's window; a smaller part may."""


class NotFoundError(InputError):
    """The store has no such patient, row or image."""


class ConflictError(RadlineError):
    """What a person was looking at has changed, so their change was not made."""


class OutOfScopeError(NotFoundError):
    """The patient is stored, but nothing in their timeline concerns the chosen organs."""
