import { actions, allow, awsPolicy, document } from "./policy-documents.ts";
import type { Place, RoleSpec } from "./spec.ts";

/** AWS has no managed policy for the CNI on IPv6. */
export const cniPermissions = (
  place: Pick<Place, "partition">,
  ipFamily: string,
): Pick<RoleSpec, "policyArns" | "inlinePolicies"> =>
  ipFamily === "ipv4"
    ? { policyArns: [awsPolicy(place, "AmazonEKS_CNI_Policy")], inlinePolicies: {} }
    : {
        policyArns: [],
        inlinePolicies: {
          "cni-ipv6": document(
            allow(
              actions(
                "ec2",
                `AssignIpv6Addresses DescribeInstances DescribeInstanceTypes DescribeNetworkInterfaces
                 DescribeSecurityGroups DescribeSubnets DescribeTags`,
              ),
            ),
            allow(["ec2:CreateTags"], `arn:${place.partition}:ec2:*:*:network-interface/*`),
          ),
        },
      };
