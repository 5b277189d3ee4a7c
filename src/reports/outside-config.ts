import type { Cluster } from "@aws-sdk/client-eks";
import { principalsWithAccess } from "../aws/access-entries.ts";
import { isDenied, isNotFound, unless } from "../aws/errors.ts";
import { fewAtOnce } from "../aws/few-at-once.ts";
import type { Aws } from "../aws/session.ts";
import { tagMap } from "../aws/tags.ts";
import { nameInArn, roleArn } from "../model/arns.ts";
import { TAG } from "../model/names.ts";
import type { Spec } from "../model/spec.ts";
import { madeRoles, roleArnOf } from "../model/spec-queries.ts";
import { CLUSTER_ADMIN } from "../resolve/access.ts";

// Access that someone has granted by hand. It is reported, and never taken away.

async function otherAccess(aws: Aws, spec: Spec): Promise<string[]> {
  const adminPolicy = `arn:${spec.partition}:eks::aws:cluster-access-policy/${CLUSTER_ADMIN}`;
  const [all, admins] = await Promise.all(
    [undefined, adminPolicy].map((policy) => principalsWithAccess(aws, spec.name, policy)),
  );
  const known = [
    ...spec.access.map(({ principal }) => principal),
    ...spec.iam.roles.map((role) => roleArn(spec, role)),
  ];
  const isOurAdmin = (arn: string): boolean =>
    spec.access.some(
      ({ principal, policies }) => principal === arn && policies.some((policy) => policy.arn === adminPolicy),
    ) ||
    (spec.capabilities ?? []).some(
      ({ role, accessPolicyArns }) => roleArnOf(spec, role) === arn && accessPolicyArns.includes(adminPolicy),
    );
  return (all ?? []).flatMap((arn) => {
    if (admins?.includes(arn)) return isOurAdmin(arn) ? [] : `${arn} is an administrator of the cluster`;
    // EKS makes entries for its own service-linked roles.
    return known.includes(arn) || arn.includes("/aws-service-role/") ? [] : `${arn} has an access entry`;
  });
}

async function otherPolicies(aws: Aws, spec: Spec): Promise<string[]> {
  const { attachedPolicyArns, inlinePolicyNames } = await import("../aws/iam-facts.ts");
  const found = await fewAtOnce(madeRoles(spec), async (role) => {
    const reads = Promise.all([attachedPolicyArns(aws, role.name), inlinePolicyNames(aws, role.name)]);
    const [attached = [], inline = []] = (await unless(reads, isNotFound)) ?? [];
    return [
      ...attached.filter((arn) => !role.policyArns.includes(arn)).map((arn) => `the policy ${nameInArn(arn)}`),
      ...inline.filter((name) => !Object.hasOwn(role.inlinePolicies, name)).map((name) => `the inline policy ${name}`),
    ].map((policy) => `the role for ${role.purpose} has ${policy}`);
  });
  return found.flat();
}

async function otherPorts(aws: Aws, _: Spec, cluster: Cluster): Promise<string[]> {
  const id = cluster.resourcesVpcConfig?.clusterSecurityGroupId;
  if (!id) return [];
  const rules = await (await import("../aws/ec2-checks.ts")).ingressRules(aws, id);
  return rules.flatMap(({ Tags, Description = "", IpProtocol, FromPort, ToPort, ...from }) => {
    const source = from.CidrIpv4 ?? from.CidrIpv6 ?? from.PrefixListId ?? from.ReferencedGroupInfo?.GroupId;
    // The cluster's own controllers open ports for its load balancers.
    const isTheClusters =
      source === id ||
      TAG.cluster in tagMap(Tags) ||
      /^(elbv2\.k8s\.aws|kubernetes\.io|eks\.amazonaws\.com)\//.test(Description);
    const ports =
      IpProtocol === "-1" ? "every port" : FromPort === ToPort ? `port ${FromPort}` : `ports ${FromPort} to ${ToPort}`;
    return isTheClusters ? [] : `the cluster's security group opens ${ports} to ${source}`;
  });
}

const READS = { "access entries": otherAccess, "the roles' policies": otherPolicies, "open ports": otherPorts };

/** Sentences on the administrators, policies and open ports that a cluster has beyond its Spec. */
export async function grantedOutsideConfig(aws: Aws, spec: Spec, cluster?: Cluster): Promise<string[]> {
  if (!cluster || !["ACTIVE", "UPDATING"].includes(cluster.status ?? "")) return [];
  const found = Object.entries(READS).map(async ([what, read]) => {
    const facts = await unless(read(aws, spec, cluster), isDenied);
    return (
      facts?.map((fact) => `Outside the config, ${fact}.`) ??
      `These credentials may not read ${what}, so those were not compared with the config.`
    );
  });
  return (await Promise.all(found)).flat();
}
