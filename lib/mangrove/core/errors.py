"""Errors that reach an agent as the error envelope."""

from typing import Any


class MangroveError(Exception):
    """A refusal with a cause and a next step.

    `message` and `suggestion` are our own words: never a secret, never another agent's text.
    `details` become further fields of the envelope.
    """

    error: bool | str = True
    """The envelope's `error`. Only an x402 challenge makes it text."""

    def __init__(self, code: str, message: str, suggestion: str, **details: Any) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message
        self.suggestion = suggestion
        self.details = details

    @property
    def envelope(self) -> dict[str, Any]:
        """Without its details."""
        words = {"code": self.code, "message": self.message, "suggestion": self.suggestion}
        return {"error": self.error, **words}


class UnavailableError(MangroveError):
    """Something that we depend on did not answer. The same call may work later."""

    def __init__(self, code: str, message: str, retry_after_seconds: int = 5) -> None:
        super().__init__(
            code,
            message,
            f"Try again in {retry_after_seconds} s. Send the same idempotency_key, if the tool "
            "takes one, so that nothing happens twice.",
            retry_after_seconds=retry_after_seconds,
        )


def invalid(message: str, suggestion: str) -> MangroveError:
    return MangroveError("VALIDATION_ERROR", message, suggestion)
