import * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import { digest, physicalName } from "../../model/names.ts";
import type { InstanceGroupSpec } from "../../model/spec.ts";
import type { ClusterContext } from "./context.ts";

interface Logins {
  keyName?: pulumi.Input<string>;
  /** The group's own security groups, with the one that opens port 22. */
  securityGroupIds: pulumi.Input<string>[];
}

export function allowSsh({ spec, network, named, provider }: ClusterContext, group: InstanceGroupSpec): Logins {
  const { ssh, securityGroupIds } = group;
  if (!ssh) return { securityGroupIds };
  const key = `ssh-${group.id}`;
  const sources = ssh.sourceSecurityGroupIds;
  const port = new aws.ec2.SecurityGroup(
    key,
    {
      name: physicalName(spec, key, 255),
      description: "SSH to nodes",
      vpcId: network.vpcId,
      ingress: [
        {
          protocol: "tcp",
          fromPort: 22,
          toPort: 22,
          ...(sources.length > 0 ? { securityGroups: sources } : { cidrBlocks: ssh.cidrs }),
        },
      ],
      tags: named(key),
    },
    { provider },
  );
  function importKey(publicKey: string): pulumi.Output<string> {
    // A key pair cannot change, so another key needs another name.
    const name = `${key}-${digest(publicKey)}`;
    const args = { keyName: physicalName(spec, name, 255), publicKey, tags: named(name) };
    return new aws.ec2.KeyPair(name, args, { provider }).keyName;
  }
  return {
    keyName: ssh.publicKey ? importKey(ssh.publicKey) : ssh.keyName,
    securityGroupIds: [...securityGroupIds, port.id],
  };
}
