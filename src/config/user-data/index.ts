import type { InstanceGroupConfig } from "../../model/config.ts";
import { LABEL } from "../../model/names.ts";
import { al2023 } from "./al2023.ts";
import { bottlerocket } from "./bottlerocket.ts";
import type { ClusterDetails, Joining, NodeSettings } from "./node.ts";
import { windows } from "./windows.ts";

type Group = NodeSettings &
  Pick<InstanceGroupConfig, "name" | "type" | "os" | "ami" | "spot" | "labels" | "taints"> & {
    id: string;
    physicalName: string;
  };

function joining(group: Group, cluster: ClusterDetails): Joining | undefined {
  const { taints } = group;
  if (group.type === "self-managed") {
    const labels = { ...group.labels, [LABEL.group]: group.name, [LABEL.groupId]: group.id };
    return { cluster, taints, labels };
  }
  if (!group.ami) return undefined;
  const labels = {
    ...group.labels,
    "eks.amazonaws.com/nodegroup": group.physicalName,
    "eks.amazonaws.com/nodegroup-image": group.ami,
    "eks.amazonaws.com/capacityType": group.spot ? "SPOT" : "ON_DEMAND",
  };
  return { cluster, taints, labels };
}

/**
 * A group's user data, as plain text. For a managed group on EKS's own image it holds only what we add, which EKS merges
 * with what joins the cluster; for any other it is complete. A change to this text replaces nodes.
 */
export function userData(group: Group, cluster: ClusterDetails): string | undefined {
  const render = group.os === "al2023" ? al2023 : group.os === "bottlerocket" ? bottlerocket : windows;
  return render(group, joining(group, cluster));
}
