import type { Data, Path } from "../finding.ts";
import type { ClusterConfig } from "./schema.ts";
import { type Remarks, renamed, Traced } from "./trace.ts";

const EKSCTL_CIDR = "192.168.0.0/16";
const NAT = { Single: "single", HighlyAvailable: "per-zone", Disable: "none" };

export function network(cluster: ClusterConfig, remarks: Remarks): Data {
  const { vpc, kubernetesNetworkConfig: kubernetes } = cluster;
  refuseIdleRoutes(cluster, remarks);
  const groups = [vpc?.securityGroup ?? [], vpc?.controlPlaneSecurityGroupIDs ?? []].flat();
  return {
    ...(vpc?.id ? broughtVpc(cluster, remarks) : madeVpc(cluster, remarks)),
    ...renamed(cluster, [], { zones: "availabilityZones" }),
    ...renamed(vpc, ["vpc"], { hostnameType: "hostnameType" }),
    dualStack: new Traced(vpc?.autoAllocateIPv6 || undefined, ["vpc", "autoAllocateIPv6"]),
    serviceCidr: new Traced(kubernetes?.serviceIPv4CIDR, ["kubernetesNetworkConfig", "serviceIPv4CIDR"]),
    ipFamily: new Traced(kubernetes?.ipFamily?.toLowerCase(), ["kubernetesNetworkConfig", "ipFamily"]),
    controlPlaneSecurityGroupIds: new Traced(groups, ["vpc", "controlPlaneSecurityGroupIDs"]),
  };
}

function refuseIdleRoutes({ vpc, privateCluster }: ClusterConfig, remarks: Remarks): void {
  const brought = vpc?.id ? "in a brought VPC, which is never changed" : undefined;
  if (brought || !privateCluster?.enabled) {
    const why = brought ?? "unless privateCluster is enabled";
    remarks.refuseIdle(privateCluster, ["privateCluster"], ["additionalEndpointServices"], why, "Remove it.");
  }
  // Single passes, since it is the default that eksctl writes into the files that it generates.
  if (vpc?.nat?.gateway === "HighlyAvailable" && (brought || privateCluster?.enabled)) {
    const why = brought ?? "in a private cluster, which has no NAT gateway";
    remarks.refuseIdle(vpc.nat, ["vpc", "nat"], ["gateway"], why, "Remove it.");
  }
}

function madeVpc(cluster: ClusterConfig, remarks: Remarks): Data {
  const { vpc, privateCluster, cloudWatch, nodeGroups = [], managedNodeGroups = [] } = cluster;
  for (const key of ["subnets", "controlPlaneSubnetIDs"] as const) {
    if (!vpc?.[key]) continue;
    remarks.refuse(["vpc", key], "needs vpc.id", "Add the VPC's id. In a VPC that we make, we lay out the subnets.");
  }
  if (privateCluster?.skipEndpointCreation) {
    remarks.refuse(
      ["privateCluster", "skipEndpointCreation"],
      "needs vpc.id",
      "Nodes could not join without endpoints.",
    );
  }
  const nat = privateCluster?.enabled ? "none" : NAT[vpc?.nat?.gateway ?? "Single"];
  if (nat === "none" && !privateCluster?.enabled) {
    if ([...nodeGroups, ...managedNodeGroups].some((group) => !group.privateNetworking)) {
      const hint = "Our nodes are in private subnets: use Single, or set privateNetworking if they need no internet.";
      remarks.refuse(["vpc", "nat", "gateway"], "is Disable, which would cut the nodes off the internet", hint);
    }
    remarks.notes.add("Without NAT, the VPC gets the endpoints that nodes need in order to join; eksctl makes none.");
  }
  const logs = cloudWatch?.clusterLogging?.enableTypes?.length ? ["logs"] : [];
  const endpoints = privateCluster?.enabled ? [...(privateCluster.additionalEndpointServices ?? []), ...logs] : [];
  return {
    cidr: new Traced(vpc?.cidr ?? EKSCTL_CIDR, ["vpc", "cidr"]),
    nat,
    endpoints: new Traced([...new Set(endpoints)], ["privateCluster", "additionalEndpointServices"]),
  };
}

function broughtVpc({ vpc, privateCluster }: ClusterConfig, remarks: Remarks): Data {
  function ids(tier: "private" | "public"): Traced {
    const at = ["vpc", "subnets", tier];
    const found = Object.entries(vpc?.subnets?.[tier] ?? {}).flatMap(([name, { id }]) => {
      if (!id) remarks.refuse([...at, name], "needs an id", "Subnets are not looked up by range or zone: add its id.");
      return id ? new Traced(id, [...at, name, "id"]) : [];
    });
    return new Traced(found.length ? found : undefined, at);
  }
  if (!vpc?.subnets?.private)
    remarks.refuse(["vpc", "subnets"], "needs private subnets", "Nodes are always in those: list two or more.");
  if (privateCluster?.enabled && !privateCluster.skipEndpointCreation) {
    const hint = "A brought VPC is never changed: make its endpoints, and set skipEndpointCreation.";
    remarks.refuse(["privateCluster", "enabled"], "would add endpoints to a brought VPC", hint);
  }
  remarks.notes.add(
    "The brought VPC's ranges, zones and routes are read from AWS; the file's are not compared with them.",
  );
  return {
    ...renamed(vpc, ["vpc"], { vpcId: "id", controlPlaneSubnetIds: "controlPlaneSubnetIDs" }),
    privateSubnetIds: ids("private"),
    publicSubnetIds: ids("public"),
  };
}

export function endpoint({ vpc, privateCluster }: ClusterConfig, remarks: Remarks): Data {
  const access = vpc?.clusterEndpoints;
  if (!access?.privateAccess && !privateCluster?.enabled) {
    remarks.notes.add("The private API endpoint is on; eksctl leaves it off.");
  }
  return {
    public: new Traced(access?.publicAccess ?? !privateCluster?.enabled, ["vpc", "clusterEndpoints", "publicAccess"]),
    ...renamed(vpc, ["vpc"], { allowedCidrs: "publicAccessCIDRs" }),
  };
}

/** A group names its subnets by id, or by their keys under `vpc.subnets`. */
export function groupSubnets({ vpc }: ClusterConfig, names: string[] | undefined, at: Path, remarks: Remarks): Traced {
  const publicOnes = Object.entries(vpc?.subnets?.public ?? {}).flatMap(([name, { id }]) => [name, id]);
  const ids = names?.flatMap((name, index) => {
    const listed = vpc?.subnets?.private?.[name];
    if (listed) return listed.id ?? [];
    if (!publicOnes.includes(name)) return name;
    remarks.refuse([...at, index], `is ${name}, a public subnet`, "Nodes are always in private subnets: name those.");
    return [];
  });
  return new Traced(ids?.length ? ids : undefined, at);
}
