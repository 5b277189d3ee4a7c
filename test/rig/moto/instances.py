"""Launch templates, and instances that take everything from theirs."""

import base64
import copy
from typing import Any

from hooks import patch, refuse_if
from moto.core.responses import ActionResult
from moto.ec2.models import EC2Backend
from moto.ec2.models.instances import Instance
from moto.ec2.models.launch_templates import LaunchTemplate
from moto.ec2.responses import EC2Response
from moto.ec2.utils import convert_tag_spec, parse_user_data

MAX_USER_DATA = 16384

LaunchTemplate.tags = property(LaunchTemplate.get_tags, lambda self, _: None)


def check_user_data(response: Any) -> None:
    size = len(base64.b64decode(response._get_param("LaunchTemplateData.UserData") or ""))
    refuse_if(size > MAX_USER_DATA, "InvalidUserData.Malformed", f"User data is limited to {MAX_USER_DATA} bytes")


def template_of(response: Any) -> Any:
    ec2, name = response.ec2_backend, response._get_param("LaunchTemplateName")
    return (
        ec2.get_launch_template_by_name(name)
        if name
        else ec2.get_launch_template(response._get_param("LaunchTemplateId"))
    )


@patch(EC2Response)
def create_launch_template(self: Any, original: Any) -> Any:
    check_user_data(self)
    # moto would copy the template's own tags into its data.
    tags = convert_tag_spec(self.params.pop("TagSpecifications", []))
    answer = original()
    template = self.ec2_backend.get_launch_template(answer.result["LaunchTemplate"]["LaunchTemplateId"])
    template.add_tags(tags.get("launch-template", {}))
    answer.result["LaunchTemplate"]["Tags"] = template.tags
    return answer


@patch(EC2Response)
def create_launch_template_version(self: Any, original: Any) -> Any:
    check_user_data(self)
    data, source = self.params.setdefault("LaunchTemplateData", {}), self._get_param("SourceVersion")
    if "UserData" in data:
        data["UserData"] = parse_user_data(data["UserData"])
    if source:
        self.params["LaunchTemplateData"] = {**template_of(self).get_version(source).data, **data}
    return original()


@patch(EC2Response)
def modify_launch_template(self: Any, original: Any) -> Any:
    self.params["DefaultVersion"] = str(
        template_of(self).get_version(self._get_param("DefaultVersion", "$Default")).number
    )
    return original()


@patch(EC2Response)
def delete_launch_template(self: Any, original: Any) -> Any:
    template_of(self)
    return original()


@patch(EC2Response)
def describe_launch_templates(self: Any, original: Any) -> ActionResult:
    for template_id in self._get_param("LaunchTemplateIds", []):
        self.ec2_backend.get_launch_template(template_id)
    # moto would stop at 15, with no token for the rest.
    self.params["MaxResults"] = len(self.ec2_backend.launch_templates)
    return original()


def disks_of(image: Any, overrides: list[dict[str, Any]]) -> list[dict[str, Any]]:
    disks = {disk["DeviceName"]: disk["Ebs"] for disk in image.block_device_mappings} if image else {}
    for disk in overrides:
        disks[disk["DeviceName"]] = {
            "DeleteOnTermination": True,
            **disks.get(disk["DeviceName"], {}),
            **disk.get("Ebs", {}),
        }
    return [{"DeviceName": name, "Ebs": {**ebs, "SnapshotId": None}} for name, ebs in disks.items()]


@patch(EC2Backend)
def run_instances(
    self: Any, original: Any, image_id: str, count: int, user_data: Any, group_names: list[str], **options: Any
) -> Any:
    data = self._get_template_from_args(options["launch_template"]).data if options.get("launch_template") else {}
    image_id = image_id or data.get("ImageId")
    if options["is_instance_type_default"] and data.get("InstanceType"):
        options["instance_type"] = data["InstanceType"]
    nics = options["nics"] = copy.deepcopy(options.get("nics") or data.get("NetworkInterfaces") or [{}])
    for index, nic in enumerate(nics):
        nic.setdefault("DeviceIndex", index)
        nic.setdefault("DeleteOnTermination", "NetworkInterfaceId" not in nic)
    options["security_group_ids"] = (
        options.get("security_group_ids") or data.get("SecurityGroupIds") or nics[0].pop("Groups", [])
    )
    options["metadata_options"] = options.get("metadata_options") or data.get("MetadataOptions")
    options["instance_market_options"] = options.get("instance_market_options") or data.get("InstanceMarketOptions")
    options["key_name"] = options.get("key_name") or data.get("KeyName")
    options["region_name"] = self.region_name
    inherited = convert_tag_spec(data.get("TagSpecifications", []))
    options["tags"] = {
        kind: {**inherited.get(kind, {}), **options.get("tags", {}).get(kind, {})}
        for kind in ["instance", "volume", "network-interface"]
    }
    if disks := disks_of(
        self.amis.get(image_id), options.get("block_device_mappings") or data.get("BlockDeviceMappings", [])
    ):
        options["block_device_mappings"] = disks

    reservation = original(image_id, count, user_data or data.get("UserData"), group_names, **options)
    for instance in reservation.instances:
        for nic in instance.nics.values():
            nic.add_tags(options["tags"]["network-interface"])
        if profile := data.get("IamInstanceProfile"):
            self.associate_iam_instance_profile(instance.id, profile.get("Name"), profile.get("Arn"))
    return reservation


@patch(Instance)
def terminate(self: Any, original: Any) -> Any:
    """Terminating twice is harmless, and interfaces that outlive the instance become free."""
    if self._state.name == "terminated":
        return self._state
    state = original()
    for nic in self.nics.values():
        nic.status, nic.instance, nic.attachment_id = "available", None, None
    return state
