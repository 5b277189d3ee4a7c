import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { GetObjectCommand, ListObjectsV2Command, S3Client } from "@aws-sdk/client-s3";
import { stringify } from "yaml";
import { stateBucket } from "../src/model/names.ts";
import { DEFAULT_VERSION } from "../test/rig/eks/versions.ts";
import type { Rig } from "../test/rig/index.ts";
import { type Contender, groupsOf, type Shape, viewerArns } from "./shapes.ts";

const CLUSTER = "ours";

export function setUpOurs(rig: Rig, shape: Shape): Contender {
  const cwd = join(rig.home, CLUSTER);
  mkdirSync(cwd);
  let revision = 0;
  const relabel = () => {
    const config = {
      name: CLUSTER,
      region: rig.region,
      version: DEFAULT_VERSION,
      nodeGroups: groupsOf(shape, revision++),
      addons: shape.addons,
      access: viewerArns(shape, rig.account).map((principal) => ({ principal, policy: "view" })),
    };
    writeFileSync(join(cwd, "eks-install.yaml"), stringify(config));
  };
  relabel();
  return { cluster: CLUSTER, cwd, relabel, countResources: () => countResources(rig) };
}

/** The AWS resources in the three stacks' state. */
async function countResources(rig: Rig): Promise<number> {
  const s3 = new S3Client(rig.clientConfig());
  const Bucket = stateBucket(rig.account, rig.region);
  const { Contents = [] } = await s3.send(new ListObjectsV2Command({ Bucket }));
  let count = 0;
  for (const { Key } of Contents.filter(({ Key = "" }) => /\.pulumi\/stacks\/.*\.json$/.test(Key))) {
    const { Body } = await s3.send(new GetObjectCommand({ Bucket, Key }));
    const resources: { type: string }[] = JSON.parse(`${await Body?.transformToString()}`).checkpoint.latest.resources;
    count += resources.filter(({ type }) => type.startsWith("aws:")).length;
  }
  return count;
}
