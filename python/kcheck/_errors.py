class KcheckError(Exception):
    """The base of kcheck's exceptions.

    It is no RuntimeError, which autotuners take for a bad configuration and swallow.
    """


class InputError(KcheckError, ValueError):
    """The source does not compile, or the launch makes no sense."""


class IncompatibleFramework(KcheckError):
    """The installed framework lacks something that an adapter relies on."""


class UnknownContents(KcheckError):
    """With no GPU, a program reads a value that nothing computed."""


class UncheckedWarning(UserWarning):
    """A session saw kernels that it could not check."""


class Inexpressible(Exception):
    """A generator's launch cannot be stated in a manifest; the message says which part."""
