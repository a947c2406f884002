"""`gs://`, through Google's client."""

import io
from collections.abc import Iterator
from importlib import import_module
from typing import IO, Any

from recordgate.storage.flags import Flags
from recordgate.storage.objects import BucketStore, Refused, bucket_and_key
from recordgate.storage.stats import Stat

# By name, since only some releases of these have type annotations.
_storage = import_module("google.cloud.storage")
_retry = import_module("google.cloud.storage.retry")
_auth = import_module("google.auth")
_impersonated = import_module("google.auth.impersonated_credentials")

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


class Gcs(BucketStore):
    def __init__(self, flags: Flags) -> None:
        super().__init__(flags)
        if credentials := _credentials(flags):
            self._client = _storage.Client(
                project=flags.get("project"),
                credentials=credentials,
                extra_headers=flags.get("gcs_custom_audit_entries") or {},
            )
        else:
            self._client = _storage.Client.create_anonymous_client()
            self.is_anonymous = True

    def status_of(self, error: Exception) -> int | None:
        if self.is_anonymous and isinstance(error, _auth.exceptions.InvalidOperation):
            return 401  # On that status the client tries to renew credentials, and has none.
        status = getattr(error, "code", None)
        return status if isinstance(status, int) else None

    def _blob(self, url: str) -> Any:
        bucket, key = bucket_and_key(url)
        return self._client.bucket(bucket).blob(key)

    def head(self, url: str) -> Stat | None:
        bucket, key = bucket_and_key(url)
        blob = self._client.bucket(bucket).get_blob(key)
        return None if blob is None else _to_stat(blob)

    def walk(self, prefix: str) -> Iterator[tuple[str, Stat]]:
        bucket, start = bucket_and_key(prefix)
        for blob in self._client.list_blobs(bucket, prefix=start):
            yield blob.name.removeprefix(start), _to_stat(blob)

    def fetch(self, url: str, stat: Stat, start: int, stop: int) -> IO[bytes]:
        data = self._blob(url).download_as_bytes(
            start=start,
            end=stop - 1,
            if_generation_match=int(stat.version),
            raw_download=True,  # Else an object with Content-Encoding: gzip is inflated.
            checksum=None,  # There is none for a range.
            retry=None,
        )
        if len(data) > stop - start:
            raise Refused("the server did not send the range that was asked for")
        return io.BytesIO(data)

    def upload(self, file: IO[bytes], url: str) -> None:
        size = file.seek(0, io.SEEK_END)
        self._blob(url).upload_from_file(file, rewind=True, size=size, retry=_retry.DEFAULT_RETRY)

    def delete(self, url: str) -> None:
        self._blob(url).delete()


def _to_stat(blob: Any) -> Stat:
    return Stat(
        blob.size, str(blob.generation), None, blob.updated.timestamp() if blob.updated else 0
    )


def _credentials(flags: Flags) -> Any:
    """None if there are none to be found: a public bucket needs none."""
    if flags.get("no_auth"):
        return None
    scopes = flags.get("gcp_oauth_scopes") or _SCOPES
    accounts = flags.get("impersonate_service_account")
    try:
        credentials, _ = _auth.default(scopes=scopes)
    except _auth.exceptions.DefaultCredentialsError:
        if accounts:
            raise
        return None
    if not accounts:
        return credentials
    *delegates, target = accounts.split(",")
    return _impersonated.Credentials(credentials, target, scopes, delegates=delegates)
