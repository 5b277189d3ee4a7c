"""All that the accounts hold beyond fresh ones, in a form that is equal for two runs that made the same things."""

import re
from collections.abc import Iterator
from typing import Any

from hooks import control
from identities import rig_principals
from moto.backends import get_backend
from moto.iam.models import AWSManagedPolicy

EC2_ID = re.compile(
    r"\b([a-z]+(?:-[a-z]+)?)-[0-9a-f]{17}\b|\b(igw|eigw|rtb|vpce|eni|eipalloc|subnet|vpc|vol)-[0-9a-f]{8}\b"
)
GENERATED = re.compile(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"  # UUIDs
    r"|[0-9A-Fa-f]{16,}"  # the provider's suffixes, OIDC issuers
    r"|(?<=-)[0-9a-f]{7,10}\b(?![.:])"  # Pulumi's suffixes, EKS's security group names
    r"|(?<=127\.0\.0\.1:)\d+"
    r"|2400:6500:[0-9a-f]+:[0-9a-f]*(?=[0-9a-f]{2}::)"  # the part of an IPv6 range that AWS picks
)


def line(kind: str, *details: Any, tags: dict[str, str] | None = None) -> str:
    own = sorted(f"{key}={value}" for key, value in (tags or {}).items() if not key.startswith("aws:"))
    return " ".join([kind, *(str(detail) for detail in details if detail), *([f"[{', '.join(own)}]"] if own else [])])


def target_of(route: Any) -> str:
    target = route.gateway or route.nat_gateway or route.egress_only_igw or route.transit_gateway or route.interface
    destination = (
        route.destination_cidr_block
        or route.destination_ipv6_cidr_block
        or route.destination_prefix_list.prefix_list_name
    )
    return f"{destination}→{target.id if target else 'local'}"


def rule_text(rule: Any) -> str:
    peer = (
        rule.ip_range.get("CidrIp")
        or rule.ip_range.get("CidrIpv6")
        or rule.source_group.get("GroupId")
        or rule.prefix_list_id
    )
    return f"{'out' if rule.is_egress else 'in'}:{rule.ip_protocol}:{rule.from_port}-{rule.to_port}:{peer}"


def ec2_lines(ec2: Any) -> Iterator[str]:
    def item(kind: str, resource: Any, *details: Any) -> str:
        return line(f"ec2:{kind}", *details, tags=ec2.tags.get(resource.id))

    yield from (item("vpc", v, v.cidr_block) for v in ec2.vpcs.values() if not v.is_default and not v.shared_by)
    for subnet in ec2.describe_subnets():
        if not subnet.default_for_az and not subnet.shared_by:
            yield item("subnet", subnet, subnet.cidr_block, subnet.availability_zone, subnet.vpc_id)
    for table in ec2.route_tables.values():
        if not table.main_association_id and not table.shared_by:
            yield item(
                "route-table",
                table,
                *sorted(map(target_of, table.routes.values())),
                *sorted(map(label(ec2), table.associations.values())),
            )
    for group in (group for groups in ec2.groups.values() for group in groups.values() if group.name != "default"):
        rules = sorted(normalise(rule_text(rule), ec2) for rule in group.ingress_rules + group.egress_rules)
        yield item("security-group", group, group.name, *rules)
    yield from (item("internet-gateway", g, g.vpc and g.vpc.id) for g in ec2.internet_gateways.values())
    yield from (item("egress-only-internet-gateway", g, g.vpc_id) for g in ec2.egress_only_internet_gateways.values())
    yield from (
        item("natgateway", g, g.subnet_id) for g in ec2.nat_gateways.values() if g.state not in ("deleted", "failed")
    )
    yield from (item("elastic-ip", a, a.association_id and "associated") for a in ec2.addresses)
    yield from (item("vpc-endpoint", e, e.service_name, e.vpc_id) for e in ec2.vpc_end_points.values())
    yield from (item("transit-gateway", g) for g in ec2.transit_gateways.values())
    yield from (item("launch-template", t, t.name) for t in ec2.launch_templates.values())
    yield from (item("network-interface", e, e.description) for e in ec2.enis.values() if e.status != "in-use")
    yield from (item("volume", v, f"{v.size}GiB") for v in ec2.volumes.values() if not v.attachment)
    for instance in (
        i for reservation in ec2.reservations.values() for i in reservation.instances if i.state != "terminated"
    ):
        image = ec2.amis.get(instance.image_id)
        yield item("instance", instance, instance.instance_type, image and image.name)


def iam_lines(iam: Any) -> Iterator[str]:
    # AWS makes service-linked roles by itself, and they are the whole account's.
    for role in iam.roles.values():
        if role.id not in rig_principals and not role.path.startswith("/aws-service-role/"):
            policies = sorted([policy.name for policy in role.managed_policies.values()] + list(role.policies))
            yield line(
                "iam:role", role.path + role.name, *policies, tags={tag["Key"]: tag["Value"] for tag in role.tags}
            )
    yield from (line("iam:user", user.name) for user in iam.users.values() if user.id not in rig_principals)
    yield from (
        line("iam:policy", p.name) for p in iam.managed_policies.values() if not isinstance(p, AWSManagedPolicy)
    )
    yield from (
        line("iam:instance-profile", p.name, *(role.name for role in p.roles)) for p in iam.instance_profiles.values()
    )
    yield from (line("iam:oidc-provider", provider.url) for provider in iam.open_id_providers.values())


def kms_lines(kms: Any) -> Iterator[str]:
    for key in kms.keys.values():
        aliases = [name for name in key.aliases if not name.startswith("alias/aws/")]
        yield from (line("kms:alias", name) for name in aliases)
        # A key cannot be deleted sooner than in a week, and AWS's own keys never.
        if (
            key.key_state != "PendingDeletion"
            and not key.description.startswith("Default")
            and len(aliases) == len(key.aliases)
        ):
            yield line("kms:key", key.description)


def event_lines(events: Any) -> Iterator[str]:
    for rule in (rule for bus in events.event_buses.values() for rule in bus.rules.values()):
        yield line("events:rule", rule.name, *(target["Arn"] for target in rule.targets))


LISTERS = {
    "ec2": ec2_lines,
    "iam": iam_lines,
    "kms": kms_lines,
    "events": event_lines,
    "s3": lambda s3: (line("s3:bucket", name) for name in s3.buckets),
    "logs": lambda logs: (line("logs:log-group", name, group.retention_in_days) for name, group in logs.groups.items()),
    "sqs": lambda sqs: (line("sqs:queue", name) for name in sqs.queues),
    "elb": lambda elb: (line("elasticloadbalancing:loadbalancer", name) for name in elb.load_balancers),
    "elbv2": lambda elb: [
        *(line("elasticloadbalancing:loadbalancer", balancer.name) for balancer in elb.load_balancers.values()),
        *(line("elasticloadbalancing:targetgroup", group.name) for group in elb.target_groups.values()),
    ],
    "autoscaling": lambda backend: (
        line("autoscaling:group", name, f"{g.min_size}≤{g.desired_capacity}≤{g.max_size}")
        for name, g in backend.autoscaling_groups.items()
    ),
}


def label(ec2: Any) -> Any:
    """An EC2 id becomes its prefix and its Name tag, so that references stay visible."""
    return lambda resource_id: (
        f"{resource_id.rsplit('-', 1)[0]}({ec2.tags.get(resource_id, {}).get('Name', '') if ec2 else ''})"
    )


def normalise(text: str, ec2: Any = None) -> str:
    return GENERATED.sub("*", EC2_ID.sub(lambda match: label(ec2)(match[0]), text))


@control
def inventory(arns: list[str], account: str, region: str) -> list[str]:
    """A line names its account and region only where they are not the rig's first."""
    lines = [normalise(arn) for arn in arns]
    for service, lister in LISTERS.items():
        for owner, place, backend in get_backend(service).iter_backends():
            where = "".join(
                f" @{name}" for name in (owner, place) if name not in (account, region) and not name.startswith("aws")
            )
            lines += [normalise(text, backend if service == "ec2" else None) + where for text in lister(backend)]
    return sorted(lines)
