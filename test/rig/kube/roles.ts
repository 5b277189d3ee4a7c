import type { KubeClient } from "./client.ts";
import type { KubeObject } from "./objects.ts";

export interface Rule {
  verbs: string[];
  apiGroups?: string[];
  resources?: string[];
}

export interface ResourceAttributes {
  verb: string;
  namespace?: string;
  group?: string;
  resource?: string;
  subresource?: string;
}

export type Roles = Record<"view" | "edit" | "admin", Rule[]>;

const CLUSTER_ROLES = "/apis/rbac.authorization.k8s.io/v1/clusterroles";

/** Fills the view, edit and admin roles from their parts, as the controller manager would. */
export async function aggregateRoles(admin: KubeClient): Promise<Roles> {
  const roles: Roles = { view: [], edit: [], admin: [] };
  let rules: Rule[] = [];
  for (const name of ["view", "edit", "admin"] as const) {
    const part = await admin.get<KubeObject & { rules: Rule[] }>(`${CLUSTER_ROLES}/system:aggregate-to-${name}`);
    rules = [...rules, ...part.rules];
    roles[name] = rules;
    await admin.patch(`${CLUSTER_ROLES}/${name}`, { rules });
  }
  return roles;
}

export function allows(rules: Rule[], { verb, group = "", resource = "", subresource }: ResourceAttributes): boolean {
  const covers = (list: string[] | undefined, item: string): boolean =>
    list?.some((one) => one === "*" || one === item) ?? false;
  const target = subresource ? `${resource}/${subresource}` : resource;
  return rules.some(
    (rule) => covers(rule.verbs, verb) && covers(rule.apiGroups, group) && covers(rule.resources, target),
  );
}
