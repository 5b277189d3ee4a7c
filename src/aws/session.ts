import type { AwsCredentialIdentity } from "@smithy/types";

/** What every SDK client is made with. */
export interface ClientConfig {
  region: string;
  profile?: string;
  credentials: () => Promise<AwsCredentialIdentity>;
  maxAttempts: number;
}

/** Who we are on AWS, and where. */
export interface Aws {
  region: string;
  account: string;
  partition: string;
  /** As STS gives it: for a role, the session's ARN. */
  callerArn: string;
  config: ClientConfig;
  /** One client a service and region, such as `aws.client(EKSClient)`. */
  client<T>(Client: new (config: ClientConfig) => T, region?: string): T;
}
