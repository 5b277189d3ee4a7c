import * as z from "zod";
import * as is from "./formats.ts";

const name = is.awsName(63, "general").describe("The group's name. A renamed group is a new group.");
const zones = is.setOf(is.zone).min(1).optional().describe("Keeps the group to these zones of the cluster's.");
const subnetIds = is.subnetIds.optional().describe("Keeps the group to these subnets of a brought VPC.");

const taint = z.strictObject({
  key: is.labelKey.describe("The taint's key."),
  value: is.labelValue.optional().describe("The taint's value."),
  effect: z
    .enum(["NoSchedule", "PreferNoSchedule", "NoExecute"])
    .describe("What it does to pods that lack a toleration."),
});

const disk = z.strictObject({
  size: is.between(1, 65_536).optional().describe("Size in GiB."),
  type: z.enum(["gp3", "gp2", "io1", "io2"]).default("gp3").describe("The EBS volume type."),
  iops: is.between(100, 256_000).optional().describe("Provisioned IOPS. Needed for io1 and io2; not for gp2."),
  throughput: is.between(125, 2000).optional().describe("Throughput in MiB/s, for gp3."),
  kmsKeyArn: is.kmsKeyArn.optional().describe("The key that encrypts it, in place of the account's EBS key."),
  kmsKeyId: is
    .format(/^(mrk-[0-9a-f]{32}|[0-9a-f-]{36})$/, "a KMS key's id", "1234abcd-12ab-34cd-56ef-1234567890ab")
    .optional()
    .describe("The same by id, for a key of this account."),
});

const instanceSelector = z.strictObject({
  vcpus: is.between(1, 2048).optional().describe("The number of vCPUs."),
  memoryGiB: z.number().positive().optional().describe("The memory in GiB."),
  gpus: is.between(0, 16).optional().describe("The number of GPUs. Unset: none."),
  architecture: z.enum(["x86_64", "arm64"]).default("x86_64").describe("The CPU architecture."),
});

const ssh = z.strictObject({
  keyName: is.text.max(255).optional().describe("An EC2 key pair of this account."),
  publicKey: is
    .format(/^ssh-(rsa|ed25519) [A-Za-z0-9+/=]+( [ -~]*)?\n?$/, "an RSA or Ed25519 public key", "ssh-ed25519 AAAA…")
    .optional()
    .describe("Or a public key to import."),
  publicKeyPath: is
    .format(/^(~\/|\/|[A-Za-z]:[\\/]).+$/, "an absolute path, or one that starts with ~/", "~/.ssh/id_ed25519.pub")
    .optional()
    .describe("Or its file, which is read once and recorded."),
  sourceSecurityGroupIds: is.securityGroupIds.default([]).describe("Who may reach port 22. `[]`: the whole VPC."),
});

const spotOptions = z.strictObject({
  maxPrice: z
    .number()
    .min(0.001)
    .optional()
    .describe("The most to pay, in dollars an hour. Unset: the on-demand price."),
  onDemandBase: is.between(0, 10_000).default(0).describe("The first this many nodes are on demand."),
  onDemandPercentage: is.between(0, 100).default(0).describe("So is this share of the rest."),
  strategy: z
    .enum(["price-capacity-optimized", "capacity-optimized", "capacity-optimized-prioritized", "lowest-price"])
    .default("price-capacity-optimized")
    .describe("How Auto Scaling chooses among spot pools."),
  pools: is.between(1, 20).optional().describe("With lowest-price, how many of the cheapest pools to use."),
});

const instances = {
  instanceTypes: is
    .setOf(is.instanceType)
    .min(1)
    .max(20)
    .optional()
    .describe("Types of one architecture, which also choose the image. Unset: a current general-purpose type."),
  instanceSelector: instanceSelector
    .optional()
    .describe("In place of `instanceTypes`: the current types of this size, chosen once and recorded."),
  min: is.between(0, 10_000).optional().describe("The fewest nodes. Unset: 1, or 0 if `desired` is."),
  max: is.between(1, 10_000).optional().describe("The most nodes. Unset: 4, or `min` or `desired` if larger."),
  desired: is
    .between(0, 10_000)
    .optional()
    .describe("Nodes at creation and whenever this number changes; otherwise the live size is kept. Unset: 2."),
  spot: z.boolean().default(false).describe("Uses spot instances."),
  os: z
    .enum([
      "al2023",
      "bottlerocket",
      "windows-core-2022",
      "windows-full-2022",
      "windows-core-2025",
      "windows-full-2025",
    ])
    .default("al2023")
    .describe("The operating system. Windows is for managed groups."),
  ami: is.ec2Id("ami", "an image").optional().describe("A custom image, which must bootstrap as `os` does."),
  disk: disk.prefault({}).describe("The root volume, or Bottlerocket's data volume. Always encrypted."),
  labels: z
    .record(is.labelKey, is.labelValue)
    .default({})
    .describe("Kubernetes labels on the nodes. On a managed group, each has a value and a key of up to 63 characters."),
  taints: z.array(taint).max(50).default([]).describe("Kubernetes taints on the nodes."),
  tags: is.tags
    .default({})
    .describe("AWS tags on the group, its instances and their volumes. Beside `launchTemplate`, on the group alone."),
  zones,
  subnetIds,
  securityGroupIds: is.securityGroupIds
    .max(4)
    .default([])
    .describe("Security groups beside the cluster's: four, or three with `ssh`."),
  ssm: z.boolean().default(false).describe("Allows shell access through Systems Manager."),
  ssh: ssh
    .optional()
    .describe("Allows SSH from within the VPC, and turns on Bottlerocket's admin container for it. Prefer `ssm`."),
  imdsHopLimit: is.between(1, 64).default(1).describe("1 keeps pods from the node's credentials; 2 lets them in."),
  preBootstrapCommands: z
    .array(is.text)
    .default([])
    .describe("Lines of one bash script (PowerShell on Windows) that runs before the node joins."),
  kubeletExtraArgs: z.string().optional().describe("Flags for the kubelet, quoted as in a shell. Nothing is expanded."),
  bootstrapExtraArgs: z
    .string()
    .optional()
    .describe(
      "Options of the old bootstrap.sh, translated for nodeadm: --kubelet-extra-args, --dns-cluster-ip, --local-disks, --use-max-pods and --container-runtime.",
    ),
  nodeadm: is.freeMap.optional().describe("The `spec` of a nodeadm NodeConfig, for al2023."),
  bottlerocket: is.freeMap.optional().describe("What goes under Bottlerocket's `settings`."),
  nodeRoleArn: is.roleArn.optional().describe("A brought role for this group's nodes."),
};

export const managedGroup = z
  .strictObject({
    name,
    type: z.literal("managed").default("managed").describe("Instances that EKS updates and repairs."),
    ...instances,
    launchTemplate: z
      .strictObject({
        id: is.ec2Id("lt", "a launch template").describe("The template's id."),
        version: is
          .format(/^[1-9]\d*$/, "a version number", "3")
          .optional()
          .describe("The template's version. Unset: its default version, then pinned."),
      })
      .optional()
      .describe("A brought launch template, used as given. Settings that would go into ours are refused beside it."),
    update: z
      .strictObject({
        maxUnavailable: is.between(1, 100).optional().describe("Nodes replaced at once."),
        maxUnavailablePercentage: is.between(1, 100).optional().describe("The same, as a share of the group."),
      })
      .prefault({})
      .describe("How fast EKS replaces nodes in an update."),
    repair: z.boolean().default(true).describe("Lets EKS replace unhealthy nodes."),
  })
  .meta({ title: "managed" });

export const selfManagedGroup = z
  .strictObject({
    name,
    type: z.literal("self-managed").describe("Instances in an auto scaling group of your own."),
    ...instances,
    spotOptions: spotOptions.optional().describe("With `spot`, the mix of spot and on-demand nodes."),
    instanceProfileName: is.instanceProfileName.optional().describe("A brought instance profile for this group."),
  })
  .meta({ title: "self-managed" });

export const fargateGroup = z
  .strictObject({
    name,
    type: z.literal("fargate").describe("A Fargate profile: each pod gets a machine of its own."),
    namespaces: is
      .setOf(is.namespacePattern)
      .min(1)
      .optional()
      .describe("Namespaces whose pods run here. With no `selectors` either: default and kube-system."),
    selectors: z
      .array(
        z.strictObject({
          namespace: is.namespacePattern.describe("The pods' namespace. `*` and `?` are wildcards."),
          labels: z.record(is.text, z.string()).default({}).describe("Up to five labels that the pods must all have."),
        }),
      )
      .min(1)
      .optional()
      .describe("Pods that run here. At most five namespaces and selectors in all."),
    zones,
    subnetIds,
    tags: is.tags.default({}).describe("AWS tags on the profile."),
    roleArn: is.roleArn.optional().describe("A brought pod execution role for this profile."),
  })
  .meta({ title: "fargate" });
