import type { ChildProcess } from "node:child_process";
import type { IncomingHttpHeaders } from "node:http";

/** Absolute paths of the conda-forge programs that the rig runs. */
export interface Tools {
  /** The environment's bin folder: pulumi, moto_server, kube-apiserver, etcd, aws, kubectl. */
  bin: string;
  /** The engine: `RIG_PULUMI`, or the one in `bin`. */
  pulumi: string;
  terraformProviderAws: string;
  /** The Node that runs the plugins. */
  pluginNode: string;
  /** For what is costly to derive and the same for every run. */
  cache: string;
}

/** Who signed a request, as STS would name them. */
export interface Caller {
  account: string;
  partition: string;
  /** An IAM user's ARN or an assumed role's session ARN. */
  arn: string;
}

export interface AwsRequest {
  /** The signing name, such as `eks` or `ec2`. */
  service: string;
  region: string;
  caller: Caller;
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface AwsResponse {
  status: number;
  headers: Record<string, string>;
  body: string | Buffer;
}

/** An AWS service that the rig answers itself. */
export interface EmulatedService {
  /** The API operation's name, such as `CreateCluster`, without running it. */
  actionOf(request: AwsRequest): string;
  handle(request: AwsRequest): Promise<AwsResponse>;
  /** The ARNs of all that exists. */
  inventory(): string[];
  stop(): Promise<void>;
}

export interface ServiceContext {
  tools: Tools;
  /** A scratch folder that goes with the rig. */
  dir: string;
  /** Scales AWS's typical durations: 0 is instant, 1 is real time. */
  latency: number;
  /** SDK client settings for a service's own calls to the account: never logged, denied or faulted. */
  internal(
    region: string,
    account?: string,
  ): {
    endpoint: string;
    region: string;
    credentials: { accessKeyId: string; secretAccessKey: string };
  };
  /** The owner of an access key, for checking the presigned request inside a Kubernetes token. */
  callerOf(accessKeyId: string, region?: string): Promise<Caller | undefined>;
  /** The secret of an access key, for checking that request's signature. */
  secretOf(accessKeyId: string): Promise<string | undefined>;
  /** Makes a process and its descendants die with the rig, even when the rig is killed. */
  supervise(child: ChildProcess): void;
}
