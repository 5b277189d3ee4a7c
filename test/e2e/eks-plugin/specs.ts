import { configSchema } from "../../../src/model/config.ts";
import { groupName } from "../../../src/model/names.ts";
import type { Spec } from "../../../src/model/spec.ts";

const ZONES = ["eu-west-1a", "eu-west-1b"];

const role = (key: string, more = {}) => ({
  key,
  name: `role-${key}`,
  policyArns: [],
  inlinePolicies: {},
  instanceProfile: false,
  ...more,
});
const NODE_ROLE = role("node", { accessEntry: "EC2_LINUX", instanceProfile: true });

const addon = (name: string, more = {}) => ({
  name,
  version: "v1.0.0-eksbuild.1",
  values: {},
  beforeCompute: false,
  podIdentities: [],
  ...more,
});
const CNI = addon("vpc-cni", { beforeCompute: true });

function group(config: object, chosen = {}) {
  const [defaults] = configSchema.parse({ name: "demo", nodeGroups: [config] }).nodeGroups;
  const id = `${defaults.name}-id`;
  return {
    instanceTypes: ["m7i.large"],
    ...defaults,
    id,
    physicalName: groupName({ name: "demo", region: "eu-west-1" }, { ...defaults, id }),
    role: "node",
    zones: ZONES,
    min: 1,
    max: 4,
    desired: 2,
    version: "1.36",
    architecture: "x86_64",
    amiType: "AL2023_x86_64_STANDARD",
    disk: { size: 80, type: "gp3", device: "/dev/xvda" },
    ...chosen,
  };
}

function spec(roles: object[], more: object): Spec {
  return {
    ...configSchema.parse({ name: "demo" }),
    region: "eu-west-1",
    account: "111122223333",
    partition: "aws",
    version: "1.36",
    state: "s3://state",
    ipFamily: "ipv4",
    controlPlaneSecurityGroupIds: [],
    iam: { path: "/", roles: [role("cluster"), ...roles] },
    network: { kind: "made", zones: ZONES.map((name) => ({ name })) },
    autoMode: undefined,
    nodeGroups: [],
    ...more,
  };
}

/** Between them, these give every argument that the product ever passes to the eks plugin. */
export const SPECS: Record<string, Spec> = {
  managed: spec([NODE_ROLE, role("ebs")], {
    tags: { team: "platform" },
    encryption: true,
    deletionProtection: true,
    nodeGroups: [
      group(
        { name: "web", spot: true, labels: { tier: "web" }, taints: [{ key: "web", effect: "NoSchedule" }] },
        { releaseVersion: "1.36.4-20261215" },
      ),
      group(
        { name: "brought" },
        { launchTemplate: { id: "lt-1", version: "3", hasImage: true, hasInstanceType: true } },
      ),
    ],
    addons: [
      CNI,
      addon("coredns", { values: { replicaCount: 3, autoScaling: { minReplicas: 2, enabled: true } } }),
      addon("aws-ebs-csi-driver", { podIdentities: [{ serviceAccount: "ebs", role: "ebs" }] }),
    ],
  }),

  "self-managed": spec([NODE_ROLE], {
    authenticationMode: "API_AND_CONFIG_MAP",
    ipFamily: "ipv6",
    endpoint: { public: false, privateCidrs: ["10.8.0.0/16"] },
    nodeGroups: [
      group({ name: "plain", type: "self-managed" }, { imageId: "ami-eks" }),
      group({ name: "custom", type: "self-managed", ami: "ami-0123abcd", spot: true }, { imageId: "ami-0123abcd" }),
      group(
        { name: "rocket", type: "self-managed", os: "bottlerocket", ami: "ami-0123abcd", instanceTypes: ["m7g.large"] },
        { imageId: "ami-0123abcd", architecture: "arm64", amiType: "BOTTLEROCKET_ARM_64" },
      ),
    ],
    addons: [CNI, addon("coredns")],
  }),

  fargate: spec([role("fargate", { accessEntry: "FARGATE_LINUX" }), role("dns")], {
    encryption: { kmsKeyArn: "arn:aws:kms:eu-west-1:111122223333:key/brought" },
    nodeGroups: [
      group({ name: "pods", type: "fargate" }, { role: "fargate", selectors: [{ namespace: "default", labels: {} }] }),
    ],
    addons: [addon("coredns"), addon("external-dns", { irsaRole: "dns" })],
  }),

  auto: spec([role("auto")], {
    autoMode: { nodePools: ["general-purpose", "system"], role: "auto" },
    logs: { types: [], retentionDays: 90 },
    supportPolicy: "STANDARD",
    addons: [addon("metrics-server")],
  }),
};
