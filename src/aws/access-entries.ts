import {
  type AccessEntry,
  DescribeAccessEntryCommand,
  EKSClient,
  paginateListAccessEntries,
} from "@aws-sdk/client-eks";
import { isNotFound, unless } from "./errors.ts";
import { collect } from "./pages.ts";
import type { Aws } from "./session.ts";

export async function describeAccessEntry(
  aws: Aws,
  clusterName: string,
  principalArn: string,
): Promise<AccessEntry | undefined> {
  const read = aws.client(EKSClient).send(new DescribeAccessEntryCommand({ clusterName, principalArn }));
  return (await unless(read, isNotFound))?.accessEntry;
}

/** The principals that have an entry or, given a policy, an entry with that policy. */
export const principalsWithAccess = (aws: Aws, clusterName: string, associatedPolicyArn?: string): Promise<string[]> =>
  collect(
    paginateListAccessEntries({ client: aws.client(EKSClient) }, { clusterName, associatedPolicyArn }),
    (page) => page.accessEntries,
  );
