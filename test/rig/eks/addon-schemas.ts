/** JSON Schemas of the add-ons' values. They are shorter than AWS's, and have the same draft, layout and strictness. */

type Schema = Record<string, unknown>;

const string = { type: "string" };
const boolean = { type: "boolean" };
const integer = { type: "integer" };
const free = { type: "object" };
const stringMap = { type: "object", additionalProperties: string };
const list = (items: Schema): Schema => ({ type: "array", items });
const oneOf = (...values: string[]): Schema => ({ type: "string", enum: values });
const object = (properties: Record<string, Schema>): Schema => ({
  type: "object",
  additionalProperties: false,
  properties,
});
/** vpc-cni takes its numbers and switches as strings, with formats that no validator knows. */
const formatted = (format: string, ...names: string[]): Record<string, Schema> =>
  Object.fromEntries(names.map((name) => [name, { type: "string", format }]));

const quantities = object({ cpu: string, memory: string });
const resources = { $ref: "#/definitions/Resources" };
const pod = {
  affinity: { type: ["object", "null"] },
  nodeSelector: stringMap,
  podAnnotations: free,
  podLabels: free,
  resources,
  tolerations: list(free),
};
const spread = { ...pod, topologySpreadConstraints: { type: "array" } };
const budget = object({
  enabled: boolean,
  maxUnavailable: { anyOf: [{ type: "string", pattern: ".*%$" }, integer] },
  minAvailable: { anyOf: [{ type: "string", pattern: ".*%$" }, integer] },
});
const controller = { ...spread, replicaCount: { type: "integer", minimum: 1 }, logLevel: integer };
const updateStrategy = object({ type: oneOf("RollingUpdate", "OnDelete"), rollingUpdate: free });

const VALUES: Record<string, Record<string, Schema>> = {
  "vpc-cni": {
    ...pod,
    ...formatted("boolean", "enableNetworkPolicy", "enableWindowsIpam", "enableWindowsPrefixDelegation"),
    env: object({
      ...formatted(
        "boolean",
        "ENABLE_PREFIX_DELEGATION",
        "ENABLE_POD_ENI",
        "ENABLE_SUBNET_DISCOVERY",
        "ENABLE_V4_EGRESS",
      ),
      ...formatted("boolean", "ENABLE_V6_EGRESS", "AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG", "AWS_VPC_K8S_CNI_EXTERNALSNAT"),
      ...formatted(
        "integer",
        "WARM_ENI_TARGET",
        "WARM_IP_TARGET",
        "WARM_PREFIX_TARGET",
        "MINIMUM_IP_TARGET",
        "AWS_VPC_ENI_MTU",
      ),
      ADDITIONAL_ENI_TAGS: string,
      AWS_VPC_K8S_CNI_LOGLEVEL: string,
      ENI_CONFIG_LABEL_DEF: string,
      NETWORK_POLICY_ENFORCING_MODE: oneOf("standard", "strict"),
      POD_SECURITY_GROUP_ENFORCING_MODE: oneOf("standard", "strict"),
    }),
    eniConfig: object({ create: boolean, region: string, subnets: free }),
    init: object({ env: object(formatted("boolean", "DISABLE_TCP_EARLY_DEMUX", "ENABLE_V6_EGRESS")), resources }),
    nodeAgent: object({
      enabled: boolean,
      ...formatted("boolean", "enableCloudWatchLogs", "enablePolicyEventLogs"),
      resources,
    }),
    updateStrategy,
  },
  "kube-proxy": {
    conntrack: object({ maxPerCore: integer, min: integer }),
    ipvs: object({ scheduler: string }),
    mode: oneOf("iptables", "ipvs", "nftables"),
    podAnnotations: free,
    podLabels: free,
    resources,
  },
  coredns: {
    ...spread,
    autoScaling: object({
      enabled: boolean,
      minReplicas: { type: "integer", minimum: 2, maximum: 1000 },
      maxReplicas: { type: "integer", minimum: 2, maximum: 1000 },
    }),
    computeType: string,
    corefile: string,
    podDisruptionBudget: budget,
    replicaCount: integer,
  },
  "eks-pod-identity-agent": { ...pod, agent: object({ additionalArgs: free }), daemonsets: free, updateStrategy },
  "metrics-server": {
    ...spread,
    args: list(string),
    hostNetwork: free,
    podDisruptionBudget: budget,
    replicas: integer,
  },
  "aws-ebs-csi-driver": {
    controller: object({
      ...controller,
      extraVolumeTags: stringMap,
      volumeModificationFeature: object({ enabled: boolean }),
    }),
    defaultStorageClass: object({ enabled: boolean }),
    node: object({
      ...pod,
      enableWindows: boolean,
      tolerateAllTaints: boolean,
      volumeAttachLimit: { type: ["integer", "null"] },
    }),
    sidecars: free,
  },
  "aws-efs-csi-driver": { controller: object({ ...controller, tags: stringMap }), node: object(pod), useFIPS: boolean },
  "aws-fsx-csi-driver": { controller: object(controller), node: object(pod) },
  "aws-mountpoint-s3-csi-driver": { node: object({ ...pod, tolerateAllTaints: boolean }) },
  "snapshot-controller": controller,
  "amazon-cloudwatch-observability": {
    agent: object({ config: free, resources }),
    containerLogs: object({ enabled: boolean, fluentBit: free }),
    manager: object({ ...pod, applicationSignals: free }),
    tolerations: list(free),
  },
  "external-dns": {
    ...spread,
    domainFilters: list(string),
    extraArgs: list(string),
    interval: string,
    policy: oneOf("create-only", "sync", "upsert-only"),
    sources: list(string),
    txtOwnerId: string,
  },
  "cert-manager": { ...controller, cainjector: object(controller), webhook: object(controller) },
  "kube-state-metrics": { ...spread, collectors: list(string), replicas: integer },
  "eks-node-monitoring-agent": { dcgmAgent: object(pod), nodeAgent: object({ ...pod, additionalArgs: list(string) }) },
  "fluent-bit": { ...pod, config: free, env: list(free) },
  "aws-guardduty-agent": { dnsPolicy: string, priorityClassName: string, resources },
  adot: { collector: free, manager: object({ resources }), replicaCount: integer, tolerations: list(free) },
};

export const schemaOf = (addon: string): Schema => ({
  $ref: "#/definitions/Values",
  $schema: "http://json-schema.org/draft-06/schema#",
  definitions: {
    Resources: { ...object({ limits: quantities, requests: quantities }), title: "Resources" },
    Values: { ...object(VALUES[addon] ?? pod), title: "Values" },
  },
});
