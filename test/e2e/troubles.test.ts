import { expect, test, vi } from "vitest";
import { accountOf, contents, failed, positionOf } from "./support/account.ts";
import { cli, LONG, succeed, withRig, writeConfig } from "./support/rig.ts";

const UP = ["up", "--name", "demo", "--yes"];
const DESTROY = ["destroy", "--name", "demo", "--yes"];

test.concurrent("an install gets through passing faults, SIGTERM and nodes that fail, and a destroy through a denial", () =>
  withRig(async (rig) => {
    const account = accountOf(rig, "demo");
    const before = await contents(rig);
    const passing = [
      rig.faults.throttle("iam:CreateRole", { times: 2 }),
      rig.faults.serverError("ec2:CreateSubnet"),
      rig.faults.drop("ec2:CreateRouteTable"),
      rig.faults.drop((call) => call.action === "PutObject" && JSON.stringify(call).includes("lock.json"), {
        afterEffect: true,
      }),
    ];

    // The control plane starts while the NAT gateway is still being built, and nodes wait for the network.
    const nat = rig.faults.hold("ec2:CreateNatGateway");
    const controlPlane = rig.eks.holdNext("CreateCluster");
    const run = rig.spawn(["eks-install", ...UP]);
    await Promise.race([Promise.all([nat.reached, controlPlane.reached]), run.result]);
    run.child.kill("SIGTERM");
    await vi.waitFor(() => expect(run.output.stderr).toMatch(/stopping/i), 60_000);
    await new Promise((resolve) => setTimeout(resolve, 3000));
    nat.release();
    controlPlane.release();
    expect((await run.result).code, run.output.stderr).toBe(130);
    expect(passing.map(({ hits }) => hits.length)).toEqual([2, 1, 1, 1]);
    expect(rig.calls().filter(({ action }) => /CreateNodegroup|CreateAddon/.test(action))).toEqual([]);

    // No unlock is needed. A group whose nodes fail is explained, and made again by the next run.
    await rig.eks.noCapacity();
    expect((await failed(rig, "nodes-not-ready", UP)).stderr).toMatch(/capacity/i);
    await rig.eks.noCapacity([]);
    await succeed(rig, UP);
    expect(await account.nodes()).toHaveLength(2);
    for (const action of ["CreateCluster", "CreateVpc", "CreateNatGateway"]) {
      expect(
        rig.calls().filter((call) => call.action === action),
        action,
      ).toHaveLength(1);
    }

    const roles = (await account.iam.listRoles({})).Roles.length;
    const denial = rig.faults.deny("eks:DeleteCluster");
    await failed(rig, "aws-denied", DESTROY);
    denial.release();
    expect((await account.iam.listRoles({})).Roles).toHaveLength(roles);
    expect(JSON.parse(await account.readState("record.json"))).toHaveProperty("wanted");

    // Someone does that part by hand, and AWS is still at it.
    const deletion = rig.eks.holdNext("DeleteCluster");
    await account.eks.deleteCluster({ name: "demo" });
    const resumed = rig.spawn(["eks-install", ...DESTROY]);
    await vi.waitFor(() => expect(resumed.output.stderr).toContain("Waiting for AWS to delete"), 60_000);
    deletion.release();
    expect((await resumed.result).code, resumed.output.stderr).toBe(0);
    expect(await contents(rig)).toEqual(before);
  }));

test.concurrent("a half-made cluster is destroyed once what blocks it is gone, and its name can be used again", () =>
  withRig(async (rig) => {
    const before = await contents(rig);
    const { ec2 } = accountOf(rig, "demo");
    const Filters = [{ Name: "tag:eks-install:cluster", Values: ["demo"] }];

    // With AWS's answers lost, the provider makes a second VPC, and fails on a subnet that it has made.
    for (const action of ["ec2:CreateVpc", "ec2:CreateSubnet"]) rig.faults.drop(action, { afterEffect: true });
    const denial = rig.faults.deny("eks:CreateCluster");
    expect((await failed(rig, "stack-failed", UP)).stderr).toContain("InvalidSubnet.Conflict");
    expect((await ec2.describeVpcs({ Filters })).Vpcs).toHaveLength(2);
    await failed(rig, "aws-denied", UP);
    denial.release();

    const [{ VpcId }] = (await ec2.describeSubnets({ Filters })).Subnets;
    const { GroupId } = await ec2.createSecurityGroup({ VpcId, GroupName: "database", Description: "not ours" });
    expect((await failed(rig, "still-in-use", DESTROY)).stderr).toContain(GroupId);
    await ec2.deleteSecurityGroup({ GroupId });

    await succeed(rig, DESTROY);
    expect(await contents(rig)).toEqual(before);
    await succeed(rig, UP);
    expect((await accountOf(rig, "demo").cluster()).status).toBe("ACTIVE");
  }));

test.runIf(LONG).concurrent("Auto Mode is turned off only once its pods have somewhere else to go", () =>
  withRig(async (rig) => {
    const account = accountOf(rig, "demo");
    await succeed(rig, [...UP, "--nodegroup-type", "auto"]);
    await rig.eks.deploy("demo", { name: "shop" });
    writeConfig(rig, { name: "demo" });
    expect((await cli(rig, UP)).code).toBe(2);
    const { calls } = await succeed(rig, [...UP, "--allow-removals"]);
    expect(positionOf(calls, "CreateNodegroup")).toBeLessThan(positionOf(calls, "UpdateClusterConfig"));
    expect(positionOf(calls, "UpdateClusterConfig")).toBeLessThan(positionOf(calls, "DeleteRole"));
    expect((await account.cluster()).computeConfig.enabled).toBe(false);
  }),
);
