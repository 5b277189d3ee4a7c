import { split } from "shlex";
import { describe, expect, test } from "vitest";
import { nameInArn } from "../../../src/model/arns.ts";
import { helmCommands } from "../../../src/reports/helm-commands.ts";
import { ACCOUNT, makeSpec, problemsOf } from "../support/specs.ts";

const arn = (resource) => `arn:aws:iam::${ACCOUNT}:${resource}`;
const roleOf = (spec, key) => spec.iam.roles.find((role) => role.key === key);
const policiesOf = (spec, key) => roleOf(spec, key).policyArns.map(nameInArn);
const addonOf = (spec, name) => spec.addons.find((addon) => addon.name === name);
const FARGATE = { name: "f", type: "fargate" };
const PRESETS = ["aws-load-balancer-controller", "karpenter", "cluster-autoscaler"].map((preset) => ({ preset }));

describe("node roles", () => {
  test("managed, self-managed, SSM, Windows and Fargate nodes each have their own", async () => {
    const spec = await makeSpec({
      iam: { nodePolicyArns: [arn("policy/extra")] },
      nodeGroups: [
        { name: "a" },
        { name: "b" },
        { name: "c", type: "self-managed" },
        { name: "d", ssm: true },
        { name: "e", os: "windows-core-2022" },
        FARGATE,
      ],
    });
    expect(spec.iam.roles.map((role) => [role.key, role.accessEntry, role.instanceProfile])).toEqual([
      ["cluster", undefined, false],
      ["nodes", "EC2_LINUX", false],
      ["self-managed-nodes", "EC2_LINUX", true],
      ["nodes-ssm", "EC2_LINUX", false],
      ["windows-nodes", "EC2_WINDOWS", false],
      ["fargate", "FARGATE_LINUX", false],
    ]);
    expect(policiesOf(spec, "nodes")).toContain("extra");
    expect(policiesOf(spec, "nodes")).not.toContain("AmazonSSMManagedInstanceCore");
    expect(policiesOf(spec, "nodes-ssm")).toContain("AmazonSSMManagedInstanceCore");
    expect(policiesOf(spec, "cluster")).toContain("AmazonEKSVPCResourceController");
    expect(addonOf(spec, "vpc-cni").values).toEqual({ enableWindowsIpam: "true" });
    expect(JSON.stringify(roleOf(spec, "fargate").trust)).toContain(`eu-west-1:${ACCOUNT}:fargateprofile/demo/*`);
  });

  test("a role brought by ARN and through a profile has one access entry, and nothing is made", async () => {
    const spec = await makeSpec({
      iam: {
        create: false,
        clusterRoleArn: arn("role/eks"),
        nodeRoleArn: arn("role/nodes"),
        instanceProfileName: "nodes",
      },
      nodeGroups: [{ name: "a" }, { name: "b", type: "self-managed" }],
    });
    expect(spec.iam.roles.map((role) => [role.brought.arn, role.instanceProfile])).toEqual([
      [arn("role/eks"), false],
      [arn("role/nodes"), false],
    ]);
    expect(spec.nodeGroups[1]).toMatchObject({ instanceProfileName: "nodes", role: spec.nodeGroups[0].role });
  });

  test("one role cannot serve two types of access entry", async () => {
    const shared = makeSpec({
      iam: { nodeRoleArn: arn("role/all"), fargateRoleArn: arn("role/all") },
      nodeGroups: [{ name: "a" }, FARGATE],
    });
    expect(await problemsOf(shared)).toContain("cannot serve both nodes and Fargate pods");
  });

  test("the CNI gets its own policy on IPv6, and takes it along to a role of its own", async () => {
    const ipv6 = await makeSpec({ network: { ipFamily: "ipv6" } });
    expect(policiesOf(ipv6, "nodes")).not.toContain("AmazonEKS_CNI_Policy");
    expect(JSON.stringify(roleOf(ipv6, "nodes").inlinePolicies)).toContain("ec2:AssignIpv6Addresses");
    const own = await makeSpec({ addons: [{ name: "vpc-cni", roleArn: arn("role/cni") }] });
    expect(policiesOf(own, "nodes")).not.toContain("AmazonEKS_CNI_Policy");
    expect(addonOf(own, "vpc-cni").podIdentities).toEqual([{ serviceAccount: "aws-node", role: "addon-vpc-cni" }]);
  });
});

describe("add-ons", () => {
  test.each([
    [{}, ["coredns", "eks-pod-identity-agent", "kube-proxy", "metrics-server", "vpc-cni"]],
    [{ nodeGroups: [FARGATE] }, ["coredns", "metrics-server"]],
    [{ autoMode: true }, ["metrics-server"]],
    [{ autoMode: { nodePools: [] } }, []],
  ])("the defaults of %j", async (config, names) => {
    expect((await makeSpec(config)).addons.map(({ name }) => name)).toEqual(names);
  });

  test("one that calls AWS gets Pod Identity on nodes, and IRSA where it may run on Fargate", async () => {
    const addons = ["aws-efs-csi-driver", "external-dns"];
    const spec = await makeSpec({ addons, nodeGroups: [{ name: "a" }, { ...FARGATE, namespaces: ["external-*"] }] });
    expect(addonOf(spec, "aws-efs-csi-driver").podIdentities).toHaveLength(1);
    expect(roleOf(spec, addonOf(spec, "external-dns").irsaRole)).toMatchObject({
      trust: { kind: "irsa", namespace: "external-dns", serviceAccount: "external-dns" },
      policyArns: ["arn:aws:iam::aws:policy/AmazonRoute53FullAccess"],
    });
    expect(spec.iam.oidc).toEqual({});
    expect((await makeSpec({ addons })).iam.oidc).toBeUndefined();
  });

  test("a service account that is listed under podIdentities gets no second role", async () => {
    const podIdentities = [
      { namespace: "kube-system", serviceAccount: "ebs-csi-controller-sa", roleArn: arn("role/ebs") },
    ];
    const name = "aws-ebs-csi-driver";
    expect(addonOf(await makeSpec({ addons: [name], podIdentities }), name).podIdentities).toEqual([]);
    expect(await problemsOf(makeSpec({ addons: [{ name, roleArn: arn("role/other") }], podIdentities }))).toContain(
      "both by add-on",
    );
  });

  test("the user's values lie over the implied ones", async () => {
    const addons = [{ name: "vpc-cni", values: { env: { WARM_PREFIX_TARGET: "2" } } }];
    const spec = await makeSpec({ network: { prefixDelegation: true }, addons });
    expect(addonOf(spec, "vpc-cni").values.env).toEqual({ ENABLE_PREFIX_DELEGATION: "true", WARM_PREFIX_TARGET: "2" });
  });
});

describe("presets", () => {
  test("fit IAM's limits with the longest cluster name", async () => {
    const spec = await makeSpec({ name: "n".repeat(100), region: "us-gov-west-1", podIdentities: PRESETS });
    for (const role of spec.iam.roles) {
      expect(role.name.length).toBeLessThanOrEqual(64);
      expect(JSON.stringify(role.inlinePolicies).length).toBeLessThan(10_240);
    }
    expect(JSON.stringify(spec.iam)).not.toContain("arn:aws:");
  });

  test("Karpenter may pass only its nodes' role and read only its queue", async () => {
    const spec = await makeSpec({ iam: { path: "/eks/" }, podIdentities: [PRESETS[1]] });
    const { Statement } = roleOf(spec, spec.podIdentities[0].role).inlinePolicies.karpenter;
    const resourceOf = (action) => Statement.find(({ Action }) => Action.includes(action)).Resource;
    expect(resourceOf("iam:PassRole")).toBe(arn(`role/eks/${roleOf(spec, spec.karpenter.role).name}`));
    expect(resourceOf("sqs:ReceiveMessage")).toBe(`arn:aws:sqs:eu-west-1:${ACCOUNT}:${spec.karpenter.queueName}`);
  });

  test("an inline policy that IAM would refuse is refused", async () => {
    const Statement = [
      {
        Effect: "Allow",
        Action: "s3:GetObject",
        Resource: Array.from({ length: 300 }, (_, n) => `arn:aws:s3:::bucket-${n}`),
      },
    ];
    const tooLarge = makeSpec({ podIdentities: [{ ...PRESETS[1], policy: { Version: "2012-10-17", Statement } }] });
    expect(await problemsOf(tooLarge)).toContain("IAM allows 10240");
  });

  test("the Helm command carries the cluster's values through the shell and Helm intact", async () => {
    const spec = await makeSpec({
      name: "123",
      nodeGroups: [FARGATE],
      podIdentities: [{ ...PRESETS[0], chartVersion: "1.8.0" }],
    });
    const outputs = {
      network: { vpcId: "vpc-1" },
      iam: { roles: { [spec.podIdentities[0].role]: { arn: arn("role/a,b") } } },
    };
    const words = split(helmCommands(spec, outputs)[0].command.replaceAll("\\\n", ""));
    expect(words.join(" ")).toContain("--version 1.8.0");
    expect(words.filter((_, index) => words[index - 1] === "--set-string")).toEqual([
      "clusterName=123",
      "region=eu-west-1",
      "vpcId=vpc-1",
      "serviceAccount.name=aws-load-balancer-controller",
      `serviceAccount.annotations.eks\\.amazonaws\\.com/role-arn=${arn("role/a\\,b")}`,
    ]);
  });
});

describe("access", () => {
  const denied = () => Promise.reject(Object.assign(new Error("no"), { name: "AccessDenied" }));
  const session = (name) => `arn:aws:sts::${ACCOUNT}:assumed-role/${name}/me`;
  const SSO = "AWSReservedSSO_Admins_0123456789abcdef";
  const SSO_ARN = arn(`role/aws-reserved/sso.amazonaws.com/eu-west-1/${SSO}`);

  test.each([
    ["a role with a path", session("ci"), { roleArn: async () => arn("role/team/ci") }, arn("role/team/ci")],
    ["a user", arn("user/staff/kim"), {}, arn("user/staff/kim")],
    ["root", arn("root"), {}, arn("root")],
    ["SSO without iam:GetRole", session(SSO), { roleArn: denied }, SSO_ARN],
    ["a role that may not read IAM", session("ci"), { roleArn: denied, roleArns: denied }, arn("role/ci")],
  ])("the creator is %s", async (_, callerArn, facts, principal) => {
    const { access } = await makeSpec({}, { callerArn, facts });
    expect(access).toEqual([
      {
        principal,
        groups: [],
        policies: [{ arn: "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy" }],
      },
    ]);
  });

  test("an SSO role whose path cannot be read must be named", async () => {
    const options = { callerArn: session(SSO), facts: { roleArn: denied, roleArns: denied } };
    expect(await problemsOf(makeSpec({}, options))).toContain("--admin");
    const { access } = await makeSpec({ access: [{ principal: SSO_ARN, policy: "admin" }] }, options);
    expect(access.map(({ principal }) => principal)).toEqual([SSO_ARN]);
  });

  test("the deployer is also listed, and a principal is listed twice: one entry each", async () => {
    const { access } = await makeSpec({
      access: [
        { principal: arn("role/deployer"), policy: "admin" },
        { permissionSet: "Admins", policy: "edit", namespaces: ["b"], groups: ["x"] },
        { principal: SSO_ARN, policy: "edit", namespaces: ["a"], groups: ["y"] },
      ],
    });
    expect(access).toMatchObject([
      { principal: SSO_ARN, groups: ["x", "y"], policies: [{ namespaces: ["a", "b"] }] },
      { principal: arn("role/deployer"), policies: [{}] },
    ]);
  });

  test("an unknown permission set gets the nearest", async () => {
    expect(await problemsOf(makeSpec({ access: [{ permissionSet: "Developer", policy: "view" }] }))).toContain(
      '"Developers"',
    );
  });
});
