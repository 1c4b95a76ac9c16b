"""An S3-compatible store that fails as a disk does, with OSError, and holds little in memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from storages.backends.s3 import S3Storage

# A file that is read goes to scratch past this size, and one that is written goes in such pieces.
MEMORY_BYTES = 8 * 2**20


class Bucket(S3Storage):  # type: ignore[misc]
    def get_default_settings(self) -> dict[str, Any]:
        return {
            **super().get_default_settings(),
            "max_memory_size": MEMORY_BYTES,
            "transfer_config": TransferConfig(MEMORY_BYTES, 1, MEMORY_BYTES, use_threads=False),
            "client_config": Config(
                connect_timeout=5,
                retries={"mode": "standard", "total_max_attempts": 3},
                # Many stores other than Amazon's refuse the newer checksums.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
            ),
        }

    def create(self) -> None:
        """Make the bucket, unless it exists."""
        with self._as_os_errors():
            try:
                self.connection.meta.client.head_bucket(Bucket=self.bucket_name)
            except ClientError as error:
                if error.response["ResponseMetadata"]["HTTPStatusCode"] != 404:
                    raise
                place = {"CreateBucketConfiguration": {"LocationConstraint": self.region_name}}
                # Amazon refuses to be told its default region.
                self.bucket.create(**({} if self.region_name == "us-east-1" else place))

    def _open(self, name: str, mode: str = "rb") -> Any:
        with self._as_os_errors():
            file = super()._open(name, mode)
            file.open()  # Fetches it here, where errors are translated.
            return file

    def _save(self, name: str, content: Any) -> Any:
        with self._as_os_errors():
            return super()._save(name, content)

    def delete(self, name: str) -> None:
        with self._as_os_errors():
            super().delete(name)

    def exists(self, name: str) -> Any:
        with self._as_os_errors():
            return super().exists(name)

    def listdir(self, name: str) -> Any:
        with self._as_os_errors():
            return super().listdir(name)

    def size(self, name: str) -> Any:
        with self._as_os_errors():
            return super().size(name)

    @contextmanager
    def _as_os_errors(self) -> Iterator[None]:
        try:
            yield
        except (Boto3Error, BotoCoreError, ClientError) as error:
            raise OSError(f"bucket {self.bucket_name}: {error}") from error
