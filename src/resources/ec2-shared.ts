import { TAG } from "../model/names.ts";
import { actions } from "../model/policy-documents.ts";
import type { Properties } from "../model/resource.ts";
import type { Spec } from "../model/spec.ts";
import type { Statement } from "../model/statements.ts";
import { arnIn, hasOurTag, statement } from "../model/statements.ts";
import type { ResourceRow } from "./row.ts";

// What the rows of EC2's resources have in common.

export const ec2Lookups = () => import("../aws/ec2-lookups.ts");

/**
 * The tags by which a resource that AWS names is found again. They are set in the call that creates it. `Name` differs
 * for each cluster and each resource of a kind, but stays on a released cluster's resources, which lose the other.
 */
export const identifyingTags = ({ tags }: Properties): Record<string, string> => ({
  Name: tags.Name,
  [TAG.cluster]: tags[TAG.cluster],
});

/** `kind` is EC2's name for the type, such as `route-table`. */
export const findByTags =
  (kind: string): ResourceRow["find"] =>
  async (inputs, aws) => {
    const { idsTagged } = await ec2Lookups();
    const [named = [], owned = []] = await Promise.all(
      Object.entries(identifyingTags(inputs)).map(([key, value]) => idsTagged(aws, key, value, kind)),
    );
    return named.find((id) => owned.includes(id));
  };

export const untagInEc2: ResourceRow["untag"] = async ({ id }, keys, aws) =>
  (await ec2Lookups()).removeTags(aws, id, keys);

/** Lets these actions tag what they make, and nothing else. */
export const tagWhileMaking = (spec: Spec, names: string): Statement[] =>
  statement("TagOnlyWhileMaking", ["ec2:CreateTags"], [arnIn(spec, "ec2")("*")], {
    StringEquals: { "ec2:CreateAction": names.split(" ") },
  });

/**
 * EC2 chooses its resources' ids, so ours are those made with our tag. An action that makes something inside a VPC or
 * subnet is judged on both, and belongs under `change` too.
 */
export function ec2Writes(spec: Spec, { make, change }: { make?: string; change: string }): Statement[] {
  const everything = [arnIn(spec, "ec2")("*")];
  const changes = actions("ec2", `${change} CreateTags DeleteTags`);
  return [
    ...(make
      ? [
          ...statement("MakeWithOurTag", actions("ec2", make), everything, hasOurTag("Request", spec)),
          ...tagWhileMaking(spec, make),
        ]
      : []),
    ...statement("ChangeWhatHasOurTag", changes, everything, hasOurTag("Resource", spec)),
  ];
}
