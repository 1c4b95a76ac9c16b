from django.apps.registry import Apps
from django.db import migrations


def settle_ended(apps: Apps, schema_editor: object) -> None:
    runs = apps.get_model("submissions", "Run").objects
    active = runs.filter(original=None, state__in=["blocked", "queued", "running", "paused"])
    submissions = apps.get_model("submissions", "Submission").objects
    submissions.exclude(pk__in=active.values("submission")).update(notice_due_at=None)


class Migration(migrations.Migration):
    dependencies = [("submissions", "0003_reported_runs_downloads_and_notices")]
    operations = [migrations.RunPython(settle_ended, migrations.RunPython.noop)]
