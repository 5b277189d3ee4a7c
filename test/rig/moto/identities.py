"""The roles and users behind the rig's credentials."""

import json

from hooks import control
from moto.iam.models import iam_backends
from moto.sts.models import sts_backends
from moto.utilities.utils import get_partition

#: The ids of those that the rig made, which are no part of the inventory.
rig_principals: set[str] = set()


@control
def ensure_principal(account: str, region: str, kind: str, name: str, path: str) -> str:
    """Returns the unique id of the role or user, which is made if it is missing."""
    partition = get_partition(region)
    iam = iam_backends[account][partition]
    for principal in (iam.users if kind == "user" else iam.roles).values():
        if principal.name == name:
            return principal.id
    statement = {
        "Effect": "Allow",
        "Action": "sts:AssumeRole",
        "Principal": {"AWS": f"arn:{partition}:iam::{account}:root"},
    }
    trust = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    made = (
        iam.create_user(region, name, path)
        if kind == "user"
        else iam.create_role(name, trust, path, None, "", [], "3600")
    )
    rig_principals.add(made.id)
    return made.id


@control
def owner_of_key(key: str) -> dict[str, str] | None:
    """For keys that came from AssumeRole or CreateAccessKey."""
    for account, partition, sts in sts_backends.iter_backends():
        if session := sts.get_assumed_role_from_access_key(key):
            return {
                "account": account,
                "partition": partition,
                "arn": session.arn,
                "userId": session.user_id,
                "secret": session.secret_access_key,
            }
    for account, partition, iam in iam_backends.iter_backends():
        if user := iam.get_user_from_access_key_id(key):
            secret = user.get_access_key_by_id(key).secret_access_key
            return {"account": account, "partition": partition, "arn": user.arn, "userId": user.id, "secret": secret}
    return None
