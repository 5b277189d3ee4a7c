import type { Effect } from "../model/effects.ts";
import { loses } from "../model/effects.ts";
import { CLUSTER_NAME_TAG } from "../model/names.ts";
import { actions } from "../model/policy-documents.ts";
import type { Properties } from "../model/resource.ts";
import type { Spec } from "../model/spec.ts";
import { hasInterfaceEndpoints, instanceGroups, karpenterDiscovery } from "../model/spec-queries.ts";
import type { Statement } from "../model/statements.ts";
import { arnIn, hasTag, ifAny, statement } from "../model/statements.ts";
import { ec2Writes, findByTags, tagWhileMaking, untagInEc2 } from "./ec2-shared.ts";
import type { Edit } from "./properties.ts";
import { asSetting, asSettings, harmlessChange, missingFrom, rule } from "./properties.ts";
import type { ResourceRow } from "./row.ts";
import { harmless, hasNoTags, losesIt, neverBusy, unscopedReads } from "./row.ts";

const hasSsh = (spec: Spec): boolean => instanceGroups(spec).some((group) => group.ssh);

const makeRules = (spec: Spec): Statement[] =>
  statement("MakeRules", ["ec2:AuthorizeSecurityGroupIngress"], [arnIn(spec, "ec2")("security-group-rule/*")]);

/** EKS makes the cluster's security group, so it has EKS's tag and not ours. */
const changeClusterGroup = (spec: Spec, names: string): Statement[] =>
  statement(
    "ChangeClusterSecurityGroup",
    actions("ec2", names),
    [arnIn(spec, "ec2")("security-group/*")],
    hasTag(CLUSTER_NAME_TAG.eks, spec.name),
  );

const sourcesIn = (rules: Properties[] = []): string[] =>
  rules.flatMap(({ fromPort, cidrBlocks, securityGroups }) =>
    [...(cidrBlocks ?? []), ...(securityGroups ?? [])].map((source) => `${source} on port ${fromPort}`),
  );

/** Without its list of sources, SSH is open to the whole VPC. */
function ingressEffects({ name, label, before, after, spec, applied }: Edit): Effect[] {
  const isOwner = ({ id }: { id: string }): boolean => `ssh-${id}` === name;
  const [had = [], has] = [applied?.spec, spec].map(
    (from) => from && instanceGroups(from).find(isOwner)?.ssh?.sourceSecurityGroupIds,
  );
  if (had.length === 0 || has?.length !== 0) {
    return missingFrom(sourcesIn(before), sourcesIn(after)).map((source) => loses(`${source} from ${label}`));
  }
  const setting = ["nodeGroups", spec.nodeGroups.findIndex(isOwner), "ssh", "sourceSecurityGroupIds"];
  return [{ kind: "weakens", what: "SSH to the nodes opens to the whole VPC.", setting, toKeep: had, toChange: [] }];
}

/** A replaced group's goes with it, and the new group has its own. */
const losesSsh: ResourceRow["removalEffects"] = ({ name, spec, applied }) => {
  const old = applied?.spec.nodeGroups.find(({ id }) => `ssh-${id}` === name);
  const next = instanceGroups(spec).find((group) => group.name === old?.name);
  return next && !next.ssh ? [loses(`SSH to node group ${next.name}`)] : [];
};

/** Our own security groups, and what we put on the one that EKS makes for the cluster. */
export const SECURITY_GROUP_ROWS = {
  securityGroup: {
    type: "aws:ec2/securityGroup:SecurityGroup",
    label: (name) => `security group ${name}`,
    grantsAccess: false,
    typicalSeconds: {},
    find: findByTags("security-group"),
    isBusy: neverBusy,
    untag: untagInEc2,
    volatileOutputs: [],
    isVital: false,
    properties: {
      ingress: rule(
        asSettings((rules) => ({ "open to": sourcesIn(rules) })),
        ingressEffects,
      ),
    },
    removalEffects: losesSsh,
    destroyed: "with-its-stack",
    readPermissions: () => unscopedReads("ec2", "DescribeSecurityGroups"),
    writePermissions: ifAny(
      (spec) => hasInterfaceEndpoints(spec) || hasSsh(spec),
      (spec, specs) => [
        ...ec2Writes(spec, {
          make: "CreateSecurityGroup",
          change: `AuthorizeSecurityGroupIngress CreateSecurityGroup DeleteSecurityGroup RevokeSecurityGroupEgress
            RevokeSecurityGroupIngress`,
        }),
        ...statement(
          "MakeSshGroupsInYourVpc",
          specs.some(hasSsh) ? ["ec2:CreateSecurityGroup"] : [],
          spec.network.kind === "brought"
            ? [`arn:${spec.partition}:ec2:${spec.region}:*:vpc/${spec.network.vpcId}`]
            : [],
        ),
        ...makeRules(spec),
      ],
    ),
  },
  ingressRule: {
    type: "aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule",
    label: (_, inputs) => `API access from ${inputs.cidrIpv4 ?? inputs.cidrIpv6}`,
    grantsAccess: false,
    typicalSeconds: {},
    find: findByTags("security-group-rule"),
    isBusy: neverBusy,
    untag: untagInEc2,
    volatileOutputs: [],
    isVital: false,
    properties: { description: harmlessChange(asSetting("description")) },
    removalEffects: losesIt,
    destroyed: "with-control-plane",
    readPermissions: () => unscopedReads("ec2", "DescribeSecurityGroupRules"),
    writePermissions: ifAny(
      ({ endpoint }) => endpoint.privateCidrs.length > 0,
      (spec) => [
        ...tagWhileMaking(spec, "AuthorizeSecurityGroupIngress"),
        ...ec2Writes(spec, { change: "ModifySecurityGroupRules" }),
        ...changeClusterGroup(
          spec,
          "AuthorizeSecurityGroupIngress ModifySecurityGroupRules RevokeSecurityGroupIngress",
        ),
        ...makeRules(spec),
      ],
    ),
  },
  ec2Tag: {
    type: "aws:ec2/tag:Tag",
    label: (_, inputs) => `tag ${inputs.key}`,
    grantsAccess: false,
    typicalSeconds: {},
    find: ({ resourceId, key }) => `${resourceId},${key}`,
    isBusy: neverBusy,
    untag: hasNoTags,
    volatileOutputs: [],
    isVital: false,
    properties: { value: harmlessChange(asSetting("value")) },
    removalEffects: harmless,
    destroyed: "with-control-plane",
    readPermissions: () => unscopedReads("ec2", "DescribeTags"),
    writePermissions: ifAny(
      (spec) => karpenterDiscovery(spec) !== undefined,
      (spec) => changeClusterGroup(spec, "CreateTags DeleteTags"),
    ),
  },
} satisfies Record<string, ResourceRow>;
