"""Service Quotas. EC2 enforces those on VPCs, internet gateways and Elastic IPs."""

import json
from typing import Any

from hooks import control, page, patch, refuse_if
from moto.ec2.responses import EC2Response
from moto.servicequotas.responses import ServiceQuotasResponse

VPCS, INTERNET_GATEWAYS, ELASTIC_IPS = "L-F678F1CE", "L-A4707A72", "L-0263D0A3"

#: Code → service, name, AWS's default, and the value in this account, which has had its vCPU quotas raised.
QUOTAS = {
    VPCS: ("vpc", "VPCs per Region", 5, 5),
    INTERNET_GATEWAYS: ("vpc", "Internet gateways per Region", 5, 5),
    "L-FE5A380F": ("vpc", "NAT gateways per Availability Zone", 5, 5),
    "L-1B52E74A": ("vpc", "Gateway VPC endpoints per Region", 20, 20),
    ELASTIC_IPS: ("ec2", "EC2-VPC Elastic IPs", 5, 5),
    "L-1216C47A": ("ec2", "Running On-Demand Standard (A, C, D, H, I, M, R, T, Z) instances", 5, 1152),
    "L-DB2E81BA": ("ec2", "Running On-Demand G and VT instances", 0, 256),
    "L-417A185B": ("ec2", "Running On-Demand P instances", 0, 256),
    "L-1945791B": ("ec2", "Running On-Demand Inf instances", 0, 256),
    "L-2C3B7624": ("ec2", "Running On-Demand Trn instances", 0, 256),
    "L-74FC7D96": ("ec2", "Running On-Demand F instances", 0, 256),
    "L-7295265B": ("ec2", "Running On-Demand X instances", 0, 256),
    "L-34B43A08": ("ec2", "All Standard (A, C, D, H, I, M, R, T, Z) Spot Instance Requests", 5, 1152),
    "L-3819A6DF": ("ec2", "All G and VT Spot Instance Requests", 0, 256),
    "L-7212CCBC": ("ec2", "All P Spot Instance Requests", 0, 256),
    "L-B5D1601B": ("ec2", "All Inf Spot Instance Requests", 0, 256),
    "L-6B0D517C": ("ec2", "All Trn Spot Instance Requests", 0, 256),
    "L-88CF9481": ("ec2", "All F Spot Instance Requests", 0, 256),
    "L-E3A00192": ("ec2", "All X Spot Instance Requests", 0, 256),
    "L-1194D53C": ("eks", "Clusters", 100, 100),
    "L-6D54EA21": ("eks", "Managed node groups per cluster", 30, 30),
    "L-3032A538": ("fargate", "Fargate On-Demand vCPU resource count", 6, 4000),
}
applied: dict[str, float | None] = {code: row[3] for code, row in QUOTAS.items()}


@control
def set_quota(code: str, value: float | None) -> None:
    """None leaves the quota with no applied value, so that only its default can be read."""
    applied[code] = value


def describe(response: Any, code: str, default: bool) -> dict[str, Any] | None:
    service, name, usual, _ = QUOTAS.get(code, (None, None, None, None))
    value = usual if default else applied.get(code)
    if service != response._get_param("ServiceCode") or value is None:
        return None
    arn = f"arn:{response.partition}:servicequotas:{response.region}:{'' if default else response.current_account}:{service}/{code}"
    return {
        "ServiceCode": service,
        "QuotaArn": arn,
        "QuotaCode": code,
        "QuotaName": name,
        "Value": float(value),
        "Unit": "None",
        "Adjustable": True,
        "GlobalQuota": False,
    }


def get(response: Any, default: bool) -> str:
    quota = describe(response, response._get_param("QuotaCode"), default)
    refuse_if(
        not quota, "NoSuchResourceException", "The request failed because the specified quota and service do not exist."
    )
    return json.dumps({"Quota": quota})


def list_all(response: Any, default: bool) -> str:
    quotas = [quota for code in QUOTAS if (quota := describe(response, code, default))]
    items, token = page(quotas, response._get_param("NextToken"), response._get_param("MaxResults") or 10)
    return json.dumps({"Quotas": items, "NextToken": token})


ServiceQuotasResponse.get_service_quota = lambda self: get(self, False)
ServiceQuotasResponse.get_aws_default_service_quota = lambda self: get(self, True)
ServiceQuotasResponse.list_service_quotas = lambda self: list_all(self, False)
ServiceQuotasResponse.list_aws_default_service_quotas = lambda self: list_all(self, True)


def enforce(code: str, used: int, error: str, things: str) -> None:
    limit = QUOTAS[code][2] if applied[code] is None else applied[code]
    refuse_if(used >= limit, error, f"The maximum number of {things} has been reached.")


@patch(EC2Response)
def create_vpc(self: Any, original: Any) -> Any:
    enforce(VPCS, sum(not vpc.shared_by for vpc in self.ec2_backend.vpcs.values()), "VpcLimitExceeded", "VPCs")
    return original()


@patch(EC2Response)
def create_internet_gateway(self: Any, original: Any) -> Any:
    # AWS raises this quota together with that on VPCs.
    code = max([INTERNET_GATEWAYS, VPCS], key=lambda code: applied[code] or 0)
    enforce(code, len(self.ec2_backend.internet_gateways), "InternetGatewayLimitExceeded", "internet gateways")
    return original()


@patch(EC2Response)
def allocate_address(self: Any, original: Any) -> Any:
    enforce(ELASTIC_IPS, len(self.ec2_backend.addresses), "AddressLimitExceeded", "addresses")
    return original()
