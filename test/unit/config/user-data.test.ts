import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { quote, split } from "shlex";
import * as toml from "smol-toml";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { userData } from "../../../src/config/user-data/index.ts";
import { configOf } from "./support.ts";

const cluster = {
  name: "c",
  endpoint: "https://api.example",
  certificateAuthority: "Q0E=",
  serviceCidr: "172.20.0.0/16",
};
const taints = [
  { key: "gpu", value: "yes", effect: "NoSchedule" },
  { key: "gpu", effect: "NoExecute" },
];

function render(settings, extra = {}, details = cluster) {
  const [group] = configOf(JSON.stringify({ name: "c", nodeGroups: [{ name: "web", ...settings }] })).nodeGroups;
  return userData({ ...group, id: "web-abc123", physicalName: "web-abc123", ...extra }, details);
}

function part(mime, type) {
  const [, boundary] = /boundary="(.+)"/.exec(mime);
  const found = mime.split(`\n--${boundary}`).find((text) => text.startsWith(`\nContent-Type: ${type}`));
  return found.slice(found.indexOf("\n\n") + 2);
}
const specOf = (mime) => parse(part(mime, "application/node.eks.aws"), { version: "1.1" }).spec;

test("a managed group on EKS's image gets only what was added", () => {
  for (const os of ["al2023", "bottlerocket", "windows-core-2022"]) expect(render({ os, taints })).toBeUndefined();
  expect(specOf(render({ kubeletExtraArgs: "--max-pods 58 --v=2" }))).toEqual({
    kubelet: { flags: ["--max-pods=58", "--v=2"] },
  });
});

test("a self-managed group gets all that it needs to join", () => {
  expect(specOf(render({ type: "self-managed", labels: { a: "b" }, taints }, { maxPods: 110 }))).toEqual({
    cluster: {
      name: "c",
      apiServerEndpoint: "https://api.example",
      certificateAuthority: "Q0E=",
      cidr: "172.20.0.0/16",
    },
    kubelet: {
      config: { maxPods: 110 },
      flags: [
        "--node-labels=a=b,eks-install/group=web,eks-install/group-id=web-abc123",
        "--register-with-taints=gpu=yes:NoSchedule,gpu:NoExecute",
      ],
    },
  });
});

test("a custom image on a managed group carries EKS's labels", () => {
  expect(specOf(render({ ami: "ami-1", spot: true })).kubelet.flags).toEqual([
    "--node-labels=eks.amazonaws.com/nodegroup=web-abc123,eks.amazonaws.com/nodegroup-image=ami-1,eks.amazonaws.com/capacityType=SPOT",
  ]);
});

test("bootstrap.sh's options are translated, and nodeadm's settings win", () => {
  const bootstrapExtraArgs =
    "--kubelet-extra-args '--v=2' --dns-cluster-ip=10.0.0.9 --local-disks raid0 --use-max-pods false";
  const nodeadm = { kubelet: { flags: ["--a=1"], config: { maxPods: 7, word: "no" } } };
  expect(specOf(render({ bootstrapExtraArgs, nodeadm }))).toEqual({
    instance: { localStorage: { strategy: "RAID0" } },
    kubelet: { flags: ["--v=2", "--a=1"], config: { clusterDNS: ["10.0.0.9"], maxPods: 7, word: "no" } },
  });
});

test("a kubelet flag reaches the kubelet whole, through systemd's two readings", () => {
  const value = fc.string({ unit: fc.constantFrom(..."ab \"'\\$`<%#;é") });
  fc.assert(
    fc.property(fc.array(value, { minLength: 1 }), (values) => {
      const flags = values.map((text) => `--flag=${text}`);
      const line = specOf(render({ kubeletExtraArgs: flags.map(quote).join(" ") })).kubelet.flags.join(" ");
      expect(split(line.replace(/\\(.)/g, "$1"))).toEqual(flags);
    }),
    { seed: 4, numRuns: 50 },
  );
});

test.each(["plain $HOME `id` \\n", "grüße ✓", "--//\nContent-Type: text/x\n--//--"])(
  "commands run as written: %j",
  (text) => {
    const mime = render({ preBootstrapCommands: [`cat <<'END'\n${text}\nEND`, "echo done"] });
    expect(mime).toMatch(/^[\n -~]*$/);
    expect(mime).not.toContain("--//");
    expect(execFileSync("bash", { input: part(mime, "text/x-shellscript"), encoding: "utf8" })).toBe(`${text}\ndone\n`);
  },
);

test("Bottlerocket gets TOML in which text stays text", () => {
  const motd = 'a"\n[settings.x]\ny = 1';
  const settings = {
    type: "self-managed",
    os: "bottlerocket",
    taints,
    labels: { "a.b/c": "d" },
    bottlerocket: { motd },
  };
  expect(toml.parse(render(settings)).settings).toEqual({
    motd,
    kubernetes: {
      "cluster-name": "c",
      "api-server": "https://api.example",
      "cluster-certificate": "Q0E=",
      "cluster-dns-ip": "172.20.0.10",
      "node-labels": { "a.b/c": "d", "eks-install/group": "web", "eks-install/group-id": "web-abc123" },
      "node-taints": { gpu: ["yes:NoSchedule", ":NoExecute"] },
    },
  });
  expect(render(settings, {}, { ...cluster, serviceCidr: "fd12:3456::/108" })).toContain('"fd12:3456::a"');
});

test("Windows runs the commands, and with a custom image joins the cluster too", () => {
  const settings = { os: "windows-full-2022", preBootstrapCommands: ["Get-Date"] };
  expect(render(settings)).toBe("<powershell>\nGet-Date\n</powershell>\n");
  expect(render({ ...settings, ami: "ami-1", kubeletExtraArgs: '--a="it\'s"' })).toMatch(
    /Get-Date\n& .*Start-EKSBootstrap\.ps1" -EKSClusterName 'c' .*--a=it''s' /,
  );
});

test("Windows on a custom image is told the DNS address", () => {
  expect(render({ os: "windows-core-2022", ami: "ami-1" })).toContain("-DNSClusterIP '172.20.0.10'");
});

test.each(["0o17", "0O17", "0X1F", "0B11", "0_x1", "1e_3", "0x1f", "1e3", "017", "no"])(
  "the name %s stays text for nodeadm",
  (name) => {
    const mime = render({ type: "self-managed" }, {}, { ...cluster, name });
    expect(mime).toContain(`name: "${name}"`);
  },
);

test("text that no reader takes for a number gets no quotes, which would replace nodes", () => {
  const config = { a: "100Mi", b: "10.0.0.9", c: "0o19", d: "5%" };
  expect(render({ nodeadm: { kubelet: { config } } })).toMatch(/a: 100Mi\n +b: 10.0.0.9\n +c: 0o19\n +d: 5%\n/);
});

test.each(["managed", "self-managed"])("ssh on a %s Bottlerocket group starts the SSH server", (type) => {
  const settings = { type, os: "bottlerocket", ssh: { keyName: "k" } };
  expect(toml.parse(render(settings) ?? "").settings?.["host-containers"]).toEqual({ admin: { enabled: true } });
  const bottlerocket = { motd: "a", "host-containers": { control: { enabled: true }, admin: { enabled: true } } };
  expect(render({ ...settings, bottlerocket })).toBe(render({ ...settings, bottlerocket, ssh: undefined }));
});
