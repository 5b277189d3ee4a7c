import { isDenied, unless } from "../aws/errors.ts";
import { iamArn, nameInArn } from "../model/arns.ts";
import type { Config } from "../model/config.ts";
import type { AccessSpec } from "../model/spec.ts";
import { unique } from "../model/values.ts";
import { allOrRefuse, type Context, nearest, refusedSetting } from "./context.ts";

type AccessConfig = Config["access"][number];

const SSO_PATH = "/aws-reserved/sso.amazonaws.com/";
const SSO_ROLE = /^AWSReservedSSO_(.+)_[0-9a-f]{16}$/;

export const CLUSTER_ADMIN = "AmazonEKSClusterAdminPolicy";

/** `isGuess` says that IAM could not be read, so that the role was taken to have no path. */
export interface Creator {
  arn: string;
  isGuess?: boolean;
}

/** An access entry needs a role's own ARN, path included, and a session's ARN gives only its name. */
async function findCreator(context: Context, callerArn: string): Promise<Creator> {
  const { facts } = context;
  const name = /:assumed-role\/([^/]+)\//.exec(callerArn)?.[1];
  if (!name) return { arn: callerArn };
  const listed = async () =>
    (await unless(facts.roleArns(SSO_ROLE.test(name) ? SSO_PATH : "/"), isDenied))?.find(
      (arn) => nameInArn(arn) === name,
    );
  const arn = (await unless(facts.roleArn(name), isDenied)) ?? (await listed());
  return arn ? { arn } : { arn: iamArn(context, `role/${name}`), isGuess: true };
}

async function chooseCreator(context: Context, callerArn: string): Promise<string> {
  const { config, remember } = context;
  const { arn, isGuess } = await remember("creator", () => findCreator(context, callerArn));
  const stated = config.access.find(
    ({ principal = "" }) =>
      isGuess && principal.startsWith(iamArn(context, "role/")) && nameInArn(principal) === nameInArn(arn),
  )?.principal;
  if (stated || !config.creatorAdmin) return stated ?? arn;
  if (arn.includes(":federated-user/")) {
    throw refusedSetting(
      "creatorAdmin",
      `EKS cannot give access to a federated user such as ${arn}.`,
      "Run as a role or user, or set creatorAdmin: false and name an administrator with --admin.",
    );
  }
  // The path of an SSO role holds the region of the organisation's Identity Center, which nothing else reveals.
  if (isGuess && SSO_ROLE.test(nameInArn(arn))) {
    throw refusedSetting(
      "creatorAdmin",
      `Your role ${nameInArn(arn)} is to be the administrator, but its full ARN cannot be read from IAM.`,
      `Allow iam:GetRole or iam:ListRoles, or pass the ARN with --admin: its path is ${SSO_PATH}, then the region of IAM Identity Center unless that is us-east-1.`,
    );
  }
  return arn;
}

function permissionSetRole(context: Context, name: string, where: string): Promise<string> {
  const lookUp = async () => {
    const sets = new Map(
      (await context.facts.roleArns(SSO_PATH)).map((arn) => [SSO_ROLE.exec(nameInArn(arn))?.[1] ?? "", arn]),
    );
    const arn = sets.get(name);
    if (arn) return arn;
    throw refusedSetting(
      where,
      `No permission set "${name}" is assigned in account ${context.account}.`,
      `${nearest(name, [...sets.keys()])} A permission set has a role here only once someone is assigned to it.`,
    );
  };
  return context.remember(`permission-set/${name}`, lookUp, () => !context.upgrading);
}

function policyArn(partition: string, policy: string, isScoped: boolean): string {
  if (policy.startsWith("arn:")) return policy;
  const short = new Map([
    ["admin", isScoped ? "AmazonEKSAdminPolicy" : CLUSTER_ADMIN],
    ["edit", "AmazonEKSEditPolicy"],
    ["view", "AmazonEKSViewPolicy"],
  ]);
  return `arn:${partition}:eks::aws:cluster-access-policy/${short.get(policy) ?? policy}`;
}

/** One entry for each principal, with all that any of its lines grants. */
export function mergeAccess(partition: string, lines: (AccessConfig & { principal: string })[]): AccessSpec[] {
  return unique(lines.map((line) => line.principal))
    .sort()
    .map((principal) => {
      const own = lines.filter((line) => line.principal === principal);
      const usernames = unique(own.flatMap((line) => line.username ?? []));
      if (usernames.length > 1) {
        throw refusedSetting(
          "access",
          `${principal} is given the user names ${usernames.join(" and ")}.`,
          "Keep one of them.",
        );
      }
      const types = unique(own.map((line) => line.type));
      if (types.length > 1) {
        throw refusedSetting(
          "access",
          `${principal} is listed as a node role and in another way too.`,
          "A principal has one access entry, of one type: keep one line.",
        );
      }
      const grants = own.flatMap(({ policy, namespaces = [] }) =>
        policy ? [{ arn: policyArn(partition, policy, namespaces.length > 0), namespaces }] : [],
      );
      const policies = unique(grants.map(({ arn }) => arn))
        .sort()
        .map((arn) => {
          const scopes = grants.filter((grant) => grant.arn === arn).map((grant) => grant.namespaces);
          return scopes.some((scope) => scope.length === 0)
            ? { arn }
            : { arn, namespaces: unique(scopes.flat()).sort() };
        });
      return {
        principal,
        type: types[0],
        username: usernames[0],
        groups: unique(own.flatMap((line) => line.groups)).sort(),
        policies,
      };
    });
}

export async function chooseAccess(
  context: Context,
  callerArn: string,
): Promise<{ creator: string; access: AccessSpec[] }> {
  const { config, partition } = context;
  const [creator, lines] = await allOrRefuse([
    chooseCreator(context, callerArn),
    allOrRefuse(
      config.access.map(async (line, index) => ({
        ...line,
        principal:
          line.principal ??
          (await permissionSetRole(context, line.permissionSet ?? "", `access[${index}].permissionSet`)),
      })),
    ),
  ]);
  const own = config.creatorAdmin ? [{ principal: creator, policy: "admin", groups: [] }] : [];
  return { creator, access: mergeAccess(partition, [...own, ...lines]) };
}
