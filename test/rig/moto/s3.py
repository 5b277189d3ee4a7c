"""Buckets belong to one account and one region."""

from typing import Any

from hooks import patch
from moto.iam.access_control import PermissionResult
from moto.s3.models import FakeBucket, s3_backends
from moto.s3.responses import S3Response


def error(status: int, code: str, message: str, headers: dict[str, str]) -> tuple[int, dict[str, str], str]:
    return status, headers, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"


def guarded(self: Any, original: Any, request: Any, url: str) -> Any:
    name = self.parse_bucket_name_from_url(request, url)
    is_create = request.method == "PUT" and request.path.strip("/") == name and not request.args
    if name not in s3_backends.bucket_accounts or is_create:
        return original(request, url)
    partition, owner = s3_backends.bucket_accounts[name]
    region = s3_backends[owner][partition].buckets[name].region_name
    headers = {"x-amz-bucket-region": region}
    if region != self.region and "location" not in request.args:
        return error(
            301,
            "PermanentRedirect",
            "The bucket you are attempting to access must be addressed using the specified endpoint.",
            headers,
        )
    # Policies are not evaluated, so a bucket that has one is taken to admit other accounts.
    admitted = owner == self.current_account or s3_backends[owner][partition].buckets[name].policy
    if not admitted or request.headers.get("x-amz-expected-bucket-owner", owner) != owner:
        return error(403, "AccessDenied", "Access Denied", headers)
    return original(request, url)


@patch(S3Response)
def _bucket_response(self: Any, original: Any, request: Any, url: str) -> Any:
    return guarded(self, original, request, url)


@patch(S3Response)
def _key_response(self: Any, original: Any, request: Any, url: str) -> Any:
    return guarded(self, original, request, url)


@patch(FakeBucket)
def get_permission(*_: Any) -> PermissionResult:
    """moto ignores conditions, so the usual denial of plain HTTP would deny everything."""
    return PermissionResult.NEUTRAL
