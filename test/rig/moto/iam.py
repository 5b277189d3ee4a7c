"""IAM's limits and conflicts, service-linked roles, and the checks that STS and KMS make against IAM."""

import json
import re
from typing import Any

from hooks import patch, refuse_if
from moto.core.utils import get_service_model
from moto.iam.models import AWSManagedPolicy, IAMBackend, iam_backends
from moto.iam.responses import IamResponse
from moto.kms.responses import KmsResponse
from moto.sts.responses import TokenResponse

SERVICE_LINKED_ROLES = {
    "autoscaling.amazonaws.com": "AWSServiceRoleForAutoScaling",
    "eks.amazonaws.com": "AWSServiceRoleForAmazonEKS",
    "eks-fargate.amazonaws.com": "AWSServiceRoleForAmazonEKSForFargate",
    "eks-nodegroup.amazonaws.com": "AWSServiceRoleForAmazonEKSNodegroup",
    "elasticloadbalancing.amazonaws.com": "AWSServiceRoleForElasticLoadBalancing",
    "spot.amazonaws.com": "AWSServiceRoleForEC2Spot",
}
#: Newer than moto's list. They exist here under their names, with the document of the policy that they succeed.
NEWER_POLICIES = dict.fromkeys(
    ["AmazonEBSCSIDriverPolicyV2", "AmazonEBSCSIDriverEKSClusterScopedPolicy"], "AmazonEBSCSIDriverPolicy"
)
POLICIES_PER_ROLE = 10


@patch(IAMBackend)
def _init_aws_policies(self: Any, original: Any) -> list[Any]:
    policies = {policy.name: policy for policy in original()}
    for name, older in NEWER_POLICIES.items():
        policies[name] = AWSManagedPolicy(
            name, self.account_id, self.region_name, document=policies[older].versions[0].document
        )
    return list(policies.values())


def check_shape(shape: Any, value: Any, path: str) -> None:
    """Holds a request to the lengths and patterns in AWS's API model."""
    if shape.type_name == "structure":
        for name, member in shape.members.items():
            if value.get(name) is not None:
                check_shape(member, value[name], name)
    elif shape.type_name == "list":
        for item in value:
            check_shape(shape.member, item, path)
    elif shape.type_name == "string":
        rules = shape.metadata
        pattern = (
            rules.get("pattern", "(?s).*").replace(r"\p{L}", r"\w").replace(r"\p{Z}", " ").replace(r"\p{N}", r"\d")
        )
        fits = rules.get("min", 0) <= len(value) <= rules.get("max", len(value)) and re.fullmatch(pattern, value)
        refuse_if(
            not fits,
            "ValidationError",
            f"1 validation error detected: Value '{value}' at '{path}' failed to satisfy constraint: {rules}",
        )


def limit_size(documents: list[str], limit: int, quota: str) -> None:
    refuse_if(
        len(re.sub(r"\s", "", "".join(documents))) > limit, "LimitExceeded", f"Cannot exceed quota for {quota}: {limit}"
    )


def check_request(response: Any) -> None:
    check_shape(get_service_model("iam").operation_model(response._get_action()).input_shape, response.params, "")


@patch(IamResponse)
def create_role(self: Any, original: Any) -> Any:
    check_request(self)
    name = self._get_param("RoleName")
    limit_size([self._get_param("AssumeRolePolicyDocument")], 2048, "ACLSizePerRole")
    refuse_if(
        any(role.name.lower() == name.lower() for role in self.backend.get_roles()),
        "EntityAlreadyExists",
        f"Role with name {name} already exists.",
    )
    if boundary := self._get_param("PermissionsBoundary"):
        self.backend.get_policy(boundary)
    return original()


@patch(IamResponse)
def create_instance_profile(self: Any, original: Any) -> Any:
    check_request(self)
    return original()


@patch(IamResponse)
def create_policy(self: Any, original: Any) -> Any:
    check_request(self)
    limit_size([self._get_param("PolicyDocument")], 6144, "PolicySize")
    return original()


@patch(IamResponse)
def put_role_policy(self: Any, original: Any) -> Any:
    check_request(self)
    inline = {
        **self.backend.get_role(self._get_param("RoleName")).policies,
        self._get_param("PolicyName"): self._get_param("PolicyDocument"),
    }
    limit_size(list(inline.values()), 10240, "RolePolicySize")
    return original()


@patch(IAMBackend)
def attach_role_policy(self: Any, original: Any, policy_arn: str, role_name: str) -> None:
    attached = self.get_role(role_name).managed_policies
    if policy_arn not in attached:
        refuse_if(
            len(attached) >= POLICIES_PER_ROLE,
            "LimitExceeded",
            f"Cannot exceed quota for PoliciesPerRole: {POLICIES_PER_ROLE}",
        )
        original(policy_arn, role_name)


@patch(IAMBackend)
def delete_policy(self: Any, original: Any, policy_arn: str) -> None:
    policy = self.get_policy(policy_arn)
    refuse_if(policy.attachment_count > 0, "DeleteConflict", "Cannot delete a policy attached to entities.")
    refuse_if(
        len(policy.versions) > 1,
        "DeleteConflict",
        "This policy has more than one version. Before you delete a policy, you must delete the policy's versions.",
    )
    original(policy_arn)


@patch(IAMBackend)
def create_service_linked_role(self: Any, original: Any, service: str, description: str, suffix: str) -> Any:
    if service not in SERVICE_LINKED_ROLES:
        return original(service, description, suffix)
    name = SERVICE_LINKED_ROLES[service] + (f"_{suffix}" if suffix else "")
    taken = any(role.name == name for role in self.get_roles())
    refuse_if(
        taken,
        "InvalidInput",
        f"Service role name {name} has been taken in this account, please try a different suffix.",
    )
    trust = {
        "Version": "2012-10-17",
        "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": service}}],
    }
    return self.create_role(
        name, json.dumps(trust), f"/aws-service-role/{service}/", None, description, [], "3600", service
    )


def ensure_service_linked_role(account: str, partition: str, service: str) -> None:
    iam = iam_backends[account][partition]
    if not any(role.name == SERVICE_LINKED_ROLES[service] for role in iam.get_roles()):
        iam.create_service_linked_role(service, "", "")


def role_exists(arn: str) -> bool:
    _, partition, _, _, account, _ = arn.split(":", 5)
    return any(role.arn == arn for role in iam_backends[account][partition].get_roles())


@patch(TokenResponse)
def assume_role(self: Any, original: Any) -> Any:
    arn = self._get_param("RoleArn")
    refuse_if(
        not role_exists(arn), "AccessDenied", f"User is not authorized to perform: sts:AssumeRole on resource: {arn}"
    )
    return original()


@patch(KmsResponse)
def create_key(self: Any, original: Any) -> Any:
    statements = json.loads(self._get_param("Policy") or "{}").get("Statement", [])
    named = re.findall(
        r'"(arn:[^"]+:role/[^"]+)"', json.dumps([statement.get("Principal") for statement in statements])
    )
    refuse_if(
        not all(map(role_exists, named)),
        "MalformedPolicyDocumentException",
        "Policy contains a statement with one or more invalid principals.",
    )
    return original()
