import { EKSClient, UntagResourceCommand } from "@aws-sdk/client-eks";
import { clusterArn } from "../model/arns.ts";
import { actions } from "../model/policy-documents.ts";
import type { Place, Spec } from "../model/spec.ts";
import type { Statement } from "../model/statements.ts";
import { arnIn, statement } from "../model/statements.ts";
import type { ResourceRow } from "./row.ts";

// What the rows of EKS's resources have in common. A `kind` is the word that starts such a resource's part of an ARN.

/** `arnOutput` names the output that holds the resource's ARN. */
export const untagInEks =
  (arnOutput: string): ResourceRow["untag"] =>
  ({ outputs }, tagKeys, aws) =>
    aws.client(EKSClient).send(new UntagResourceCommand({ resourceArn: outputs[arnOutput], tagKeys }));

/** IAM judges a create or a list on the cluster, and other calls on the resource itself. */
const arnsOf = (place: Place, kind: string): string[] => [
  clusterArn(place),
  ...(kind === "cluster" ? [] : [arnIn(place, "eks")(`${kind}/${place.name}/*`)]),
];

export const eksReads =
  (kind: string): ResourceRow["readPermissions"] =>
  (place) =>
    statement("ReadCluster", actions("eks", "Describe* List*"), arnsOf(place, kind));

export const eksWrites = (spec: Spec, kind: string, names: string): Statement[] =>
  statement("KeepCluster", actions("eks", `${names} TagResource UntagResource`), arnsOf(spec, kind));
