import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { waitForRPCs } from "@pulumi/pulumi/runtime/settings.js";
import { vi } from "vitest";
import { digest } from "../../../src/model/names.ts";
import { programs } from "../../../src/programs/index.ts";
import { slices } from "../../../src/programs/inputs.ts";

const { adjustments } = vi.hoisted(() => ({ adjustments: new Map() }));

// The SDK's mocks run no transforms, so a component's adjustments are laid over its own arguments here.
vi.mock("../../../src/programs/scope.ts", () => ({
  openScope: (stack) => ({
    provider: new aws.Provider(stack),
    tags: (extra) => ({ ...extra }),
    named: (Name, extra) => ({ ...extra, Name }),
    adjust: ({ type, name }, change) => adjustments.set(`${type} ${name}`, change),
  }),
}));

/** The arguments whose change makes the provider replace a resource, from terraform-provider-aws's schemas. */
const REPLACED_BY = {
  Role: ["name", "path"],
  InstanceProfile: ["name", "path"],
  Vpc: ["cidrBlock"],
  Subnet: ["vpcId", "cidrBlock", "availabilityZone", "ipv6CidrBlock"],
  Cluster: ["name", "serviceRole", "vpcId", "ipFamily", "serviceIpv4Cidr", "bootstrapSelfManagedAddons"],
  ManagedNodeGroup: [
    "nodeGroupName",
    "nodeRoleArn",
    "amiType",
    "capacityType",
    "instanceTypes",
    "subnetIds",
    "templateId",
  ],
  FargateProfile: ["fargateProfileName", "podExecutionRoleArn", "subnetIds", "selectors"],
  LaunchTemplate: ["name"],
};

export const plain = (value) => new Promise((resolve) => pulumi.output(value).apply(resolve));

/**
 * What the three programs declare for a Spec, by `Kind name`. An id follows from all that forces a replacement, so a
 * resource that would be replaced has another id, and so has all that is built on it.
 */
export async function declared(spec, liveServiceCidr) {
  const resources = new Map();
  const newResource = ({ type, name, inputs: given }) => {
    const kind = type.split(":").at(-1);
    const own = kind === "Cluster" && adjustments.get(`aws:eks/cluster:Cluster ${name}-eksCluster`)({});
    const inputs = { ...given, ...own, ...own?.kubernetesNetworkConfig, templateId: given.launchTemplate?.id };
    // Left out, the service range keeps the value that EKS chose.
    if (own) inputs.serviceIpv4Cidr ??= liveServiceCidr;
    const id = `made-${digest(JSON.stringify([kind, name, (REPLACED_BY[kind] ?? []).map((key) => inputs[key])]), 12)}`;
    resources.set(`${kind} ${name}`, { kind, id, inputs });
    const eksCluster = {
      name: spec.name,
      endpoint: "https://endpoint.invalid",
      certificateAuthority: { data: "Y2E=" },
      identities: [],
      kubernetesNetworkConfig: { serviceIpv4Cidr: "172.20.0.0/16", serviceIpv6Cidr: "fd00::/108" },
    };
    const state = {
      arn: id,
      uniqueId: id,
      ipv6CidrBlock: "2001:db8::/56",
      latestVersion: 1,
      clusterSecurityGroupId: "sg",
      eksCluster,
    };
    return { id, state: { ...given, ...state, ...(kind === "InstanceProfile" && { name: id }) } };
  };
  // The SDK takes a stack trace for each of its many promises, which is most of its time.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  await pulumi.runtime.setMocks({ newResource, call: () => ({}) });

  const exchange = { give() {}, take: async (key) => key === "networkDone" || iam };
  const iam = await plain(programs.iam({ spec: slices.iam(spec), issuer: "https://oidc.invalid/id/1" }, exchange));
  const network = await plain(programs.network({ spec: slices.network(spec) }, exchange));
  await plain(
    programs.cluster({ spec, iam, network, sizes: {}, sent: { zonalShift: false, addonValues: [] } }, exchange),
  );
  await waitForRPCs();
  Error.stackTraceLimit = stackTraceLimit;
  return resources;
}
