/** The flags that say something about the cluster, as typed. Lists are separated by commas. */
export interface ConfigFlags {
  name?: string;
  region?: string;
  state?: string;
  kubernetesVersion?: string;
  nodegroupType?: string;
  instanceType?: string;
  nodes?: string;
  nodesMin?: string;
  nodesMax?: string;
  spot?: boolean;
  addons?: string;
  vpcId?: string;
  privateSubnets?: string;
  publicSubnets?: string;
  clusterRoleArn?: string;
  nodeRoleArn?: string;
  instanceProfile?: string;
  admin?: string[];
}

export interface ConfigFlag {
  key: keyof ConfigFlags;
  flag: string;
  /** The value's name in the help. Absent for a switch. */
  value?: string;
  help: string;
  choices?: string[];
  repeats?: boolean;
}

export const NODEGROUP_TYPES = ["managed", "self-managed", "fargate", "auto"];

export const CONFIG_FLAGS: ConfigFlag[] = [
  { key: "name", flag: "--name", value: "name", help: "the cluster's name" },
  { key: "region", flag: "--region", value: "region", help: "AWS region (default: the profile's)" },
  { key: "state", flag: "--state", value: "url", help: "where state is kept: s3://… or file://…" },
  { key: "kubernetesVersion", flag: "--kubernetes-version", value: "version", help: "such as 1.36 (default: EKS's)" },
  {
    key: "nodegroupType",
    flag: "--nodegroup-type",
    value: "type",
    help: "managed (default), self-managed, fargate or auto",
    choices: NODEGROUP_TYPES,
  },
  { key: "instanceType", flag: "--instance-type", value: "types", help: "EC2 instance types, separated by commas" },
  { key: "nodes", flag: "--nodes", value: "count", help: "number of nodes (default: 2)" },
  { key: "nodesMin", flag: "--nodes-min", value: "count", help: "fewest nodes (default: 1)" },
  { key: "nodesMax", flag: "--nodes-max", value: "count", help: "most nodes (default: 4)" },
  { key: "spot", flag: "--spot", help: "use spot instances" },
  { key: "addons", flag: "--addons", value: "names", help: "EKS add-ons to add, separated by commas" },
  { key: "vpcId", flag: "--vpc-id", value: "id", help: "use this VPC and make none" },
  { key: "privateSubnets", flag: "--private-subnets", value: "ids", help: "its subnets for nodes" },
  { key: "publicSubnets", flag: "--public-subnets", value: "ids", help: "its subnets for public load balancers" },
  { key: "clusterRoleArn", flag: "--cluster-role-arn", value: "arn", help: "use this role for the control plane" },
  { key: "nodeRoleArn", flag: "--node-role-arn", value: "arn", help: "use this role for nodes" },
  { key: "instanceProfile", flag: "--instance-profile", value: "name", help: "use this for self-managed nodes" },
  { key: "admin", flag: "--admin", value: "arn", help: "make this role or user an administrator", repeats: true },
];

const inFile = (setting: string) => `Set ${setting} in the config file; \`eks-install init\` writes one.`;

/** The flags of `eksctl create cluster` that we lack, each with what to do instead. */
export const EKSCTL_FLAGS: Record<string, string> = {
  "--cluster": "Use --name.",
  "--config-file": "Use --file (-f), which also takes an eksctl file.",
  "--version": "Use --kubernetes-version.",
  "--node-type": "Use --instance-type.",
  "--instance-types": "Use --instance-type.",
  "--managed": "Use --nodegroup-type managed (the default) or --nodegroup-type self-managed.",
  "--fargate": "Use --nodegroup-type fargate.",
  "--enable-auto-mode": "Use --nodegroup-type auto.",
  "--vpc-private-subnets": "Use --private-subnets, with --vpc-id.",
  "--vpc-public-subnets": "Use --public-subnets, with --vpc-id.",
  "--dry-run": "Use `eks-install preview`.",
  "--approve": "Use --yes.",
  "--write-kubeconfig": "The kubeconfig is written unless you pass --no-kubeconfig.",
  "--node-private-networking": "Leave it out: nodes are in private subnets.",
  "--install-nvidia-plugin": "Leave it out, and install NVIDIA's device plugin with Helm.",
  "--with-oidc": inFile("iam.oidc"),
  "--zones": inFile("network.zones"),
  "--vpc-cidr": inFile("network.cidr"),
  "--vpc-nat-mode": inFile("network.nat"),
  "--tags": inFile("tags"),
  "--without-nodegroup": inFile("`nodeGroups: []`"),
  "--nodegroup-name": inFile("nodeGroups[].name"),
  "--node-zones": inFile("nodeGroups[].zones"),
  "--node-labels": inFile("nodeGroups[].labels"),
  "--node-ami": inFile("nodeGroups[].ami"),
  "--node-ami-family": inFile("nodeGroups[].os"),
  "--node-volume-size": inFile("nodeGroups[].disk.size"),
  "--node-volume-type": inFile("nodeGroups[].disk.type"),
  "--node-security-groups": inFile("nodeGroups[].securityGroupIds"),
  "--max-pods-per-node": inFile("nodeGroups[].kubeletExtraArgs"),
  "--enable-ssm": inFile("nodeGroups[].ssm"),
  "--ssh-access": inFile("nodeGroups[].ssm, for a shell without SSH,"),
  "--ssh-public-key": inFile("nodeGroups[].ssm, for a shell without SSH,"),
  "--asg-access": inFile("the cluster-autoscaler preset under podIdentities"),
  "--alb-ingress-access": inFile("the aws-load-balancer-controller preset under podIdentities"),
  "--external-dns-access": "Use --addons external-dns, which brings its role.",
};
