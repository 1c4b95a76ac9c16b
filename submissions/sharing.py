"""One image from several teams: a way round the quota, so it is flagged."""

from django.db.models import Count

from submissions.models import Image


def shared_images() -> set[int]:
    images = Image.objects.annotate(teams=Count("submissions__method__team", distinct=True))
    return set(images.filter(teams__gt=1).values_list("pk", flat=True))
