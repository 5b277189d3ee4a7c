"""EKS's machine images, and the public SSM parameters that name them. Ids and release numbers are made up."""

import functools
import hashlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from hooks import control, patch, refuse_if
from moto.core.responses import ActionResult
from moto.ec2.models import EC2Backend, ec2_backends
from moto.ec2.models.amis import Ami
from moto.ec2.models.core import TaggedEC2Resource
from moto.ssm.responses import SimpleSystemManagerResponse

SETTINGS = json.loads(os.environ["RIG_IMAGES"])
LINUX_VARIANTS = {"x86_64": ["standard", "nvidia", "neuron"], "arm64": ["standard", "nvidia"]}


@dataclass(frozen=True)
class Release:
    date: str
    bottlerocket: str


@dataclass
class Image:
    name: str
    architecture: str
    owner: str
    disks: dict[str, int]
    #: The parameter paths that name it while it is the newest, and for ever.
    paths: list[str]
    fields: dict[str, str]
    platform: str | None = None


releases = [Release(SETTINGS["date"], SETTINGS["bottlerocket"])]


def images_of(release: Release) -> Iterator[Image]:
    for patch_version in SETTINGS["kubernetes"]:
        version = patch_version.rsplit(".", 1)[0]
        for arch, variants in LINUX_VARIANTS.items():
            for variant in variants:
                name = f"amazon-eks-node-al2023-{arch}-{variant}-{version}-v{release.date}"
                base = f"/aws/service/eks/optimized-ami/{version}/amazon-linux-2023/{arch}/{variant}"
                fields = {
                    "schema_version": "2",
                    "image_name": name,
                    "release_version": f"{patch_version}-{release.date}",
                }
                yield Image(
                    name, arch, "602401143452", {"/dev/xvda": 20}, [f"{base}/recommended", f"{base}/{name}"], fields
                )
            for flavour in ["", "-nvidia", "-fips"]:
                variant = f"aws-k8s-{version}{flavour}"
                name = f"bottlerocket-{variant}-{arch.replace('arm64', 'aarch64')}-v{release.bottlerocket}"
                tails = ["latest", release.bottlerocket, release.bottlerocket.split("-")[0]]
                paths = [f"/aws/service/bottlerocket/{variant}/{arch}/{tail}" for tail in tails]
                disks = {"/dev/xvda": 4 if flavour == "-nvidia" else 2, "/dev/xvdb": 18 if flavour == "-nvidia" else 20}
                yield Image(name, arch, "651937483462", disks, paths, {"image_version": release.bottlerocket})
        dotted = f"{release.date[:4]}.{release.date[4:6]}.{release.date[6:]}"
        for year in [2019, 2022, 2025]:
            for edition in ["Core", "Full"]:
                family = f"Windows_Server-{year}-English-{edition}-EKS_Optimized-{version}"
                fields = {"image_name": f"{family}-{dotted}", "release_version": f"{version}-{dotted}"}
                paths = [f"/aws/service/ami-windows-latest/{family}"]
                yield Image(fields["image_name"], "x86_64", "801119661308", {"/dev/sda1": 50}, paths, fields, "windows")


def image_id(image: Image, region: str) -> str:
    return f"ami-0{hashlib.sha256((region + image.name).encode()).hexdigest()[:16]}"


class PublicImage(Ami):
    """Unlike moto's images, it has its real disks and makes no snapshot in the account."""

    # moto files its models by the second part of this name.
    __module__ = Ami.__module__

    def __init__(self, ec2: Any, image: Image, release: Release):
        TaggedEC2Resource.__init__(self)
        self.ec2_backend, self.id, self.disks = ec2, image_id(image, ec2.region_name), image.disks
        self.name = self.description = image.name
        self.architecture, self.platform, self.owner_id = image.architecture, image.platform, image.owner
        self.platform_details = "Windows" if image.platform else "Linux/UNIX"
        self.owner_alias, self.state, self.image_type = "amazon", "available", "machine"
        self.root_device_name, self.root_device_type = next(iter(image.disks)), "ebs"
        self.virtualization_type, self.hypervisor, self.ena_support = "hvm", "xen", True
        self.creation_date = f"{datetime.strptime(release.date, '%Y%m%d'):%Y-%m-%d}T00:00:00.000Z"
        self.launch_permissions, self.product_codes = [{"Group": "all"}], set()
        self.public, self.kernel_id, self.instance_id = True, None, None

    @property
    def block_device_mappings(self) -> list[dict[str, Any]]:
        disk = {
            "DeleteOnTermination": True,
            "VolumeType": "gp3",
            "Encrypted": False,
            "SnapshotId": self.id.replace("ami", "snap"),
        }
        return [{"DeviceName": device, "Ebs": {**disk, "VolumeSize": size}} for device, size in self.disks.items()]


@patch(EC2Backend)
def _load_amis(self: Any, _: Any) -> None:
    for release in releases:
        for image in images_of(release):
            self.amis[image_id(image, self.region_name)] = PublicImage(self, image, release)


@functools.cache
def parameters(region: str, published: tuple[Release, ...]) -> dict[str, str]:
    values = {}
    for release in published:
        for image in images_of(release):
            fields = {"image_id": image_id(image, region), **image.fields}
            for path in image.paths:
                values.update({f"{path}/{name}": value for name, value in fields.items()})
                if "bottlerocket" not in path:
                    values[path] = json.dumps(fields)
    return values


def public_parameter(response: Any, name: str) -> dict[str, Any] | None:
    value = parameters(response.region, tuple(releases)).get(name)
    arn = f"arn:{response.partition}:ssm:{response.region}::parameter{name}"
    return value and {
        "Name": name,
        "Type": "String",
        "Value": value,
        "Version": len(releases),
        "ARN": arn,
        "DataType": "text",
    }


@patch(SimpleSystemManagerResponse)
def get_parameter(self: Any, original: Any) -> Any:
    name = self._get_param("Name")
    if not name.startswith("/aws/service/"):
        return original()
    parameter = public_parameter(self, name)
    refuse_if(not parameter, "ParameterNotFound", "")
    return ActionResult({"Parameter": parameter})


@patch(SimpleSystemManagerResponse)
def get_parameters(self: Any, original: Any) -> Any:
    names = self._get_param("Names")
    refuse_if(
        not 1 <= len(names) <= 10,
        "ValidationException",
        "Value at 'names' failed to satisfy constraint: Member must have length between 1 and 10",
    )
    if not all(name.startswith("/aws/service/") for name in names):
        return original()
    # AWS answers in alphabetical order, not in the order asked.
    found = {name: public_parameter(self, name) for name in sorted(names)}
    return ActionResult(
        {"Parameters": [p for p in found.values() if p], "InvalidParameters": [n for n in found if not found[n]]}
    )


@control
def publish_images() -> dict[str, str]:
    last = releases[-1]
    major, minor, rest = last.bottlerocket.split(".")
    date = datetime.strptime(last.date, "%Y%m%d") + timedelta(days=7)
    releases.append(Release(f"{date:%Y%m%d}", f"{major}.{int(minor) + 1}.{rest}"))
    for _, _, ec2 in ec2_backends.iter_backends():
        ec2._load_amis()
    return vars(releases[-1])
