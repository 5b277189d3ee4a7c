import { TAG } from "../model/names.ts";
import { type ResourceType, TYPE } from "../programs/types.ts";
import { logicalName, type Properties, type StateResource, tagIn } from "../state/checkpoint.ts";

type Described = Pick<StateResource, "urn" | "type" | "inputs">;

const tail = (arn = ""): string => arn.slice(arn.lastIndexOf("/") + 1);
const principal = (arn = ""): string => arn.slice(arn.lastIndexOf(":") + 1);
const head = (name: string): string | undefined => name.split("/")[0];

/** The name in the config of the group that a resource belongs to. */
export const groupOf = ({ inputs }: Pick<StateResource, "inputs">): string | undefined => tagIn(inputs, TAG.group);

const SUBJECTS: Record<Exclude<ResourceType, typeof TYPE.stack>, (name: string, inputs: Properties) => string> = {
  [TYPE.role]: (name) => `role ${name}`,
  [TYPE.roleAttachment]: (name, inputs) => `policy ${tail(inputs.policyArn)} on role ${head(name)}`,
  [TYPE.rolePolicy]: (name, inputs) => `inline policy ${inputs.name} on role ${head(name)}`,
  [TYPE.instanceProfile]: (name) => `instance profile ${name}`,
  [TYPE.oidcProvider]: () => "OIDC provider",
  [TYPE.vpc]: () => "VPC",
  [TYPE.subnet]: (name) => `subnet ${name}`,
  [TYPE.internetGateway]: () => "internet gateway",
  [TYPE.egressGateway]: () => "egress-only gateway",
  [TYPE.address]: (name) => `address of ${name}`,
  [TYPE.natGateway]: (name) => `NAT gateway ${name.replace("nat-", "")}`,
  [TYPE.routeTable]: (name) => `route table ${name}`,
  [TYPE.routeTableAssociation]: (name) => `routing of subnet ${name}`,
  [TYPE.route]: (name) => `default route ${name}`,
  [TYPE.endpoint]: (name) => `VPC endpoint ${name.replace("endpoint-", "")}`,
  [TYPE.securityGroup]: (name) => `security group ${name}`,
  [TYPE.ingressRule]: (_, inputs) => `API access from ${inputs.cidrIpv4 ?? inputs.cidrIpv6}`,
  [TYPE.ec2Tag]: (_, inputs) => `tag ${inputs.key}`,
  [TYPE.keyPair]: (name) => `key pair ${name}`,
  [TYPE.launchTemplate]: (_, inputs) => `launch template of ${groupOf({ inputs })}`,
  [TYPE.autoScalingGroup]: (_, inputs) => `node group ${groupOf({ inputs })}`,
  [TYPE.key]: () => "encryption key",
  [TYPE.logGroup]: () => "log group",
  [TYPE.queue]: (name) => `queue ${name}`,
  [TYPE.queuePolicy]: (name) => `policy of queue ${name}`,
  [TYPE.eventRule]: (name) => `event rule ${name}`,
  [TYPE.eventTarget]: (name) => `event target ${name}`,
  [TYPE.cluster]: () => "control plane",
  [TYPE.nodeGroup]: (_, inputs) => `node group ${groupOf({ inputs })}`,
  [TYPE.fargateProfile]: (_, inputs) => `Fargate profile ${groupOf({ inputs })}`,
  [TYPE.addon]: (name) => `add-on ${name}`,
  [TYPE.accessEntry]: (_, inputs) => `access for ${principal(inputs.principalArn)}`,
  [TYPE.accessPolicy]: (name, inputs) =>
    `${tail(inputs.policyArn)} for ${String(inputs.principalArn).startsWith("arn:") ? principal(inputs.principalArn) : head(name)}`,
  [TYPE.capability]: (name) => `capability ${name}`,
  [TYPE.identityProvider]: () => "identity provider",
  [TYPE.podIdentity]: (name) => `pod identity ${name}`,
};

/** A resource in the user's terms, such as `node group general`. */
export function subjectOf({ urn, type, inputs = {} }: Described): string {
  const name = logicalName(urn);
  return SUBJECTS[type as keyof typeof SUBJECTS]?.(name, inputs) ?? name;
}
