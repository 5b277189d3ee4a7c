import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { succeed, useRig, writeConfig, writesOutsideState } from "./support/rig.ts";

const rig = await useRig();

async function aws(line) {
  const { code, stdout, stderr } = await rig.run([
    "aws",
    ...line.split(" "),
    "--region",
    "us-west-2",
    "--output",
    "json",
  ]);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

function sshPublicKey() {
  const { x } = generateKeyPairSync("ed25519").publicKey.export({ format: "jwk" });
  const blob = Buffer.concat([Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0\x20"), Buffer.from(x, "base64url")]);
  return `ssh-ed25519 ${blob.toString("base64")}`;
}

test("an eksctl file installs as it is, and its settings reach AWS", async () => {
  const trust =
    '{"Statement":[{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"Service":"ec2.amazonaws.com"}}]}';
  const { Role } = await aws(`iam create-role --role-name outside --assume-role-policy-document ${trust}`);
  const targetRoleARN = "arn:aws:iam::444455556666:role/target";
  const boundary = "arn:aws:iam::aws:policy/ReadOnlyAccess";
  const policyARN = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy";
  const file = writeConfig(rig, {
    apiVersion: "eksctl.io/v1alpha5",
    kind: "ClusterConfig",
    metadata: { name: "moved", region: "us-west-2" },
    vpc: { autoAllocateIPv6: true, hostnameType: "resource-name" },
    controlPlaneScalingConfig: { tier: "tier-xl" },
    nodeGroups: [
      {
        name: "mixed",
        instancesDistribution: {
          instanceTypes: ["m5.large", "m6i.large"],
          onDemandPercentageAboveBaseCapacity: 50,
          maxPrice: 0.09,
        },
        ssh: { publicKey: sshPublicKey() },
      },
    ],
    managedNodeGroups: [{ name: "chosen", instanceSelector: { vCPUs: 2, memory: "8GiB" } }],
    accessConfig: { accessEntries: [{ principalARN: Role.Arn, type: "EC2_LINUX" }] },
    identityProviders: [{ type: "oidc", name: "sso", issuerURL: "https://id.example.com", clientID: "k8s" }],
    capabilities: [{ name: "kro", type: "KRO", accessPolicies: [{ policyARN, accessScope: { type: "cluster" } }] }],
    addons: [{ name: "coredns", version: "latest", tags: { team: "dns" } }],
    iam: {
      podIdentityAssociations: [
        {
          namespace: "apps",
          serviceAccountName: "api",
          roleName: "api",
          targetRoleARN,
          permissionsBoundaryARN: boundary,
        },
      ],
    },
  });
  const up = await succeed(rig, ["up", "-f", file, "--yes"]);
  expect(up.stdout + up.stderr).toContain("Node volumes are encrypted");

  const eks = (line) => aws(`eks ${line} --cluster-name moved`);
  const { cluster } = await aws("eks describe-cluster --name moved");
  expect(cluster).toMatchObject({
    controlPlaneScalingConfig: { tier: "tier-xl" },
    accessConfig: { authenticationMode: "API_AND_CONFIG_MAP" },
  });
  expect(
    (await aws(`ec2 describe-subnets --subnet-ids ${cluster.resourcesVpcConfig.subnetIds[0]}`)).Subnets,
  ).toMatchObject([
    {
      CidrBlock: expect.stringMatching(/^192\.168\./),
      Ipv6CidrBlockAssociationSet: [{}],
      PrivateDnsNameOptionsOnLaunch: { HostnameType: "resource-name" },
    },
  ]);

  const { AutoScalingGroups } = await aws("autoscaling describe-auto-scaling-groups");
  const { MixedInstancesPolicy: mix } = AutoScalingGroups.find((group) => group.AutoScalingGroupName.includes("mixed"));
  expect(mix.InstancesDistribution).toMatchObject({ OnDemandPercentageAboveBaseCapacity: 50, SpotMaxPrice: "0.09" });
  const template = mix.LaunchTemplate.LaunchTemplateSpecification.LaunchTemplateName;
  const [{ LaunchTemplateData: data }] = (
    await aws(`ec2 describe-launch-template-versions --launch-template-name ${template}`)
  ).LaunchTemplateVersions;
  expect((await aws("ec2 describe-key-pairs")).KeyPairs).toMatchObject([{ KeyName: data.KeyName }]);
  expect(
    (await aws(`ec2 describe-security-groups --group-ids ${data.NetworkInterfaces[0].Groups.join(" ")}`))
      .SecurityGroups,
  ).toContainEqual(
    expect.objectContaining({
      IpPermissions: [
        expect.objectContaining({ FromPort: 22, IpRanges: [expect.objectContaining({ CidrIp: "192.168.0.0/16" })] }),
      ],
    }),
  );

  expect((await eks(`describe-access-entry --principal-arn ${Role.Arn}`)).accessEntry.type).toBe("EC2_LINUX");
  expect((await eks("list-identity-provider-configs")).identityProviderConfigs).toEqual([
    { type: "oidc", name: "sso" },
  ]);
  const { capability } = await eks("describe-capability --capability-name kro");
  expect(JSON.stringify(await eks(`list-associated-access-policies --principal-arn ${capability.roleArn}`))).toContain(
    policyARN,
  );
  expect((await eks("describe-addon --addon-name coredns")).addon.tags).toMatchObject({ team: "dns" });
  const [{ associationId }] = (await eks("list-pod-identity-associations --namespace apps")).associations;
  expect(
    (await eks(`describe-pod-identity-association --association-id ${associationId}`)).association.targetRoleArn,
  ).toBe(targetRoleARN);
  expect((await aws("iam get-role --role-name api")).Role.PermissionsBoundary.PermissionsBoundaryArn).toBe(boundary);

  const recorded = await succeed(rig, ["config", "-f", file]);
  expect(recorded.stdout).toContain("type: self-managed");
  expect(writesOutsideState((await succeed(rig, ["up", "-f", file, "--yes"])).calls)).toEqual([]);
});
