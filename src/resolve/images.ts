import type { InstanceGroupConfig } from "../model/config.ts";
import type { Architecture, InstanceType } from "../model/facts.ts";
import { isWindows } from "../model/spec-queries.ts";
import { unique } from "../model/values.ts";
import type { Context } from "./context.ts";
import { refusedSetting } from "./context.ts";
import { type Brought, groupBefore, pathOf } from "./machines.ts";

export interface ImageKind {
  architecture: Architecture;
  amiType: string;
  /** The public SSM parameters that name the current release and image for a Kubernetes version. */
  parameters(version: string): { release: string; imageId: string };
}

export function imageKind(
  os: InstanceGroupConfig["os"],
  architecture: Architecture,
  accelerator: InstanceType["accelerator"],
): ImageKind {
  const inName = architecture === "arm64" ? "ARM_64" : architecture;
  if (os === "al2023") {
    const variant = accelerator ?? "standard";
    return {
      architecture,
      amiType: `AL2023_${inName}_${variant.toUpperCase()}`,
      parameters(version) {
        const base = `/aws/service/eks/optimized-ami/${version}/amazon-linux-2023/${architecture}/${variant}/recommended`;
        return { release: `${base}/release_version`, imageId: `${base}/image_id` };
      },
    };
  }
  if (os === "bottlerocket") {
    // Bottlerocket's standard variant carries the Neuron driver.
    const nvidia = accelerator === "nvidia";
    return {
      architecture,
      amiType: `BOTTLEROCKET_${inName}${nvidia ? "_NVIDIA" : ""}`,
      parameters(version) {
        const base = `/aws/service/bottlerocket/aws-k8s-${version}${nvidia ? "-nvidia" : ""}/${architecture}/latest`;
        return { release: `${base}/image_version`, imageId: `${base}/image_id` };
      },
    };
  }
  const [edition, year] = [os.includes("core") ? "Core" : "Full", os.slice(-4)];
  return {
    architecture,
    amiType: `WINDOWS_${edition.toUpperCase()}_${year}_x86_64`,
    parameters(version) {
      const base = `/aws/service/ami-windows-latest/Windows_Server-${year}-English-${edition}-EKS_Optimized-${version}`;
      return { release: base, imageId: `${base}/image_id` };
    },
  };
}

/** Why one image cannot serve these types with these options, if it cannot. */
function misfit(context: Context, group: InstanceGroupConfig, types: InstanceType[], { image }: Brought) {
  const { ipFamily, prefixDelegation } = context.config.network;
  const names = (which: (type: InstanceType) => unknown) =>
    types
      .filter(which)
      .map((type) => type.name)
      .join(", ");
  const kindOf = ({ architecture, accelerator }: InstanceType) =>
    accelerator && !image ? `${architecture} with ${accelerator === "nvidia" ? "NVIDIA" : "Neuron"}` : architecture;

  const unusable = names((type) => !type.architecture);
  if (unusable) return [`EKS has no image for ${unusable}.`, "Use an x86 or Graviton type."] as const;
  if (unique(types.map(kindOf)).length > 1) {
    const kinds = types.map((type) => `${type.name} is ${kindOf(type)}`).join(", ");
    return [
      `The types of group ${group.name} need different images: ${kinds}.`,
      "Give each kind its own group.",
    ] as const;
  }
  const foreign = names((type) => image?.architecture && type.architecture !== image.architecture);
  if (foreign) {
    return [
      `The image of group ${group.name} is for ${image?.architecture} and does not run on ${foreign}.`,
      "Use an image and instance types of one architecture.",
    ] as const;
  }
  if (image?.windows !== undefined && image.windows !== isWindows(group)) {
    return [
      `The image of group ${group.name} is ${image.windows ? "" : "not "}Windows, and its os is ${group.os}.`,
      "Set os to what the image runs.",
    ] as const;
  }
  const notWindows = names(
    (type) => isWindows(group) && (type.architecture === "arm64" || type.accelerator === "neuron"),
  );
  if (notWindows) return [`Windows does not run on ${notWindows}.`, "Use an x86 type without Neuron."] as const;
  const notSpot = names((type) => group.spot && !type.spot);
  if (notSpot) return [`EC2 does not sell ${notSpot} as spot.`, "Use another type, or turn spot off."] as const;
  const notNitro = names((type) => (ipFamily === "ipv6" || prefixDelegation) && !type.nitro);
  if (notNitro) {
    return [
      `${ipFamily === "ipv6" ? "IPv6" : "Prefix delegation"} needs Nitro instances, unlike ${notNitro}.`,
      "Use a newer type, such as m7i or t3.",
    ] as const;
  }
  return undefined;
}

export function chooseImageKind(
  context: Context,
  group: InstanceGroupConfig,
  types: InstanceType[],
  brought: Brought,
): ImageKind {
  const problem = misfit(context, group, types, brought);
  if (problem) throw refusedSetting(pathOf(context, group, "instanceTypes"), problem[0], problem[1]);
  return imageKind(group.os, types[0]?.architecture ?? "x86_64", types[0]?.accelerator);
}

/** A managed group's release version, or a self-managed group's image id: as before, or else the current one. */
export async function pinImage(
  context: Context,
  group: InstanceGroupConfig,
  kind: ImageKind,
  version: string,
): Promise<string> {
  const before = groupBefore(context, group.name);
  if (!context.upgrading && before?.type === group.type && before.amiType === kind.amiType && !before.ami) {
    const pinned = before.type === "managed" ? before.releaseVersion : before.imageId;
    if (pinned && before.version === version) return pinned;
  }
  const parameter = kind.parameters(version)[group.type === "managed" ? "release" : "imageId"];
  const value = await context.facts.parameter(parameter);
  if (!value) {
    throw refusedSetting(
      pathOf(context, group, "os"),
      `AWS has no ${kind.amiType} image for Kubernetes ${version} in ${context.region} (SSM parameter ${parameter}).`,
      "Use another os, instance type or version, or bring an image with ami.",
    );
  }
  // Windows has no parameter for the release alone: it is a field of the image's description.
  const isDescription = isWindows(group) && group.type === "managed";
  return isDescription ? (JSON.parse(value) as { release_version: string }).release_version : value;
}
