"""Building blocks for rows that are written once."""

import json
from typing import Any, NoReturn, TypeVar

from django.db import models

_Row = TypeVar("_Row", bound=models.Model)


class FactQuerySet(models.QuerySet[_Row]):
    def update(self, **kwargs: Any) -> NoReturn:
        raise TypeError(f"{self.model.__name__} rows are immutable")

    def delete(self) -> NoReturn:
        raise TypeError(f"{self.model.__name__} rows are immutable")


class Fact(models.Model):
    objects = FactQuerySet.as_manager()

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError(f"{type(self).__name__} rows are immutable")
        # Or a new object with an existing key would overwrite that row.
        kwargs["force_insert"] = True
        super().save(*args, **kwargs)


def json_text(value: object) -> str:
    """JSON for a text column: PostgreSQL's own type refuses NUL, and reorders keys."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False)
