"""Errors in OpenAI's shape, which stock clients turn into their own exceptions."""

from benchmarks.hashing import JsonObject


def error_body(message: str, code: str | None, param: str | None = None) -> JsonObject:
    error = {"message": message, "type": "invalid_request_error", "param": param, "code": code}
    return {"error": error}


class Refusal(Exception):
    """A request that the gateway will not pass on. Its status is one that clients never retry."""

    def __init__(
        self, message: str, code: str, param: str | None = None, *, status: int = 400
    ) -> None:
        super().__init__(message)
        self.status = status
        self.body = error_body(message, code, param)
