import { EC2 } from "@aws-sdk/client-ec2";
import { ElasticLoadBalancing } from "@aws-sdk/client-elastic-load-balancing";
import { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import { IAM } from "@aws-sdk/client-iam";
import { KMS } from "@aws-sdk/client-kms";
import { runSimulation } from "@cloud-copilot/iam-simulate";
import { isNotFound, unless } from "../../../src/aws/errors.ts";
import { denied, errorResponse } from "../../rig/gateway/errors.ts";
import type { Call, Rig } from "../../rig/index.ts";
import { type Account, arnFor, type Request, requestsOf } from "./policy-requests.ts";
import { succeed } from "./rig.ts";

/** Judges one request as IAM would. Condition keys that AWS does not give for that action and resource are dropped. */
export async function isAllowed(policies: object[], { action, resource, context }: Request): Promise<boolean> {
  const accountId = /:(\d{12}):/.exec(resource)?.[1] ?? "123456789012";
  const outcome = await runSimulation(
    {
      identityPolicies: policies.map((policy, index) => ({ name: `${index}`, policy })),
      serviceControlPolicies: [],
      resourceControlPolicies: [],
      // A key's default policy leaves the decision to IAM.
      resourcePolicy: action.startsWith("kms:")
        ? { Statement: [{ Effect: "Allow", Principal: { AWS: accountId }, Action: "kms:*", Resource: "*" }] }
        : undefined,
      request: {
        principal: `arn:aws:iam::${accountId}:role/deployer`,
        action,
        resource: { resource, accountId },
        contextVariables: context,
      },
    },
    {},
  );
  if (outcome.resultType === "error") throw new Error(`${action} on ${resource}: ${JSON.stringify(outcome.errors)}`);
  return outcome.overallResult === "Allowed";
}

function accountFor(rig: Rig, call: Call): Account {
  const config = rig.clientConfig(call.service === "iam" ? undefined : call.region);
  const [ec2, iam] = [new EC2(config), new IAM(config)];
  const role = async (RoleName: string) => (await unless(iam.getRole({ RoleName }), isNotFound))?.Role;
  const profile = async (InstanceProfileName: string) =>
    (await unless(iam.getInstanceProfile({ InstanceProfileName }), isNotFound))?.InstanceProfile;

  async function tagList(arn: string): Promise<{ Key?: string; Value?: string }[] | undefined> {
    const [service, id = ""] = [arn.split(":")[2], arn.split("/").at(-1)];
    if (service === "ec2") return (await ec2.describeTags({ Filters: [{ Name: "resource-id", Values: [id] }] })).Tags;
    if (service === "kms") {
      const { Tags } = await new KMS(config).listResourceTags({ KeyId: id });
      return Tags?.map(({ TagKey, TagValue }) => ({ Key: TagKey, Value: TagValue }));
    }
    if (service === "elasticloadbalancing") {
      const reply = /:loadbalancer\/[^/]+$/.test(arn)
        ? await new ElasticLoadBalancing(config).describeTags({ LoadBalancerNames: [id] })
        : await new ElasticLoadBalancingV2(config).describeTags({ ResourceArns: [arn] });
      return reply.TagDescriptions?.[0]?.Tags;
    }
    if (arn.includes(":instance-profile/")) return (await profile(id))?.Tags;
    if (!arn.includes(":oidc-provider/")) return [];
    return (await iam.getOpenIDConnectProvider({ OpenIDConnectProviderArn: arn })).Tags;
  }

  return {
    tagsOf: async (arn) =>
      Object.fromEntries(((await unless(tagList(arn), isNotFound)) ?? []).map((tag) => [tag.Key, tag.Value])),
    boundaryOf: async (name) => (await role(name))?.PermissionsBoundary?.PermissionsBoundaryArn,
    iamArn: async (type, name) =>
      (await (type === "role" ? role : profile)(name))?.Arn ?? arnFor(call, "iam", `${type}/${name}`),
    async associated(id) {
      const [{ RouteTables = [] }, { Addresses = [] }] = await Promise.all([
        ec2.describeRouteTables(),
        ec2.describeAddresses(),
      ]);
      return [
        ...RouteTables.flatMap((table) => table.Associations ?? [])
          .filter((it) => it.RouteTableAssociationId === id)
          .flatMap((it) => [`${it.RouteTableId}`, `${it.SubnetId}`]),
        ...Addresses.filter((it) => it.AssociationId === id).map((it) => `${it.AllocationId}`),
      ];
    },
    keyPairId: async (name) => `${(await ec2.describeKeyPairs({ KeyNames: [name] })).KeyPairs?.[0]?.KeyPairId}`,
    async templateRole(LaunchTemplateId) {
      const { LaunchTemplateVersions } = await ec2.describeLaunchTemplateVersions({ LaunchTemplateId });
      const { Name, Arn } = LaunchTemplateVersions?.at(-1)?.LaunchTemplateData?.IamInstanceProfile ?? {};
      const name = Name || Arn?.split("/").at(-1);
      return name ? (await profile(name))?.Roles?.[0]?.Arn : undefined;
    },
    launchTemplateId: async (name) =>
      `${(await ec2.describeLaunchTemplates({ LaunchTemplateNames: [name] })).LaunchTemplates?.[0]?.LaunchTemplateId}`,
  };
}

export interface Audit {
  /** Of the calls seen, what the policies do not allow, as `action on resource`. */
  refused: string[];
  /** How many calls were judged. */
  judged: number;
  stop(): void;
}

/**
 * Judges every logged call against `policies` until the test ends. It does so as each call arrives, since a condition
 * may be about the tags of something that the call deletes. With `enforce`, a refused call gets AWS's denial.
 * `ignoring` names actions that the account does not need, such as making service-linked roles that it has.
 */
export function auditCalls(
  rig: Rig,
  policies: object[],
  options: { enforce?: boolean; ignoring?: string[] } = {},
): Audit {
  const verdicts = new Map<string, Promise<boolean>>();
  const fault = rig.faults.intercept("*", async (call, proceed) => {
    const refused: string[] = [];
    try {
      for (const request of await requestsOf(call, accountFor(rig, call))) {
        if (options.ignoring?.includes(request.action)) continue;
        const key = JSON.stringify(request);
        if (!verdicts.has(key)) verdicts.set(key, isAllowed(policies, request));
        if (!(await verdicts.get(key))) refused.push(`${request.action} on ${request.resource}`);
      }
    } catch (error) {
      refused.push(`${call.permission} could not be judged: ${error}`);
    }
    audit.judged++;
    audit.refused.push(...refused.filter((line) => !audit.refused.includes(line)));
    return options.enforce && refused.length > 0 ? errorResponse(call.service, denied(call)) : proceed();
  });
  const audit: Audit = { refused: [], judged: 0, stop: fault.release };
  return audit;
}

/** What `eks-install policy` prints for the config in the rig's home folder. */
export async function printedPolicies(rig: Rig, args: string[] = []): Promise<object[]> {
  return JSON.parse((await succeed(rig, ["policy", "--json", ...args])).stdout).policies;
}
