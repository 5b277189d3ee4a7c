/** The little of @pulumi/aws that the components need, without the time it takes to load. */
import * as pulumi from "@pulumi/pulumi";
import { VERSION } from "./component.ts";

/** The SDK that the real plugin was built with. A child without an explicit provider asks for this plugin version. */
const AWS_VERSION = "7.25.0";

type Outputs<T> = { [K in keyof T]: pulumi.Output<T[K]> };

interface EksClusterState {
  arn: string;
  name: string;
  version: string;
  endpoint: string;
  certificateAuthority: { data: string };
  identities: { oidcs: { issuer: string }[] }[];
  vpcConfig: { clusterSecurityGroupId: string };
}
export type EksCluster = pulumi.CustomResource & Outputs<EksClusterState>;
export type ClusterComponent = pulumi.ComponentResource & Outputs<{ core: { cluster: EksCluster } }>;

class AwsResource extends pulumi.CustomResource {}

export function awsResource<State = object>(
  type: string,
  name: string,
  props: pulumi.Inputs,
  options: pulumi.CustomResourceOptions,
  outputs: (keyof State & string)[] = [],
): pulumi.CustomResource & Outputs<State> {
  // The SDK gives a resource an output for each key of its inputs.
  const slots = Object.fromEntries(outputs.map((key) => [key, undefined]));
  const resource = new AwsResource(type, name, { ...slots, ...props }, { version: AWS_VERSION, ...options });
  return resource as pulumi.CustomResource & Outputs<State>;
}

export function eksCluster(name: string, props: pulumi.Inputs, options: pulumi.CustomResourceOptions): EksCluster {
  return awsResource<EksClusterState>("aws:eks/cluster:Cluster", name, props, options, [
    "arn",
    "name",
    "version",
    "endpoint",
    "certificateAuthority",
    "identities",
    "vpcConfig",
  ]);
}

export function awsInvoke<Result>(token: string, args: pulumi.Inputs, parent: pulumi.Resource): Promise<Result> {
  return pulumi.runtime.invoke(token, args, { parent, version: AWS_VERSION });
}

/** The control plane behind a `cluster` argument. */
export function controlPlaneOf(args: pulumi.Inputs): pulumi.Output<EksCluster> {
  return pulumi.output(args.cluster as ClusterComponent).apply((component) => component.core.cluster);
}

// A `cluster` argument arrives as a reference, which the SDK turns back into a resource through these.
pulumi.runtime.registerResourceModule("eks", "index", {
  version: VERSION,
  construct: (name, type, urn) => new pulumi.ComponentResource(type, name, { core: undefined }, { urn }),
});
pulumi.runtime.registerResourceModule("aws", "eks/cluster", {
  version: AWS_VERSION,
  construct: (name, _type, urn) => eksCluster(name, {}, { urn }),
});
