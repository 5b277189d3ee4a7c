import type { Config } from "../model/config.ts";
import { groupName } from "../model/names.ts";
import type { GroupSpec, Spec } from "../model/spec.ts";
import type { ClusterRecord } from "./record-schema.ts";

/** As eks-install 0.1.0 and 0.2.0 wrote it. It has one config and Spec, which are those of the last run. */
export interface RecordFormat1 {
  productVersion: string;
  config: Config;
  spec: Spec;
  converged: boolean;
  resizing: string[];
}

function migrateGroup(spec: Spec, group: GroupSpec): GroupSpec {
  // Format 1 had no physical names, since they all followed from the group's id.
  const physicalName = groupName(spec, group);
  if (group.type === "fargate") return { ...group, physicalName };
  // The launch templates that 0.1.0 made lack this setting, and adding it would replace the groups' nodes.
  return { ...group, physicalName, metadataTags: group.metadataTags ?? null };
}

/** After an unfinished run, format 1 no longer says what was applied before it. */
export function migrateFormat1({ productVersion, config, spec, converged, resizing }: RecordFormat1): ClusterRecord {
  const revision = { config, spec: { ...spec, nodeGroups: spec.nodeGroups.map((group) => migrateGroup(spec, group)) } };
  return { format: 2, productVersion, ...(converged ? { applied: revision } : { wanted: { ...revision, resizing } }) };
}
