import type { Facts } from "../model/facts.ts";
import { isOnFreePlan } from "./free-plan.ts";
import type { Aws } from "./session.ts";

/** Each service's reader is imported on its first question, since EC2's client alone takes 0.4 s to load. */
const ec2 = () => import("./ec2-facts.ts");
const eks = () => import("./eks-facts.ts");
const iam = () => import("./iam-facts.ts");

async function parameter(aws: Aws, name: string): Promise<string | undefined> {
  const { GetParametersCommand, SSMClient } = await import("@aws-sdk/client-ssm");
  const { Parameters } = await aws.client(SSMClient).send(new GetParametersCommand({ Names: [name] }));
  return Parameters?.[0]?.Value;
}

function once<Args extends unknown[], T>(ask: (...args: Args) => Promise<T>): (...args: Args) => Promise<T> {
  const answers = new Map<string, Promise<T>>();
  return (...args) => {
    const key = JSON.stringify(args);
    const answer = answers.get(key) ?? ask(...args);
    answers.set(key, answer);
    return answer;
  };
}

function readFacts(aws: Aws): Facts {
  const routeTables = once(async (vpcId: string) => (await import("./ec2.ts")).routeTablesIn(aws, vpcId));
  const endpointServices = once(async () => (await ec2()).endpointServices(aws));
  return {
    kubernetesVersions: once(async () => (await eks()).kubernetesVersions(aws)),
    zones: once(async () => (await ec2()).zones(aws)),
    instanceType: once(async (name) => (await ec2()).instanceType(aws, name)),
    instanceTypesLike: once(async (selector) => (await ec2()).instanceTypesLike(aws, selector)),
    freePlanTypes: once(async () => ((await isOnFreePlan(aws)) ? (await ec2()).freeTierTypes(aws) : undefined)),
    vpcRanges: once(async (vpcId) => (await ec2()).vpcRanges(aws, vpcId)),
    zonesOffering: once(async (name) => (await ec2()).zonesOffering(aws, name)),
    parameter: once((name) => parameter(aws, name)),
    image: once(async (id) => (await ec2()).image(aws, id)),
    launchTemplate: once(async (id, version) => (await ec2()).launchTemplate(aws, id, version)),
    subnet: once(async (id) => (await (await ec2()).subnets(aws, "subnet-id", id))[0]),
    subnetsOf: once(async (vpcId) => (await ec2()).subnets(aws, "vpc-id", vpcId)),
    routes: async ({ id, vpcId }) => (await ec2()).routesOf(id, await routeTables(vpcId)),
    // The part before the region differs by partition and, in China, by service.
    endpointService: async (key) =>
      (await endpointServices()).find(({ serviceName }) => serviceName.endsWith(`.${aws.region}.${key}`)),
    addon: once(async (name, kubernetes) => (await (await eks()).addons(aws, kubernetes, name))[0]),
    addons: once(async (kubernetes) => (await eks()).addons(aws, kubernetes)),
    addonConfiguration: once(async (name, version) => (await eks()).addonConfiguration(aws, name, version)),
    roleArn: once(async (name) => (await (await iam()).role(aws, name))?.arn),
    roleArns: once(async (pathPrefix) => (await iam()).roleArns(aws, pathPrefix)),
    instanceProfile: once(async (name) => (await iam()).instanceProfile(aws, name)),
  };
}

const bySession = new WeakMap<Aws, Facts>();

/** The wizard, the resolver and the checks share answers, so that a run asks each question once. */
export function factsOf(aws: Aws): Facts {
  const facts = bySession.get(aws) ?? readFacts(aws);
  bySession.set(aws, facts);
  return facts;
}
