import { parseConfig } from "../../../src/config/parse.ts";
import { digest } from "../../../src/model/names.ts";
import { chooseSpec } from "../../../src/resolve/choose.ts";

export const ACCOUNT = "111122223333";
export const VPC = "vpc-0123456789abcdef0";
/** In zones a, b and c. */
export const PRIVATE_SUBNETS = ["a", "b", "c"].map((zone) => `subnet-0000000000000001${zone}`);
export const PUBLIC_SUBNETS = ["a", "b", "c"].map((zone) => `subnet-0000000000000002${zone}`);

const ADDONS = {
  "vpc-cni": { "aws-node": "AmazonEKS_CNI_Policy" },
  "kube-proxy": {},
  coredns: {},
  "eks-pod-identity-agent": {},
  "eks-node-monitoring-agent": {},
  "metrics-server": {},
  "snapshot-controller": {},
  "aws-ebs-csi-driver": { "ebs-csi-controller-sa": "service-role/AmazonEBSCSIDriverPolicy" },
  "aws-efs-csi-driver": { "efs-csi-controller-sa": "service-role/AmazonEFSCSIDriverPolicy" },
  "amazon-cloudwatch-observability": { "cloudwatch-agent": "CloudWatchAgentServerPolicy" },
  "external-dns": { "external-dns": "AmazonRoute53FullAccess" },
};
const NAMESPACES = { "amazon-cloudwatch-observability": "amazon-cloudwatch", "external-dns": "external-dns" };

const partitionOf = (region) =>
  region.startsWith("cn-") ? "aws-cn" : region.startsWith("us-gov-") ? "aws-us-gov" : "aws";

/**
 * A made-up AWS. Zone c of us-east-1 has no control plane, p-family types are offered only in zone d, and a higher
 * `release` stands for a later day on which AWS has published new images, add-ons and a new default version.
 */
export function fakeFacts({ region = "eu-west-1", release = 0, ...overrides } = {}) {
  const partition = partitionOf(region);
  const zones = ["a", "b", "c", "d"].map((letter, index) => ({
    name: `${region}${letter}`,
    id: `${region === "us-east-1" ? "use1" : "zone"}-az${index + 1}`,
  }));
  const subnets = [...PRIVATE_SUBNETS, ...PUBLIC_SUBNETS].map((id) => ({
    id,
    vpcId: VPC,
    zone: `${region}${id.at(-1)}`,
    zoneId: zones.find((zone) => zone.name.endsWith(id.at(-1))).id,
    owner: ACCOUNT,
    freeAddresses: 4091,
    hasIpv6: true,
    assignsPublicAddresses: PUBLIC_SUBNETS.includes(id),
    tags: {},
  }));
  const addons = (kubernetes) =>
    Object.entries(ADDONS)
      .filter(([name]) => name !== "metrics-server" || partition === "aws")
      .map(([name, accounts]) => ({
        name,
        owner: "aws",
        namespace: NAMESPACES[name] ?? "kube-system",
        releases: Array.from({ length: release + 3 }, (_, index) => ({
          version: `v${kubernetes}.${release + 2 - index}-eksbuild.1`,
          isDefault: index === 1,
          needsRole: Object.keys(accounts).length > 0,
          needsValues: false,
        })),
      }));
  const isType = (name) => /^[a-z]+\d[a-z-]*\.(medium|\d*x?large)$/.test(name);
  return {
    kubernetesVersions: async () =>
      [32, 33, 34, 35, 36, 37].map((minor) => ({
        version: `1.${minor}`,
        isDefault: minor === (release > 0 ? 37 : 36),
        support: minor < 35 ? "extended" : "standard",
      })),
    zones: async () => zones,
    instanceType: async (name) =>
      isType(name)
        ? {
            name,
            architecture: /^[a-z]+\dg/.test(name) ? "arm64" : "x86_64",
            accelerator: /^[gp]\d/.test(name) ? "nvidia" : /^(inf|trn)/.test(name) ? "neuron" : undefined,
            vcpus: name.endsWith("xlarge") ? 4 * Number(/\.(\d+)x/.exec(name)?.[1] ?? 1) : 2,
            memoryGiB: 8,
            nitro: !/^(t2|m4)/.test(name),
            spot: true,
            addressesPerInterface: 10,
          }
        : undefined,
    instanceTypesLike: async ({ architecture }) =>
      (architecture === "arm64" ? ["c6g.large", "c7g.large"] : ["t3.medium", "c5d.large", "c7i.large"]).map((name) => ({
        name,
        nitro: true,
        spot: true,
      })),
    freePlanTypes: async () => undefined,
    vpcRanges: async () => ["10.20.0.0/16"],
    zonesOffering: async (name) =>
      isType(name) ? zones.map((zone) => zone.name).filter((zone) => !name.startsWith("p") || zone.endsWith("d")) : [],
    parameter: async (name) => {
      const version = /1\.\d\d/.exec(name)[0];
      if (name.endsWith("image_id")) return `ami-${digest(`${name}${release}`, 17)}`;
      if (name.endsWith("image_version")) return `1.${62 + release}.0-49f1c7d2`;
      if (name.endsWith("release_version")) return `${version}.4-${20261215 + release}`;
      return JSON.stringify({ release_version: `${version}-2026.12.${15 + release}` });
    },
    image: async () => ({
      architecture: "x86_64",
      windows: false,
      rootDevice: "/dev/xvda",
      volumeSizes: { "/dev/xvda": 20 },
    }),
    launchTemplate: async (_id, version) => ({ version: version ?? String(1 + release), forbidden: [] }),
    subnet: async (id) => subnets.find((subnet) => subnet.id === id),
    subnetsOf: async (vpcId) => subnets.filter((subnet) => subnet.vpcId === vpcId),
    routes: async ({ id }) => [{ isDefault: true, via: PUBLIC_SUBNETS.includes(id) ? "internet-gateway" : "nat" }],
    endpointService: async (key) => ({
      serviceName: `${partition === "aws-cn" ? "cn." : ""}com.amazonaws.${region}.${key}`,
      zones: zones.map((zone) => zone.name),
    }),
    addon: async (name, kubernetes) => addons(kubernetes).find((addon) => addon.name === name),
    addons: async (kubernetes) => addons(kubernetes),
    addonConfiguration: async (name) => ({
      identities: Object.entries(ADDONS[name]).map(([serviceAccount, policy]) => ({
        serviceAccount,
        policyArns: [`arn:${partition}:iam::aws:policy/${policy}`],
      })),
    }),
    roleArn: async (name) => `arn:${partition}:iam::${ACCOUNT}:role/${name}`,
    roleArns: async (path) =>
      ["Admins", "Developers"].map(
        (set) => `arn:${partition}:iam::${ACCOUNT}:role${path}${region}/AWSReservedSSO_${set}_0123456789abcdef`,
      ),
    instanceProfile: async (name) => ({ roleArn: `arn:${partition}:iam::${ACCOUNT}:role/${name}` }),
    ...overrides,
  };
}

/** A Config from the keys of a file, named `demo` unless they say otherwise. */
export function makeConfig(input = {}) {
  const { config, findings } = parseConfig({ name: "demo", ...input });
  if (!config) throw new Error(findings.map(({ path, message }) => `${path.join(".")} ${message}`).join("\n"));
  return config;
}

/** A Spec with no AWS: `await makeSpec({ autoMode: true })`. `facts` overrides parts of `fakeFacts`. */
export function makeSpec(input = {}, { previous, moveTo, facts, callerArn } = {}) {
  const region = input.region ?? "eu-west-1";
  const partition = partitionOf(region);
  return chooseSpec(makeConfig(input), {
    facts: fakeFacts({ region, ...facts }),
    caller: {
      region,
      partition,
      account: ACCOUNT,
      callerArn: callerArn ?? `arn:${partition}:sts::${ACCOUNT}:assumed-role/deployer/session`,
    },
    state: `s3://eks-install-${ACCOUNT}-${region}`,
    previous,
    moveTo,
  });
}

/** The messages and hints of the refusal that `work` must end in. */
export const problemsOf = (work) =>
  work.then(
    () => Promise.reject(new Error("Nothing was refused.")),
    (error) =>
      error.problems?.length
        ? error.problems.map(({ message, hint }) => `${message} ${hint}`).join("\n")
        : Promise.reject(error),
  );
