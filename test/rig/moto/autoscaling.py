"""Auto Scaling groups that check their settings, spread over their subnets and remember what each instance came from."""

import json
from typing import Any
from urllib.parse import unquote

from hooks import patch, refuse_if
from iam import ensure_service_linked_role
from moto.autoscaling.models import ASG_NAME_TAG, FakeAutoScalingGroup, InstanceState
from moto.autoscaling.responses import AutoScalingResponse
from moto.core.responses import ActionResult
from moto.core.utils import camelcase_to_underscores, utcnow
from moto.iam.models import iam_backends
from moto.moto_api._internal import mock_random

#: Settings that moto accepts and forgets.
PLAIN_SETTINGS = [
    "CapacityRebalance",
    "DefaultCooldown",
    "DefaultInstanceWarmup",
    "InstanceMaintenancePolicy",
    "MaxInstanceLifetime",
    "TerminationPolicies",
]


def invalid_if(condition: Any, message: str) -> None:
    refuse_if(condition, "ValidationError", message)


def group_of(response: Any) -> Any:
    name = response._get_param("AutoScalingGroupName")
    invalid_if(name not in response.autoscaling_backend.autoscaling_groups, f"AutoScalingGroup name not found - {name}")
    return response.autoscaling_backend.autoscaling_groups[name]


def check_sizes(low: int, high: int, desired: int | None) -> None:
    invalid_if(low > high, f"Max bound, {high}, must be greater than or equal to min bound, {low}")
    invalid_if(
        desired is not None and not low <= desired <= high,
        f"Desired capacity:{desired} must be between the specified min size:{low} and max size:{high}",
    )


def check_template(response: Any) -> None:
    ec2 = response.autoscaling_backend.ec2_backend
    spec = response._get_param("LaunchTemplate") or response._get_param(
        "MixedInstancesPolicy.LaunchTemplate.LaunchTemplateSpecification"
    )
    if not spec:
        return
    lead = "You must use a valid fully-formed launch template."
    known = (
        spec.get("LaunchTemplateId") in ec2.launch_templates
        or spec.get("LaunchTemplateName") in ec2.launch_template_name_to_ids
    )
    invalid_if(not known, f"{lead} The specified launch template does not exist.")
    data = ec2._get_template_from_args(spec).data
    invalid_if(data.get("ImageId") not in ec2.amis, f"{lead} The image id '[{data.get('ImageId')}]' does not exist")
    if profile := data.get("IamInstanceProfile"):
        wanted = profile.get("Name") or profile.get("Arn")
        profiles = iam_backends[ec2.account_id][ec2.partition].instance_profiles.values()
        invalid_if(
            not any(wanted in (p.name, p.arn) for p in profiles),
            f"{lead} Value ({wanted}) for parameter iamInstanceProfile is invalid. Invalid IAM Instance Profile name",
        )
    invalid_if(
        response._get_param("MixedInstancesPolicy") and data.get("InstanceMarketOptions"),
        "Incompatible launch template: You cannot use a launch template that is set to request Spot Instances (InstanceMarketOptions) when you configure an Auto Scaling group with a mixed instances policy.",
    )


def keep_settings(response: Any) -> None:
    for name in PLAIN_SETTINGS:
        if (value := response._get_param(name)) is not None:
            setattr(group_of(response), camelcase_to_underscores(name), value)


@patch(AutoScalingResponse)
def create_auto_scaling_group(self: Any, original: Any) -> Any:
    name = self._get_param("AutoScalingGroupName")
    refuse_if(
        name in self.autoscaling_backend.autoscaling_groups,
        "AlreadyExists",
        f"AutoScalingGroup by this name already exists - A group with the name {name} already exists",
    )
    check_sizes(self._get_param("MinSize"), self._get_param("MaxSize"), self._get_param("DesiredCapacity"))
    check_template(self)
    ensure_service_linked_role(self.current_account, self.partition, "autoscaling.amazonaws.com")
    answer = original()
    keep_settings(self)
    return answer


@patch(AutoScalingResponse)
def update_auto_scaling_group(self: Any, original: Any) -> Any:
    group = group_of(self)
    check_sizes(
        self._get_param("MinSize", group.min_size),
        self._get_param("MaxSize", group.max_size),
        self._get_param("DesiredCapacity"),
    )
    check_template(self)
    if group.mixed_instances_policy and not self._get_param("LaunchTemplate"):
        self.params["MixedInstancesPolicy"] = {
            **group.mixed_instances_policy,
            **self._get_param("MixedInstancesPolicy", {}),
        }
        spec = self.params["MixedInstancesPolicy"]["LaunchTemplate"]["LaunchTemplateSpecification"]
        # moto stores both the id and the name, and then refuses to be given both.
        if "LaunchTemplateId" in spec:
            spec.pop("LaunchTemplateName", None)
    keep_settings(self)
    return original()


@patch(AutoScalingResponse)
def set_desired_capacity(self: Any, original: Any) -> Any:
    group = group_of(self)
    check_sizes(group.min_size, group.max_size, self._get_param("DesiredCapacity"))
    return original()


@patch(AutoScalingResponse)
def delete_auto_scaling_group(self: Any, original: Any) -> Any:
    busy = group_of(self).instance_states and not self._get_param("ForceDelete")
    refuse_if(
        busy,
        "ResourceInUse",
        "You cannot delete an AutoScalingGroup while there are instances or pending Spot instance request(s) still in the group.",
    )
    for state in group_of(self).instance_states:
        state.protected_from_scale_in = False
    return original()


@patch(AutoScalingResponse)
def terminate_instance_in_auto_scaling_group(self: Any, original: Any) -> Any:
    instance_id = self._get_param("InstanceId")
    states = self.autoscaling_backend.describe_auto_scaling_instances([instance_id])
    invalid_if(not states, f"Instance Id not found - No managed instance found for instance ID: {instance_id}")
    group = states[0].auto_scaling_group
    invalid_if(
        self._get_param("ShouldDecrementDesiredCapacity") and group.desired_capacity <= group.min_size,
        f"Currently, desiredSize equals minSize ({group.min_size}). Terminating instance without replacement will violate group's min size constraint.",
    )
    return original()


@patch(AutoScalingResponse)
def describe_scaling_activities(self: Any, _: Any) -> ActionResult:
    """Only failed launches, which the EKS emulator knows of and the gateway passes along."""
    activities = [
        {
            "ActivityId": str(mock_random.uuid4()),
            "AutoScalingGroupName": self._get_param("AutoScalingGroupName"),
            "Description": failure["description"],
            "Cause": "An instance was started in response to a difference between desired and actual capacity.",
            "StartTime": failure["startTime"],
            "EndTime": failure["startTime"],
            "StatusCode": "Failed",
            "StatusMessage": failure["statusMessage"],
            "Progress": 100,
        }
        for failure in json.loads(unquote(self.headers.get("x-rig-failed-launches", "[]")))
    ]
    return ActionResult({"Activities": activities})


FakeAutoScalingGroup.refreshes = ()


@patch(AutoScalingResponse)
def start_instance_refresh(self: Any, _: Any) -> ActionResult:
    """Replaces every instance at once. As on AWS, nothing is drained."""
    group = group_of(self)
    for state in list(group.instance_states):
        self.autoscaling_backend.terminate_instance(state.instance_id, False)
    refresh = {
        "InstanceRefreshId": str(mock_random.uuid4()),
        "AutoScalingGroupName": group.name,
        "Status": "Successful",
        "StartTime": utcnow(),
    }
    group.refreshes = (refresh, *group.refreshes)
    return ActionResult(refresh)


@patch(AutoScalingResponse)
def describe_instance_refreshes(self: Any, _: Any) -> ActionResult:
    return ActionResult({"InstanceRefreshes": list(group_of(self).refreshes)})


_launch_template = FakeAutoScalingGroup.launch_template
FakeAutoScalingGroup.launch_template = property(
    lambda self: None if self.mixed_instances_policy else _launch_template.fget(self)
)
InstanceState.launch_template = property(lambda self: getattr(self.instance, "launched_from", None))


@patch(FakeAutoScalingGroup)
def replace_autoscaling_group_instances(self: Any, original: Any, count: int, tags: dict[str, str]) -> None:
    template = self.ec2_launch_template
    if not template or not self.vpc_zone_identifier:
        return original(count, tags)
    policy = self.mixed_instances_policy or {}
    overrides = policy.get("LaunchTemplate", {}).get("Overrides") or [{}]
    spot = policy.get("InstancesDistribution", {}).get("OnDemandPercentageAboveBaseCapacity") == 0
    version = template.get_version(self.launch_template_version)
    source = {"LaunchTemplateId": template.id, "LaunchTemplateName": template.name, "Version": str(version.number)}
    for _ in range(count):
        taken = [state.instance.subnet_id for state in self.instance_states]
        [instance] = self.ec2_backend.run_instances(
            version.image_id,
            1,
            None,
            [],
            launch_template=source,
            instance_type=overrides[0].get("InstanceType") or version.instance_type,
            is_instance_type_default=False,
            instance_market_options={"MarketType": "spot"} if spot else None,
            associate_public_ip=None,
            subnet_id=min(self.vpc_zone_identifier.split(","), key=taken.count),
            tags={"instance": {**tags, ASG_NAME_TAG: self.name}},
        ).instances
        instance.autoscaling_group, instance.launched_from = self, source
        self.instance_states.append(
            InstanceState(instance, protected_from_scale_in=self.new_instances_protected_from_scale_in)
        )
