"""`s3://`, through boto3."""

from collections.abc import Iterator
from typing import IO

import boto3  # type: ignore[import-untyped]
from botocore import UNSIGNED  # type: ignore[import-untyped]
from botocore.config import Config  # type: ignore[import-untyped]
from botocore.exceptions import ClientError  # type: ignore[import-untyped]

from recordgate.storage.flags import Flags
from recordgate.storage.objects import BucketStore, Refused, bucket_and_key
from recordgate.storage.stats import Stat


class S3(BucketStore):
    def __init__(self, flags: Flags) -> None:
        super().__init__(flags)
        session = boto3.session.Session()
        self.is_anonymous = not flags.get("s3_access_key_id") and not session.get_credentials()
        signing = {"signature_version": UNSIGNED} if self.is_anonymous else {}
        self._client = session.client(
            "s3",
            aws_access_key_id=flags.get("s3_access_key_id"),
            aws_secret_access_key=flags.get("s3_secret_access_key"),
            aws_session_token=flags.get("s3_session_token"),
            endpoint_url=flags.get("s3_endpoint_url"),
            region_name=flags.get("s3_region_name"),
            api_version=flags.get("s3_api_version"),
            verify=flags.get("s3_verify"),
            use_ssl=not flags.get("s3_disable_ssl"),
            config=Config(max_pool_connections=128, **signing),  # Each thread holds a few.
        )

    def status_of(self, error: Exception) -> int | None:
        answer = error.response if isinstance(error, ClientError) else {}
        status: int | None = answer.get("ResponseMetadata", {}).get("HTTPStatusCode")
        return status

    def head(self, url: str) -> Stat | None:
        try:
            head = self._client.head_object(**_address(url))
        except ClientError as error:
            if self.status_of(error) == 404:
                return None
            raise
        return Stat(head["ContentLength"], head.get("ETag", ""))

    def walk(self, prefix: str) -> Iterator[tuple[str, Stat]]:
        bucket, start = bucket_and_key(prefix)
        request, tokens = {"Bucket": bucket, "Prefix": start}, set()
        while True:
            page = self._client.list_objects_v2(**request)
            for item in page.get("Contents", ()):
                if item["Key"].startswith(start):
                    modified = item["LastModified"].timestamp() if "LastModified" in item else 0
                    stat = Stat(item["Size"], item.get("ETag", ""), None, modified)
                    yield item["Key"][len(start) :], stat
            token = page.get("NextContinuationToken")
            is_listing = page.keys() & {"IsTruncated", "KeyCount", "Contents"}
            if not token and is_listing and not page.get("IsTruncated"):
                return
            if not token or token in tokens:
                raise OSError("the server broke off the listing")
            tokens.add(token)
            request["ContinuationToken"] = token

    def fetch(self, url: str, stat: Stat, start: int, stop: int) -> IO[bytes]:
        condition = {"IfMatch": stat.version} if stat.version else {}
        wanted = f"bytes={start}-{stop - 1}"
        answer = self._client.get_object(**_address(url), Range=wanted, **condition)
        body: IO[bytes] = answer["Body"]
        # Not every server that speaks S3 heeds the condition, or the range.
        if answer.get("ETag", stat.version) != stat.version:
            body.close()
            raise Refused("it changed while it was being read")
        if start and not answer.get("ContentRange", "").startswith(f"bytes {start}-"):
            body.close()
            raise Refused("the server did not send the range that was asked for")
        return body

    def upload(self, file: IO[bytes], url: str) -> None:
        self._client.upload_fileobj(file, *bucket_and_key(url))

    def delete(self, url: str) -> None:
        self._client.delete_object(**_address(url))


def _address(url: str) -> dict[str, str]:
    return dict(zip(("Bucket", "Key"), bucket_and_key(url), strict=True))
