"""VPCs, subnets, routes and security groups, and what keeps each from being deleted."""

import copy
import re
from typing import Any

import moto.ec2.responses.route_tables as route_responses
from hooks import control, patch, refuse_if
from moto.core.responses import ActionResult
from moto.ec2.models import EC2Backend, ec2_backends
from moto.ec2.models.route_tables import Route, RouteTable
from moto.ec2.models.subnets import Subnet
from moto.ec2.models.vpcs import VPC
from moto.ec2.responses import EC2Response
from moto.ec2.utils import generic_filter

RULE_TEXT = re.compile(r"[a-zA-Z0-9. _\-:/()#,@\[\]+=&;{}!$*]{0,255}")


def refuse_dependents(dependents: Any, kind: str, resource_id: str) -> None:
    refuse_if(
        any(dependents), "DependencyViolation", f"The {kind} '{resource_id}' has dependencies and cannot be deleted."
    )


def has_internet_gateway(ec2: Any, vpc_id: str) -> bool:
    return any(gateway.vpc and gateway.vpc.id == vpc_id for gateway in ec2.internet_gateways.values())


@patch(EC2Response)
def delete_vpc(self: Any, original: Any) -> Any:
    ec2, vpc_id = self.ec2_backend, self._get_param("VpcId")
    ec2.get_vpc(vpc_id)
    groups = [group for group in ec2.groups[vpc_id].values() if group.name != "default"]
    others = [*ec2.vpc_end_points.values(), *ec2.egress_only_internet_gateways.values()]
    refuse_dependents(
        [*groups, has_internet_gateway(ec2, vpc_id), *(o.vpc_id == vpc_id for o in others)], "vpc", vpc_id
    )
    return original()


@patch(EC2Response)
def create_subnet(self: Any, original: Any) -> Any:
    cidr = self._get_param("CidrBlock")
    refuse_if(
        cidr and not 16 <= int(cidr.split("/")[-1]) <= 28, "InvalidSubnet.Range", f"The CIDR '{cidr}' is invalid."
    )
    answer = original()
    subnet = answer.result["Subnet"]
    # moto takes the first subnet that is given a zone id for the zone's default one.
    subnet.default_for_az = subnet.map_public_ip_on_launch = False
    return answer


@patch(EC2Response)
def delete_subnet(self: Any, original: Any) -> Any:
    ec2, subnet_id = self.ec2_backend, self._get_param("SubnetId")
    refuse_dependents((eni.subnet.id == subnet_id for eni in ec2.enis.values()), "subnet", subnet_id)
    for table in ec2.route_tables.values():
        table.associations = {key: value for key, value in table.associations.items() if value != subnet_id}
    return original()


Subnet.enable_dns64 = False
Subnet.private_dns_name_options_on_launch = {
    "HostnameType": "ip-name",
    "EnableResourceNameDnsARecord": False,
    "EnableResourceNameDnsAAAARecord": False,
}
Subnet.arn = property(
    lambda self: f"arn:{self.ec2_backend.partition}:ec2:{self.ec2_backend.region_name}:{self.owner_id}:subnet/{self.id}"
)
Subnet.ipv6_cidr_block_association_set = property(
    lambda self: [
        a for a in self.ipv6_cidr_block_associations.values() if a["ipv6CidrBlockState"]["State"] == "associated"
    ]
)


@patch(EC2Response)
def modify_subnet_attribute(self: Any, original: Any) -> Any:
    subnet = self.ec2_backend.get_subnet(self._get_param("SubnetId"))
    subnet.enable_dns64 = self._get_param("EnableDns64.Value", subnet.enable_dns64)
    options = subnet.private_dns_name_options_on_launch = dict(subnet.private_dns_name_options_on_launch)
    options["HostnameType"] = self._get_param("PrivateDnsHostnameTypeOnLaunch", options["HostnameType"])
    for name in ["EnableResourceNameDnsARecord", "EnableResourceNameDnsAAAARecord"]:
        options[name] = self._get_param(f"{name}OnLaunch.Value", options[name])
    return original()


@patch(Subnet)
def get_filter_value(self: Any, original: Any, name: str, *rest: Any) -> Any:
    if name == "ipv6-cidr-block-association.association-id":
        return list(self.ipv6_cidr_block_associations)
    return original(name, *rest)


@patch(EC2Response)
def detach_internet_gateway(self: Any, original: Any) -> Any:
    vpc_id = self._get_param("VpcId")
    refuse_if(
        any(eni.public_ip and eni.subnet.vpc_id == vpc_id for eni in self.ec2_backend.enis.values()),
        "DependencyViolation",
        f"Network {vpc_id} has some mapped public address(es). Please unmap those public address(es) before detaching the gateway.",
    )
    return original()


@patch(EC2Response)
def describe_egress_only_internet_gateways(self: Any, original: Any) -> ActionResult:
    gateways = original().result["EgressOnlyInternetGateways"]
    return ActionResult({"EgressOnlyInternetGateways": generic_filter(self._filters_from_querystring(), gateways)})


@patch(EC2Response)
def create_route(self: Any, original: Any) -> Any:
    ec2 = self.ec2_backend
    table = ec2.get_route_table(self._get_param("RouteTableId"))
    nat_id, gateway_id = self._get_param("NatGatewayId"), self._get_param("GatewayId", "")
    refuse_if(
        nat_id and (nat_id not in ec2.nat_gateways or ec2.nat_gateways[nat_id].state == "deleted"),
        "InvalidNatGatewayID.NotFound",
        f"The natGateway ID '{nat_id}' does not exist",
    )
    refuse_if(
        gateway_id.startswith("igw-") and getattr(ec2.get_internet_gateway(gateway_id).vpc, "id", None) != table.vpc_id,
        "InvalidParameterValue",
        f"route table {table.id} and network gateway {gateway_id} belong to different networks",
    )
    return original()


def route_state(route: Any) -> str:
    nat_gone = route.nat_gateway and route.nat_gateway.state in ("deleted", "failed")
    gateway_gone = route.gateway and route.gateway.id.startswith("igw-") and not route.gateway.vpc
    return "blackhole" if nat_gone or gateway_gone else "active"


Route.state = property(route_state)
route_responses.DESCRIBE_ROUTE_TABLES_RESPONSE = route_responses.DESCRIBE_ROUTE_TABLES_RESPONSE.replace(
    "<state>active</state>", "<state>{{ route.state }}</state>"
)


@patch(EC2Response)
def create_security_group(self: Any, original: Any) -> Any:
    for field in ["GroupName", "Description"]:
        value = self._get_param(field, "")
        refuse_if(not RULE_TEXT.fullmatch(value), "InvalidParameterValue", f"Invalid security group {field}: {value}")
    return original()


def authorize(self: Any, original: Any) -> Any:
    for name, [value] in self.querystring.items():
        refuse_if(
            name.endswith(".Description") and not RULE_TEXT.fullmatch(value),
            "InvalidParameterValue",
            f"Invalid rule description: {value}",
        )
    return original()


@patch(EC2Response)
def authorize_security_group_ingress(self: Any, original: Any) -> Any:
    return authorize(self, original)


@patch(EC2Response)
def authorize_security_group_egress(self: Any, original: Any) -> Any:
    return authorize(self, original)


@patch(EC2Response)
def delete_security_group(self: Any, original: Any) -> Any:
    ec2 = self.ec2_backend
    group = ec2.get_security_group_from_id(self._get_param("GroupId"))
    if group:
        refuse_if(
            group.name == "default",
            "CannotDelete",
            f'the specified group: "{group.id}" name: "default" cannot be deleted by a user',
        )
        others = [other for other in ec2.groups[group.vpc_id].values() if other is not group]
        referred = any(
            r.source_group.get("GroupId") == group.id for o in others for r in o.ingress_rules + o.egress_rules
        )
        attached = any(group in eni.group_set for eni in ec2.enis.values())
        refuse_if(referred or attached, "DependencyViolation", f"resource {group.id} has a dependent object")
    return original()


@patch(EC2Response)
def delete_network_interface(self: Any, original: Any) -> Any:
    eni = self.ec2_backend.get_network_interface(self._get_param("NetworkInterfaceId"))
    refuse_if(eni.status == "in-use", "InvalidNetworkInterface.InUse", f"Interface: [{eni.id}] in use.")
    return original()


def service_interface(
    ec2: EC2Backend, subnet_id: str, kind: str, description: str, groups: list[str] | None = None
) -> Any:
    """A network interface that an AWS service holds in the user's subnet."""
    eni = ec2.create_network_interface(subnet_id, None, group_ids=groups, description=description)
    eni.interface_type, eni.status, eni.requester_managed = kind, "in-use", True
    if not groups:
        eni._group_set = []
    return eni


for _model in (VPC, Subnet, RouteTable):
    _model.shared_by = None
    _model.owner_id = property(lambda self: self.shared_by or self.ec2_backend.account_id)


@control
def share_vpc(vpcId: str, owner: str, participant: str, region: str) -> None:
    """As Resource Access Manager does: the participant sees the VPC, subnets and routes, but no tags or NAT gateways."""
    source, target = ec2_backends[owner][region], ec2_backends[participant][region]

    def view(resource: Any) -> Any:
        seen = copy.copy(resource)
        seen.ec2_backend, seen.shared_by = target, owner
        return seen

    target.vpcs[vpcId] = view(source.get_vpc(vpcId))
    for subnet in source.describe_subnets(filters={"vpc-id": [vpcId]}):
        target.subnets[subnet.availability_zone][subnet.id] = view(subnet)
    for table in source.describe_route_tables(filters={"vpc-id": [vpcId]}):
        target.route_tables[table.id] = view(table)
