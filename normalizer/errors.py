"""What the package raises and warns with."""


class InputError(ValueError):
    """The input cannot be used. The message names the cause and, where there is one, the place."""


class NotALogError(InputError):
    """The file is of some other kind."""


class ContradictionError(InputError):
    """The counts contradict each other, and the caller asked for `strict=True`."""


class ContradictionWarning(UserWarning):
    """The counts contradict each other, so a bucket was clamped at 0."""


class LogWarning(UserWarning):
    """Some of a log could not be read or written, or holds counts that contradict each other."""


class DialectWarning(UserWarning):
    """A dialect has no field for one of the buckets, so it counts as plain input or output."""
