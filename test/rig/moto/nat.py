"""NAT gateways take time, need an internet gateway, and give back their address when they go."""

from typing import Any

from hooks import after, patch, refuse_if
from moto.core.responses import ActionResult
from moto.ec2.models.nat_gateways import NatGateway
from moto.ec2.responses import EC2Response
from moto.ec2.utils import add_tag_specification, generic_filter
from network import has_internet_gateway

CREATE_SECONDS = 97
DELETE_SECONDS = 52

NatGateway.availability_mode = "zonal"
NatGateway.nat_gateway_id = property(lambda self: self.id)
NatGateway.nat_gateway_addresses = property(
    lambda self: [{**address, "isPrimary": True, "status": "succeeded"} for address in self.address_set]
)
NatGateway.tags = property(NatGateway.get_tags)


def let_go(gateway: Any, state: str) -> None:
    ec2 = gateway.ec2_backend
    for address in ec2.addresses:
        if address.eni is gateway._eni:
            ec2.disassociate_address(address=address.public_ip)
    ec2.enis.pop(gateway._eni.id, None)
    gateway.state = state


def find(ec2: Any, gateway_id: str) -> Any:
    refuse_if(gateway_id not in ec2.nat_gateways, "NatGatewayNotFound", f"The Nat Gateway {gateway_id} was not found")
    return ec2.nat_gateways[gateway_id]


@patch(EC2Response)
def create_nat_gateway(self: Any, _: Any) -> ActionResult:
    ec2 = self.ec2_backend
    gateway = ec2.create_nat_gateway(
        self._get_param("SubnetId"),
        self._get_param("AllocationId"),
        add_tag_specification(self._get_param("TagSpecifications", [])),
        self._get_param("ConnectivityType", "public"),
    )
    eni = gateway._eni
    eni.interface_type, eni.status, eni.requester_managed, eni._group_set = "nat_gateway", "in-use", True, []
    eni.description = f"Interface for NAT Gateway {gateway.id}"
    gateway.state = "pending"
    if gateway.connectivity_type == "public" and not has_internet_gateway(ec2, gateway.vpc_id):
        gateway.failure_code = "Gateway.NotAttached"
        gateway.failure_message = f"Network {gateway.vpc_id} has no Internet gateway attached"
        after(0, lambda: let_go(gateway, "failed"))
    after(CREATE_SECONDS, lambda: gateway.state == "pending" and setattr(gateway, "state", "available"))
    return ActionResult({"NatGateway": gateway})


@patch(EC2Response)
def delete_nat_gateway(self: Any, _: Any) -> ActionResult:
    gateway = find(self.ec2_backend, self._get_param("NatGatewayId"))
    if gateway.state != "deleted":
        gateway.state = "deleting"
        after(DELETE_SECONDS, lambda: let_go(gateway, "deleted"))
    return ActionResult({"NatGatewayId": gateway.id})


@patch(EC2Response)
def describe_nat_gateways(self: Any, _: Any) -> ActionResult:
    ec2 = self.ec2_backend
    gateways = [find(ec2, wanted) for wanted in self._get_param("NatGatewayIds", [])] or list(ec2.nat_gateways.values())
    return ActionResult({"NatGateways": generic_filter(self._filters_from_querystring(), gateways)})


@patch(EC2Response)
def release_address(self: Any, original: Any) -> Any:
    for address in self.ec2_backend.addresses:
        in_use = address.allocation_id == self._get_param("AllocationId") and address.association_id
        refuse_if(in_use, "InvalidIPAddress.InUse", f"Address {address.public_ip} is in use.")
    return original()


@patch(EC2Response)
def disassociate_address(self: Any, original: Any) -> Any:
    for address in self.ec2_backend.addresses:
        held = (
            address.association_id == self._get_param("AssociationId") and address.eni and address.eni.requester_managed
        )
        refuse_if(held, "AuthFailure", "You do not have permission to access the specified resource.")
    return original()
