"""Uploads and benchmark tasks on a real S3-compatible server."""

import io
import tracemalloc

import pytest
from django.core.files.storage import default_storage

from benchmarks.splits.task_files import instance_tasks, store_tasks
from submissions.blobs import StorageFault, open_parts
from submissions.intake import uploads
from submissions.intake.options import read_options
from submissions.intake.submitting import submit_upload
from submissions.models import Upload
from tests.support.site import api_client, make_member, make_splits, submit_archive, upload_archive

MB = 2**20


@pytest.fixture
def use_bucket(settings, s3_settings, request):
    def use(**changes):
        options = {
            "bucket_name": request.node.name.replace("_", "-")[:60].strip("-"),
            "endpoint_url": s3_settings["S3_ENDPOINT"],
            "region_name": s3_settings["S3_REGION"],
            "access_key": s3_settings["S3_ACCESS_KEY"],
            "secret_key": s3_settings["S3_SECRET_KEY"],
        }
        bucket = {"BACKEND": "leaderboard.site.buckets.Bucket", "OPTIONS": options | changes}
        settings.STORAGES = {**settings.STORAGES, "default": bucket}

    use()
    default_storage.create()
    return use


@pytest.fixture
def member(transactional_db):
    make_splits()
    return make_member()


class Zeros:
    def read(self, size):
        return bytes(size)


def test_a_large_part_goes_in_and_out_in_bounded_memory(use_bucket, member):
    upload, size = uploads.begin(member.team, 80 * MB), 0
    tracemalloc.start()
    try:
        upload = uploads.append(upload, 0, Zeros(), upload.size)
        with open_parts(upload.parts) as stream:
            while piece := stream.read(MB):
                size += piece.count(0)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert size == 80 * MB
    assert peak < 45 * MB
    uploads.discard(upload)


def test_an_image_is_kept_once_with_no_stray_part(use_bucket, member):
    upload = upload_archive(member)
    default_storage.save(f"archives/{upload.pk}/of-a-killed-server", io.BytesIO(b"half"))
    image = submit_upload(member, upload, read_options({"name": "M", "training_data": "-"})).image
    assert submit_archive(member).image == image
    folders, _ = default_storage.listdir("archives")
    assert folders == [str(upload.pk)]
    assert default_storage.listdir(f"archives/{upload.pk}")[1] == [image.parts[0].split("/")[-1]]


def test_a_failing_store_is_not_blamed_on_the_upload(use_bucket, member):
    upload, order = upload_archive(member), read_options({"name": "M", "training_data": "-"})
    use_bucket(secret_key="revoked")
    with pytest.raises(StorageFault):
        submit_upload(member, upload, order)
    other = uploads.begin(member.team, 3)
    refusal = api_client(member).patch(
        f"/api/v1/uploads/{other.pk}/",
        b"abc",
        content_type="application/octet-stream",
        headers={"Upload-Offset": "0"},
    )
    assert (refusal.status_code, "storage" in refusal.json()["detail"]) == (503, True)
    use_bucket()
    assert submit_upload(member, Upload.objects.get(pk=upload.pk), order).image


def test_another_host_gets_the_benchmark_tasks(use_bucket, settings, tmp_path):
    settings.TASKS_FOLDER = tmp_path / "first"
    assert instance_tasks() is None
    (tmp_path / "first/gsm8k").mkdir(parents=True)
    for text in ("cut sh", "cut short no more"):
        (tmp_path / "first/gsm8k/test.jsonl").write_text(text)
        store_tasks()
    settings.TASKS_FOLDER = tmp_path / "second"
    assert (instance_tasks() / "gsm8k/test.jsonl").read_text() == "cut short no more"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["first", "second"]
