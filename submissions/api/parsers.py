"""JSON within limits, so that no serializer, message or database meets what it cannot take."""

import re
from typing import Any

from rest_framework.exceptions import ParseError
from rest_framework.parsers import JSONParser

MAX_DEPTH = 20
MAX_VALUES = 2000
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_TOO_DEEP = f"The JSON may be nested {MAX_DEPTH} deep."


class LimitedJSONParser(JSONParser):
    def parse(self, *args: Any, **kwargs: Any) -> Any:
        try:
            document = super().parse(*args, **kwargs)
        except RecursionError:
            raise ParseError(_TOO_DEEP) from None
        _check(document)
        return document


def _check(document: object) -> None:
    level, count = [document], 0
    for _ in range(MAX_DEPTH + 1):
        if (count := count + len(level)) > MAX_VALUES:
            raise ParseError(f"The JSON may have {MAX_VALUES:,} keys and values.")
        inner: list[object] = []
        for value in level:
            if isinstance(value, dict):
                inner += [*value, *value.values()]
            elif isinstance(value, list):
                inner += value
            elif isinstance(value, str) and _NOT_TEXT.search(value):
                raise ParseError("A string holds a NUL character, or half a surrogate pair.")
        if not (level := inner):
            return
    raise ParseError(_TOO_DEEP)
