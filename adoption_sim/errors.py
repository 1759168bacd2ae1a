"""What a user's mistake raises."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A mistake in a scenario, a file or an argument. The message names the place and the mend."""


class ScenarioWarning(UserWarning):
    """Valid settings that may not do what was meant."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The mend for an unknown name: the nearest known one, or else the choices."""
    choices = list(known)
    if nearest := difflib.get_close_matches(word, choices, n=1):
        return f"Did you mean {nearest[0]}?"
    return f"Choose from: {', '.join(choices[:20])}." if choices else "There are none."
