import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { CloudWatchLogs } from "@aws-sdk/client-cloudwatch-logs";
import {
  type _InstanceType,
  EC2,
  type Image,
  type InstanceTypeInfo,
  type LaunchTemplateVersion,
  type RouteTable,
  type Subnet,
} from "@aws-sdk/client-ec2";
import { IAM, type Role } from "@aws-sdk/client-iam";
import { KMS } from "@aws-sdk/client-kms";
import { SSM } from "@aws-sdk/client-ssm";
import type { ServiceContext } from "../types.ts";
import { ifExists, invalid } from "./errors.ts";

interface Statement {
  Effect: string;
  Action?: string | string[];
  Principal?: { Service?: string | string[] };
}

export const matchesGlob = (pattern: string, text: string): boolean =>
  new RegExp(
    `^${pattern
      .replace(/[^\w*?]/g, "\\$&")
      .replaceAll("*", ".*")
      .replaceAll("?", ".")}$`,
  ).test(text);

/** The statements of a policy, as IAM encodes it, that allow an action. Conditions and resources are not weighed. */
function allowing(document: string | undefined, action: string): Statement[] {
  const text = document?.trimStart().startsWith("{") ? document : decodeURIComponent(document ?? "{}");
  const statements: Statement[] = [JSON.parse(text).Statement ?? []].flat();
  return statements.filter(
    ({ Effect, Action = [] }) => Effect === "Allow" && [Action].flat().some((pattern) => matchesGlob(pattern, action)),
  );
}

/** Whether a role exists and lets a service assume it, and do the further actions. */
export const trusts = (role: Role | undefined, service: string, ...further: string[]): boolean =>
  ["sts:AssumeRole", ...further].every((action) =>
    allowing(role?.AssumeRolePolicyDocument, action).some(({ Principal }) =>
      [Principal?.Service].flat().some((name) => name === service || name === `${service}.cn`),
    ),
  );

export const nameOf = (arn: string): string => arn.slice(arn.lastIndexOf("/") + 1);

export const tagList = (tags: Record<string, string>): { Key: string; Value: string }[] =>
  Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));

/** The rest of the account in one region, as EKS sees it through its service-linked roles. */
export class Account {
  readonly ec2: EC2;
  readonly iam: IAM;
  readonly autoScaling: AutoScaling;
  readonly logs: CloudWatchLogs;
  readonly kms: KMS;
  readonly ssm: SSM;
  private readonly constants = new Map<string, Promise<unknown>>();

  constructor(readonly settings: ReturnType<ServiceContext["internal"]>) {
    this.ec2 = new EC2(settings);
    this.iam = new IAM(settings);
    this.autoScaling = new AutoScaling(settings);
    this.logs = new CloudWatchLogs(settings);
    this.kms = new KMS(settings);
    this.ssm = new SSM(settings);
  }

  close(): void {
    for (const client of [this.ec2, this.iam, this.autoScaling, this.logs, this.kms, this.ssm]) client.destroy();
  }

  private constant<T>(key: string, read: () => Promise<T>): Promise<T> {
    if (!this.constants.has(key)) this.constants.set(key, read());
    return this.constants.get(key) as Promise<T>;
  }

  async role(arn: string): Promise<Role | undefined> {
    if (!/^arn:[\w-]+:iam::\d{12}:role\/./.test(arn)) return undefined;
    const role = (await ifExists(this.iam.getRole({ RoleName: nameOf(arn) })))?.Role;
    return role?.Arn?.split(":")[4] === arn.split(":")[4] ? role : undefined;
  }

  /** The id that IAM gave a role or user, which changes when it is made again. The ARN needs its full path. */
  async principalId(arn: string): Promise<string | undefined> {
    if (arn.includes(":role/")) {
      const role = await this.role(arn);
      return role?.Arn === arn ? role.RoleId : undefined;
    }
    const user = (await ifExists(this.iam.getUser({ UserName: nameOf(arn) })))?.User;
    return user?.Arn === arn ? user.UserId : undefined;
  }

  /** Which of the actions none of a role's policies allows. */
  async lacks(roleArn: string, actions: string[]): Promise<string[]> {
    const RoleName = nameOf(roleArn);
    const attached = await ifExists(this.iam.listAttachedRolePolicies({ RoleName }));
    const inline = await ifExists(this.iam.listRolePolicies({ RoleName }));
    const documents = await Promise.all([
      ...(attached?.AttachedPolicies ?? []).map(({ PolicyArn = "" }) =>
        PolicyArn.includes("::aws:") ? this.constant(PolicyArn, () => this.policy(PolicyArn)) : this.policy(PolicyArn),
      ),
      ...(inline?.PolicyNames ?? []).map(
        async (PolicyName) => (await ifExists(this.iam.getRolePolicy({ RoleName, PolicyName })))?.PolicyDocument,
      ),
    ]);
    return actions.filter((action) => documents.every((document) => allowing(document, action).length === 0));
  }

  private async policy(PolicyArn: string): Promise<string | undefined> {
    const VersionId = (await ifExists(this.iam.getPolicy({ PolicyArn })))?.Policy?.DefaultVersionId;
    return VersionId && (await this.iam.getPolicyVersion({ PolicyArn, VersionId })).PolicyVersion?.Document;
  }

  async subnetsOf(vpcId: string): Promise<Subnet[]> {
    return (await this.ec2.describeSubnets({ Filters: [{ Name: "vpc-id", Values: [vpcId] }] })).Subnets ?? [];
  }

  /** The subnets that a request names, refusing any that does not exist. */
  async subnets(ids: string[]): Promise<Subnet[]> {
    const { Subnets = [] } = await this.ec2.describeSubnets({ Filters: [{ Name: "subnet-id", Values: ids }] });
    return ids.map((id) => {
      const subnet = Subnets.find(({ SubnetId }) => SubnetId === id);
      if (!subnet) throw invalid(`The subnet ID '${id}' does not exist (Error Code: InvalidSubnetID.NotFound)`);
      return subnet;
    });
  }

  /** Finds the route table of any subnet of a VPC. */
  async routeTables(vpcId: string): Promise<(subnetId: string | undefined) => RouteTable | undefined> {
    const { RouteTables = [] } = await this.ec2.describeRouteTables({ Filters: [{ Name: "vpc-id", Values: [vpcId] }] });
    return (subnetId) =>
      RouteTables.find(({ Associations }) => Associations?.some(({ SubnetId }) => SubnetId === subnetId)) ??
      RouteTables.find(({ Associations }) => Associations?.some(({ Main }) => Main));
  }

  async image(id: string): Promise<Image | undefined> {
    return this.constant(id, async () => (await ifExists(this.ec2.describeImages({ ImageIds: [id] })))?.Images?.[0]);
  }

  instanceType(name: string): Promise<InstanceTypeInfo | undefined> {
    const InstanceTypes = [name as _InstanceType];
    return this.constant(
      name,
      async () => (await ifExists(this.ec2.describeInstanceTypes({ InstanceTypes })))?.InstanceTypes?.[0],
    );
  }

  async parameter(Name: string): Promise<string | undefined> {
    return (await ifExists(this.ssm.getParameter({ Name })))?.Parameter?.Value;
  }

  async template(spec: { id?: string; name?: string; version?: string }): Promise<LaunchTemplateVersion | undefined> {
    const which = spec.id ? { LaunchTemplateId: spec.id } : { LaunchTemplateName: spec.name };
    const reply = await ifExists(
      this.ec2.describeLaunchTemplateVersions({ ...which, Versions: [spec.version ?? "$Default"] }),
    );
    return reply?.LaunchTemplateVersions?.[0];
  }
}
