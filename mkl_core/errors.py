"""The one error that users are meant to read."""


class InputError(ValueError):
    """The data or the settings cannot be used. The message names the cause and the way out.

    It is a `ValueError`, and ``str(error)`` is fit to show to a user.

    Examples
    --------
    >>> import mkl_core as mkl
    >>> try:
    ...     mkl.Gaussian(-1)
    ... except mkl.InputError as error:
    ...     print(error)
    The Gaussian width σ² is -1. Use a number above 0.
    """
