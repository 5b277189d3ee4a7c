import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { EC2 } from "@aws-sdk/client-ec2";
import { EKS } from "@aws-sdk/client-eks";
import { IAM } from "@aws-sdk/client-iam";
import { S3 } from "@aws-sdk/client-s3";
import { expect } from "vitest";
import { stateBucket, TAG } from "../../../src/model/names.ts";
import { cli } from "./rig.ts";

/** Looks at a cluster through AWS's API, off the record. */
export function accountOf(rig, name) {
  const config = rig.clientConfig();
  const [eks, ec2, iam, scaling] = [new EKS(config), new EC2(config), new IAM(config), new AutoScaling(config)];
  const s3 = new S3({ ...config, forcePathStyle: true });
  const clusterName = name;
  const at = (key) => ({ Bucket: stateBucket(rig.account, rig.region), Key: `${rig.region}/${name}/${key}` });

  async function groups() {
    const { nodegroups } = await eks.listNodegroups({ clusterName });
    const read = (nodegroupName) => eks.describeNodegroup({ clusterName, nodegroupName });
    return (await Promise.all(nodegroups.map(read))).map(({ nodegroup }) => nodegroup);
  }
  async function scalingGroups() {
    const { AutoScalingGroups } = await scaling.describeAutoScalingGroups({});
    return AutoScalingGroups.filter(({ Tags }) => Tags.some(({ Key, Value }) => Key === TAG.cluster && Value === name));
  }

  return {
    eks,
    ec2,
    iam,
    scaling,
    groups,
    scalingGroups,
    cluster: async () => (await eks.describeCluster({ name })).cluster,
    group: async (group) => (await groups()).find(({ tags }) => tags[TAG.group] === group),
    addon: async (addonName) => (await eks.describeAddon({ clusterName, addonName })).addon,
    entries: async () => (await eks.listAccessEntries({ clusterName })).accessEntries,
    async template({ id, name, version }) {
      const request = { ...(id ? { LaunchTemplateId: id } : { LaunchTemplateName: name }), Versions: [version] };
      const data = (await ec2.describeLaunchTemplateVersions(request)).LaunchTemplateVersions[0].LaunchTemplateData;
      return { ...data, UserData: Buffer.from(data.UserData ?? "", "base64").toString() };
    },
    nodes: () => rig.eks.kube(name).list("/api/v1/nodes"),
    readState: async (key) => (await s3.getObject(at(key))).Body.transformToString(),
    writeState: (key, Body) => s3.putObject({ ...at(key), Body }),
  };
}

/** All that the account holds but the state bucket. */
export const contents = async (rig) => (await rig.inventory()).filter((line) => !/^s3\b/.test(line));

/** Runs a command that must exit 2 with this code and write nothing, and returns the error's text. */
export async function refused(rig, code, args, options) {
  const result = await cli(rig, [...args, "--json"], options);
  const { error } = JSON.parse(result.stdout);
  expect([result.code, error?.code], result.stderr).toEqual([2, code]);
  expect(result.writes.map(({ service, action }) => `${service}:${action}`)).toEqual([]);
  return JSON.stringify(error);
}

/** Runs a command that must exit 1 with this code, and returns the result. */
export async function failed(rig, code, args) {
  const result = await cli(rig, [...args, "--json"]);
  expect([result.code, JSON.parse(result.stdout).error?.code], result.stderr).toEqual([1, code]);
  return result;
}

/** Where a call first stands among `calls`. It must be there. */
export function positionOf(calls, action, last = false) {
  const index = calls[last ? "findLastIndex" : "findIndex"]((call) => call.action === action);
  expect(index, `${action} was called`).toBeGreaterThanOrEqual(0);
  return index;
}
