"""VPC endpoints and load balancers, with the routes and network interfaces that they hold."""

import hashlib
from typing import Any

from hooks import patch, refuse_if
from moto.core.responses import ActionResult
from moto.ec2.models import EC2Backend, ec2_backends
from moto.ec2.models.vpcs import VPCEndPoint
from moto.ec2.responses import EC2Response
from moto.ec2.utils import random_ip
from moto.elb.models import ELBBackend
from moto.elbv2.models import ELBv2Backend
from network import service_interface

GATEWAY_SERVICES = ["s3", "dynamodb"]
# In China, the names of these begin with `cn.`.
CHINA_PREFIXED = ["autoscaling", "ec2", "ecr.api", "ecr.dkr", "eks", "eks-auth", "elasticfilesystem", "sqs", "sts"]
OTHER_SERVICES = [
    "ec2messages",
    "elasticloadbalancing",
    "guardduty-data",
    "kms",
    "logs",
    "monitoring",
    "ssm",
    "ssmmessages",
    "xray",
]

VPCEndPoint.vpc_endpoint_id = property(lambda self: self.id)
VPCEndPoint.ip_address_type = "ipv4"
VPCEndPoint.requester_managed = False


@patch(EC2Backend)
def _collect_default_endpoint_services(self: Any, _: Any, _account: str, region: str) -> list[dict[str, Any]]:
    """moto loads every one of its services to make this list."""

    def service(name: str, kind: str) -> dict[str, Any]:
        prefix = "cn." if self.partition == "aws-cn" and name in CHINA_PREFIXED else ""
        return {
            "ServiceName": f"{prefix}com.amazonaws.{region}.{name}",
            "ServiceId": f"vpce-svc-{hashlib.sha256((region + name + kind).encode()).hexdigest()[:17]}",
            "ServiceType": [{"ServiceType": kind}],
            "AvailabilityZones": [zone.name for zone in self.describe_availability_zones()],
            "Owner": "amazon",
            "AcceptanceRequired": False,
            "Tags": [],
        }

    interfaces = [service(name, "Interface") for name in CHINA_PREFIXED + OTHER_SERVICES]
    return [service(name, "Gateway") for name in GATEWAY_SERVICES] + interfaces


@patch(EC2Response)
def describe_vpc_endpoint_services(self: Any, original: Any) -> Any:
    # moto reads a filter's values under the wrong key.
    for item in self._get_param("Filters", []):
        item["Value"] = item["Values"]
    return original()


def attach(endpoint: Any) -> None:
    """Makes an endpoint's routes and interfaces follow its route tables, subnets and security groups."""
    ec2 = endpoint.ec2_backend
    for table in ec2.route_tables.values():
        table.routes = {key: route for key, route in table.routes.items() if route.gateway is not endpoint}
        if table.id in endpoint.route_table_ids:
            ec2.create_route(table.id, None, None, endpoint.destination_prefix_list_id, gateway_id=endpoint.id)
    for eni_id in endpoint.network_interface_ids:
        ec2.enis.pop(eni_id)
    description = f"VPC Endpoint Interface {endpoint.id}"
    endpoint.network_interface_ids = [
        service_interface(ec2, subnet_id, "vpc_endpoint", description, endpoint.security_group_ids).id
        for subnet_id in endpoint.subnet_ids
    ]


@patch(EC2Response)
def create_vpc_endpoint(self: Any, original: Any) -> Any:
    ec2, name = self.ec2_backend, self._get_param("ServiceName")
    kind = self.params.setdefault("VpcEndpointType", "Gateway")
    private_dns = self.params.setdefault("PrivateDnsEnabled", kind == "Interface")
    offered = [
        s["ServiceType"][0]["ServiceType"]
        for s in ec2._collect_default_endpoint_services("", self.region)
        if s["ServiceName"] == name
    ]
    refuse_if(kind not in offered, "InvalidServiceName", f"The Vpc Endpoint Service '{name}' does not exist")
    vpc = ec2.get_vpc(self._get_param("VpcId"))
    refuse_if(
        private_dns and not (vpc.enable_dns_support and vpc.enable_dns_hostnames),
        "InvalidParameter",
        f"Enabling private DNS requires both enableDnsSupport and enableDnsHostnames VPC attributes set to true for {vpc.id}",
    )
    zones = [ec2.get_subnet(subnet_id).availability_zone for subnet_id in self._get_param("SubnetIds", [])]
    refuse_if(
        len(set(zones)) < len(zones),
        "DuplicateSubnetsInSameZone",
        "Found another VPC endpoint subnet in the availability zone",
    )
    tables = set(self._get_param("RouteTableIds", []))
    for other in ec2.vpc_end_points.values():
        if other.vpc_id == vpc.id and other.service_name == name:
            refuse_if(
                tables & set(other.route_table_ids), "RouteAlreadyExists", f"route table already has a route to {name}"
            )
            refuse_if(
                private_dns and other.private_dns_enabled,
                "InvalidParameter",
                f"private-dns-enabled cannot be set because there is already a conflicting DNS domain for {name} in the VPC {vpc.id}",
            )
    answer = original()
    endpoint = answer.result["VpcEndpoint"]
    endpoint.ip_address_type = self._get_param("IpAddressType", "ipv4")
    attach(endpoint)
    return answer


@patch(EC2Response)
def modify_vpc_endpoint(self: Any, original: Any) -> Any:
    answer = original()
    endpoint = self.ec2_backend.get_vpc_end_point(self._get_param("VpcEndpointId"))
    endpoint.private_dns_enabled = self._get_param("PrivateDnsEnabled", endpoint.private_dns_enabled)
    attach(endpoint)
    return answer


@patch(EC2Response)
def delete_vpc_endpoints(self: Any, _: Any) -> ActionResult:
    failures = []
    for endpoint_id in self._get_param("VpcEndpointIds", []):
        if endpoint := self.ec2_backend.vpc_end_points.pop(endpoint_id, None):
            endpoint.route_table_ids, endpoint.subnet_ids = [], []
            attach(endpoint)
        else:
            error = {
                "Code": "InvalidVpcEndpoint.NotFound",
                "Message": f"The Vpc Endpoint Id '{endpoint_id}' does not exist",
            }
            failures.append({"ResourceId": endpoint_id, "Error": error})
    return ActionResult({"Unsuccessful": failures})


@patch(EC2Backend)
def delete_route_table(self: Any, original: Any, table_id: str) -> None:
    original(table_id)
    for endpoint in self.vpc_end_points.values():
        endpoint.route_table_ids = [other for other in endpoint.route_table_ids if other != table_id]


def hold_interfaces(backend: Any, balancer: Any, name: str, subnet_ids: list[str]) -> Any:
    ec2 = ec2_backends[backend.account_id][backend.region_name]
    kind = "network_load_balancer" if name.startswith("net/") else "interface"
    for subnet_id in subnet_ids:
        eni = service_interface(ec2, subnet_id, kind, f"ELB {name}", balancer.security_groups)
        eni.public_ip = None if balancer.scheme == "internal" else random_ip()
    return balancer


def drop_interfaces(backend: Any, name: str) -> None:
    ec2 = ec2_backends[backend.account_id][backend.region_name]
    ec2.enis = {key: eni for key, eni in ec2.enis.items() if eni.description != f"ELB {name}"}


@patch(ELBBackend)
def create_load_balancer(self: Any, original: Any, *args: Any, **kwargs: Any) -> Any:
    balancer = original(*args, **kwargs)
    return hold_interfaces(self, balancer, balancer.name, balancer.subnets)


@patch(ELBBackend)
def delete_load_balancer(self: Any, original: Any, name: str) -> None:
    original(name)
    drop_interfaces(self, name)


@patch(ELBv2Backend)
def create_load_balancer(self: Any, original: Any, *args: Any, **kwargs: Any) -> Any:  # noqa: F811
    balancer = original(*args, **kwargs)
    return hold_interfaces(self, balancer, balancer.arn.split("loadbalancer/")[1], [s.id for s in balancer.subnets])


@patch(ELBv2Backend)
def delete_load_balancer(self: Any, original: Any, arn: str) -> None:  # noqa: F811
    protected = arn in self.load_balancers and self.load_balancers[arn].attrs["deletion_protection.enabled"] == "true"
    refuse_if(
        protected,
        "OperationNotPermitted",
        f"Load balancer '{arn}' cannot be deleted because deletion protection is enabled",
    )
    original(arn)
    drop_interfaces(self, arn.split("loadbalancer/")[1])
