import { expect, test } from "vitest";
import { accountOf, contents, refused } from "./support/account.ts";
import { EXAMPLES, exampleConfig } from "./support/examples.ts";
import { keepState } from "./support/fixtures.ts";
import { auditCalls, printedPolicies } from "./support/policy.ts";
import { LONG, succeed, withRig, writeConfig, writesOutsideState } from "./support/rig.ts";

/** What sets each example apart, as AWS's API shows it. */
const SHOWS = {
  async minimal({ cluster, group, template }) {
    expect(await cluster()).toMatchObject({
      accessConfig: { authenticationMode: "API" },
      resourcesVpcConfig: { endpointPrivateAccess: true, endpointPublicAccess: true },
    });
    const nodes = await group("default");
    expect(nodes).toMatchObject({
      scalingConfig: { minSize: 1, desiredSize: 2, maxSize: 4 },
      nodeRepairConfig: { enabled: true },
    });
    expect(await template(nodes.launchTemplate)).toMatchObject({
      MetadataOptions: { HttpTokens: "required", HttpPutResponseHopLimit: 1 },
      BlockDeviceMappings: [{ Ebs: { Encrypted: true, VolumeType: "gp3" } }],
    });
  },
  async production({ cluster, ec2, eks, group }, rig) {
    expect(await cluster()).toMatchObject({
      deletionProtection: true,
      zonalShiftConfig: { enabled: true },
      encryptionConfig: [{ provider: { keyArn: expect.stringMatching(/:kms:/) } }],
      tags: { team: "platform" },
    });
    expect((await ec2.describeNatGateways({})).NatGateways).toHaveLength(3);
    expect((await group("system")).amiType).toBe("BOTTLEROCKET_ARM_64");
    expect((await eks.listPodIdentityAssociations({ clusterName: "production" })).associations).toHaveLength(4);
    await refused(rig, "deletion-protection", ["destroy", "--yes"]);
  },
  async "brought-iam-and-vpc"({ scalingGroups, template, nodes }) {
    const [{ LaunchTemplate }] = await scalingGroups();
    const data = await template({ name: LaunchTemplate.LaunchTemplateName, version: LaunchTemplate.Version });
    expect(data.IamInstanceProfile.Name).toBe("eks-nodes");
    expect(await nodes()).toHaveLength(3);
  },
  async private({ cluster, ec2 }) {
    expect((await cluster()).resourcesVpcConfig.endpointPublicAccess).toBe(false);
    expect((await ec2.describeNatGateways({})).NatGateways).toEqual([]);
    const services = (await ec2.describeVpcEndpoints({})).VpcEndpoints.map(
      ({ ServiceName }) => ServiceName.split("-2.")[1],
    );
    expect(services).toEqual(expect.arrayContaining(["ec2", "ecr.api", "ecr.dkr", "s3", "sts", "eks-auth", "logs"]));
  },
  async "gpu-and-spot"({ group }) {
    expect(await group("batch")).toMatchObject({ capacityType: "SPOT", labels: { workload: "batch" } });
    expect(await group("gpu")).toMatchObject({ amiType: "AL2023_x86_64_NVIDIA", taints: [{ effect: "NO_SCHEDULE" }] });
  },
  async fargate({ eks, iam }) {
    expect((await eks.listFargateProfiles({ clusterName: "fargate" })).fargateProfileNames).toHaveLength(2);
    const trusts = (await iam.listRoles({})).Roles.map((role) => decodeURIComponent(role.AssumeRolePolicyDocument));
    expect(trusts.join()).toContain("system:serviceaccount:default:reports");
  },
  async "auto-mode"({ cluster }) {
    expect((await cluster()).computeConfig).toMatchObject({ enabled: true, nodePools: ["general-purpose", "system"] });
  },
  async ipv6({ cluster }) {
    expect((await cluster()).kubernetesNetworkConfig.ipFamily).toBe("ipv6");
  },
};

test.concurrent.for(EXAMPLES)("examples/%s.yaml installs with the policy that is printed for it", (example) =>
  withRig(async (rig) => {
    const config = await exampleConfig(rig, example);
    const brings = config.iam?.create === false;
    const before = await contents(rig);
    writeConfig(rig, config);
    // With `iam.create: false` the account has the service-linked roles already.
    const ignoring = brings ? ["iam:CreateServiceLinkedRole"] : [];
    const audit = auditCalls(rig, await printedPolicies(rig), { ignoring });
    if (brings) rig.faults.denyIamWrites();

    await succeed(rig, ["up", "--yes"]);
    const account = accountOf(rig, config.name);
    await SHOWS[example](account, rig);
    if (process.env.RIG_KEEP_STATE) await keepState(example, account);

    if (LONG) {
      expect(writesOutsideState((await succeed(rig, ["up", "--yes"])).calls)).toEqual([]);
      writeConfig(rig, { ...config, deletionProtection: false });
      await succeed(rig, ["upgrade", "--to", "1.37", "--yes"]);
      expect((await account.cluster()).version).toBe("1.37");
    }
    if (LONG || brings) {
      await succeed(rig, ["destroy", "--yes"]);
      expect(await contents(rig)).toEqual(before);
    }
    if (brings) expect(rig.calls().filter(({ service, write }) => service === "iam" && write)).toEqual([]);
    expect(audit.refused).toEqual([]);
    expect(audit.judged).toBeGreaterThan(50);
  }),
);
