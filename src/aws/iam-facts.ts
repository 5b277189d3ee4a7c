import {
  GetInstanceProfileCommand,
  GetPolicyCommand,
  GetPolicyVersionCommand,
  GetRoleCommand,
  GetRolePolicyCommand,
  GetUserCommand,
  IAMClient,
  paginateListAttachedRolePolicies,
  paginateListRolePolicies,
  paginateListRoles,
} from "@aws-sdk/client-iam";
import { nameInArn } from "../model/arns.ts";
import { isNotFound, unless } from "./errors.ts";
import { collect } from "./pages.ts";
import type { Aws } from "./session.ts";

type OneOrMany<T> = T | T[];

export interface Statement {
  Effect?: string;
  Action?: OneOrMany<string>;
  NotAction?: OneOrMany<string>;
  Principal?: "*" | { Service?: OneOrMany<string>; Federated?: OneOrMany<string> };
}

/** IAM returns documents URL-encoded. */
function statementsOf(document = "{}"): Statement[] {
  const { Statement = [] } = JSON.parse(decodeURIComponent(document)) as { Statement?: OneOrMany<Statement> };
  return [Statement].flat();
}

export async function role(aws: Aws, RoleName: string): Promise<{ arn: string; trust: Statement[] } | undefined> {
  const found = (await unless(aws.client(IAMClient).send(new GetRoleCommand({ RoleName })), isNotFound))?.Role;
  return found && { arn: found.Arn ?? "", trust: statementsOf(found.AssumeRolePolicyDocument) };
}

export const userArn = async (aws: Aws, UserName: string): Promise<string | undefined> =>
  (await unless(aws.client(IAMClient).send(new GetUserCommand({ UserName })), isNotFound))?.User?.Arn;

/** When the role or user was made, or undefined if there is none. */
export async function principalCreated(aws: Aws, arn: string): Promise<Date | undefined> {
  const [client, name] = [aws.client(IAMClient), nameInArn(arn)];
  const read = arn.includes(":role/")
    ? client.send(new GetRoleCommand({ RoleName: name })).then(({ Role }) => Role?.CreateDate)
    : client.send(new GetUserCommand({ UserName: name })).then(({ User }) => User?.CreateDate);
  return unless(read, isNotFound);
}

export const inlinePolicyNames = (aws: Aws, RoleName: string): Promise<string[]> =>
  collect(paginateListRolePolicies({ client: aws.client(IAMClient) }, { RoleName }), (page) => page.PolicyNames);

export const roleArns = (aws: Aws, PathPrefix: string): Promise<string[]> =>
  collect(paginateListRoles({ client: aws.client(IAMClient) }, { PathPrefix, MaxItems: 1000 }), (page) =>
    page.Roles?.map(({ Arn = "" }) => Arn),
  );

export async function instanceProfile(
  aws: Aws,
  InstanceProfileName: string,
): Promise<{ roleArn?: string } | undefined> {
  const command = new GetInstanceProfileCommand({ InstanceProfileName });
  const found = (await unless(aws.client(IAMClient).send(command), isNotFound))?.InstanceProfile;
  return found && { roleArn: found.Roles?.[0]?.Arn };
}

export const attachedPolicyArns = (aws: Aws, RoleName: string): Promise<string[]> =>
  collect(paginateListAttachedRolePolicies({ client: aws.client(IAMClient) }, { RoleName }), (page) =>
    page.AttachedPolicies?.map(({ PolicyArn = "" }) => PolicyArn),
  );

/** The version in force, or undefined if there is no such policy. */
export const policyVersion = async (aws: Aws, PolicyArn: string): Promise<string | undefined> =>
  (await unless(aws.client(IAMClient).send(new GetPolicyCommand({ PolicyArn })), isNotFound))?.Policy?.DefaultVersionId;

/** The statements of the given managed policies and of the role's inline ones. */
export async function permissions(aws: Aws, RoleName: string, attached: string[]): Promise<Statement[]> {
  const client = aws.client(IAMClient);
  const inline = await inlinePolicyNames(aws, RoleName);
  const documents = await Promise.all([
    ...inline.map(
      async (PolicyName) => (await client.send(new GetRolePolicyCommand({ RoleName, PolicyName }))).PolicyDocument,
    ),
    ...attached.map(async (PolicyArn) => {
      const command = new GetPolicyVersionCommand({ PolicyArn, VersionId: await policyVersion(aws, PolicyArn) });
      return (await client.send(command)).PolicyVersion?.Document;
    }),
  ]);
  return documents.flatMap((document) => statementsOf(document));
}
