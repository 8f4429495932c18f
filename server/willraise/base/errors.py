"""The exceptions that cross layers."""


class WillraiseError(Exception):
    """willraise can't do what was asked. The message is one line that names the cause."""


class Cancelled(BaseException):
    """The caller no longer wants the result. No handler of ordinary errors may swallow this."""
