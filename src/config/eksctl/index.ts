import type { Tree } from "../document.ts";
import type { Data, Finding, Path } from "../finding.ts";
import { parseLeniently } from "../issues.ts";
import { readValues } from "../values.ts";
import { addons } from "./addons.ts";
import { nodeGroups } from "./groups.ts";
import { access, capabilities, iam, identityProvider } from "./iam.ts";
import { endpoint, network } from "./network.ts";
import { type ClusterConfig, clusterConfig, unsupportedField } from "./schema.ts";
import { Remarks, renamed, Traced, untrace } from "./trace.ts";
import { podIdentities } from "./workloads.ts";

const LOG_TYPES = ["api", "audit", "authenticator", "controllerManager", "scheduler"];

export interface Conversion {
  data: Data;
  /** About eksctl's fields. */
  findings: Finding[];
  notes: string[];
  /** The field that one of our settings came from. */
  origin(path: Path): Path;
}

/** Turns an eksctl ClusterConfig into our settings. eksctl's defaults are written out, but where ours are safer. */
export function convertEksctl(tree: Tree): Conversion {
  const read = readValues(tree, clusterConfig, { blankIsUnset: true });
  const { value = {}, findings } = parseLeniently(clusterConfig, read.data, unsupportedField);
  const remarks = new Remarks();
  const converted = untrace(settings(value, remarks));
  const notes = ["This eksctl file describes a new cluster. One that eksctl made is not adopted.", ...remarks.notes];
  return { ...converted, findings: [...read.findings, ...findings, ...remarks.findings], notes };
}

function settings(cluster: ClusterConfig, remarks: Remarks): Data {
  const { metadata, accessConfig, autoModeConfig: auto, secretsEncryption } = cluster;
  const groups = nodeGroups(cluster, remarks);
  if (metadata?.version === "latest") {
    const hint = "Name the Kubernetes version, or remove it for EKS's default.";
    remarks.refuse(["metadata", "version"], "is latest, which depends on the release of eksctl", hint);
  }
  if (!auto?.enabled) {
    remarks.refuseIdle(
      auto,
      ["autoModeConfig"],
      ["nodePools"],
      "without Auto Mode",
      "Add `enabled: true`, or remove it.",
    );
  }
  const version = ["auto", "default", "latest"].includes(metadata?.version ?? "") ? undefined : metadata?.version;
  return {
    name: new Traced(metadata?.name, ["metadata", "name"]),
    ...renamed(metadata, ["metadata"], { region: "region", tags: "tags" }),
    version: new Traced(version, ["metadata", "version"]),
    // The mode cannot be moved back, so eksctl's default stands.
    authenticationMode: "API_AND_CONFIG_MAP",
    ...renamed(accessConfig, ["accessConfig"], {
      authenticationMode: "authenticationMode",
      creatorAdmin: "bootstrapClusterCreatorAdminPermissions",
    }),
    ...renamed(cluster.upgradePolicy, ["upgradePolicy"], { supportPolicy: "supportType" }),
    ...renamed(cluster.zonalShiftConfig, ["zonalShiftConfig"], { zonalShift: "enabled" }),
    ...renamed(cluster.controlPlaneScalingConfig, ["controlPlaneScalingConfig"], { controlPlaneTier: "tier" }),
    encryption: secretsEncryption && {
      kmsKeyArn: new Traced(secretsEncryption.keyARN, ["secretsEncryption", "keyARN"]),
    },
    logs: logs(cluster, remarks),
    endpoint: endpoint(cluster, remarks),
    iam: iam(cluster, remarks),
    network: network(cluster, remarks),
    access: access(cluster, remarks),
    identityProvider: identityProvider(cluster, remarks),
    autoMode: auto?.enabled && (auto.nodePools ? renamed(auto, ["autoModeConfig"], { nodePools: "nodePools" }) : true),
    nodeGroups: groups,
    addons: addons(cluster, Boolean(groups.length || auto?.enabled), remarks),
    capabilities: capabilities(cluster, remarks),
    podIdentities: podIdentities(cluster, remarks),
  };
}

function logs({ cloudWatch }: ClusterConfig, { notes }: Remarks): Data {
  const at = ["cloudWatch", "clusterLogging"];
  const { enableTypes, logRetentionInDays } = cloudWatch?.clusterLogging ?? {};
  if (!enableTypes) notes.add("The api, audit and authenticator logs go to CloudWatch; eksctl keeps none.");
  const all = enableTypes?.some((type) => type === "*" || type === "all");
  return {
    types: new Traced(all ? LOG_TYPES : enableTypes, [...at, "enableTypes"]),
    // Logs that the file asks for never expire under eksctl.
    retentionDays: new Traced(logRetentionInDays ?? (enableTypes && 0), [...at, "logRetentionInDays"]),
  };
}
