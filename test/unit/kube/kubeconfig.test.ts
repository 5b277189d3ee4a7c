import { existsSync, lstatSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test, vi } from "vitest";
import { parse } from "yaml";
import { mergeKubeconfig, removeKubeconfig } from "../../../src/kube/kubeconfig.ts";
import { renderKubeconfig } from "../../../src/ui/next.ts";
import { useHome } from "../ui/support.ts";

vi.mock("../../../src/kube/token-install.ts", () => ({
  installTokenProgram: async () => ({ command: "/data/token", args: [] }),
}));

const home = useHome();
const at = (name) => join(home.path, name);
const text = (name = "config") => readFileSync(at(name), "utf8");
/** As kubectl reads it. */
const read = (name = "config") => parse(text(name), { version: "1.1" });
const location = (env = {}) => ({ path: at("config"), env });

const cluster = (name = "prod", account = "111122223333") => ({
  name,
  region: "eu-west-1",
  arn: `arn:aws:eks:eu-west-1:${account}:cluster/${name}`,
  endpoint: "https://prod.example",
  certificateAuthority: "Q0E=",
});

const THEIRS = `# my clusters
apiVersion: v1
kind: Config
clusters:
- name: arn:aws:eks:eu-west-1:111122223333:cluster/prod # by the AWS CLI
  cluster:
    insecure-skip-tls-verify: yes
    future-field: 012345678901234567890
contexts:
- name: "no"
  context: { cluster: a, user: b }
users:
- name: b
  user:
    token: 1e3
`;

test("a new file is private, and its context is current", async () => {
  const { path, context } = await mergeKubeconfig(cluster("no"), { env: { HOME: home.path } });
  expect(path).toBe(at(".kube/config"));
  expect(statSync(path).mode & 0o777).toBe(0o600);
  const config = read(".kube/config");
  expect(config).toMatchObject({ apiVersion: "v1", kind: "Config", "current-context": context });
  expect(config.contexts[0].context).toEqual({ cluster: config.clusters[0].name, user: config.users[0].name });
  expect(config.users[0].user.exec).toMatchObject({
    command: "/data/token",
    args: ["--name=no", "--region=eu-west-1"],
  });
});

test("merging twice changes nothing, and removal gives the file back", async () => {
  writeFileSync(at("config"), THEIRS);
  await mergeKubeconfig(cluster(), location());
  const once = text();
  await mergeKubeconfig(cluster(), location());
  expect(text()).toBe(once);
  await removeKubeconfig(cluster(), location());
  expect(text()).toBe(THEIRS);
});

test.each([
  "",
  "# only a comment\n",
  "clusters:\n# none yet\nusers:\n  # nor these\n  []\n",
  "apiVersion: v1\nclusters: null\ncontexts: []\nusers:\n",
  '{"apiVersion":"v1","kind":"Config","clusters":null,"preferences":{"colors":true}}',
  "\uFEFFapiVersion: v1\r\nkind: Config\r\n",
])("%j is merged into and left valid", async (start) => {
  writeFileSync(at("config"), start);
  await mergeKubeconfig(cluster(), location());
  expect(read().clusters[0].cluster.server).toBe("https://prod.example");
  if (start.includes("colors")) expect(read().preferences).toEqual({ colors: true });
  await removeKubeconfig(cluster(), location());
  expect(read()).toMatchObject({ clusters: [], contexts: [], users: [] });
});

test.each(["clusters: [", "just text", "clusters: 3", "kind: Deployment", "a: 1\n---\nb: 2", "users: [a]"])(
  "%j is never overwritten",
  async (start) => {
    writeFileSync(at("config"), start);
    await expect(mergeKubeconfig(cluster(), location())).rejects.toMatchObject({ code: "kubeconfig-broken" });
    await removeKubeconfig(cluster(), location());
    expect(text()).toBe(start);
    expect(existsSync(at("config.lock"))).toBe(false);
  },
);

test("a renamed context, its namespace and a proxy are kept", async () => {
  const { context } = await mergeKubeconfig(cluster(), location());
  const edited = text()
    .replaceAll(context, '"yes"')
    .replace("  context:\n", "$&    namespace: apps\n")
    .replace("  cluster:\n", "$&    proxy-url: socks5://bastion\n");
  writeFileSync(at("config"), edited);
  await mergeKubeconfig({ ...cluster(), endpoint: "https://new.example" }, location());
  expect(read()).toMatchObject({
    "current-context": "yes",
    contexts: [{ name: "yes", context: { namespace: "apps" } }],
    clusters: [{ cluster: { server: "https://new.example", "proxy-url": "socks5://bastion" } }],
  });
  await removeKubeconfig(cluster(), location());
  expect(read()).toEqual({ apiVersion: "v1", kind: "Config", clusters: [], contexts: [], users: [] });
});

test("namesakes in two accounts, and names that start alike, stay apart when merged at once", async () => {
  const all = [cluster(), cluster("prod", "444455556666"), cluster("prod2")];
  const merged = await Promise.all(all.map((one) => mergeKubeconfig(one, location())));
  await removeKubeconfig(cluster(), location());
  const left = read().contexts.map(({ name }) => name);
  expect(left.sort()).toEqual([merged[1].context, merged[2].context].sort());
});

test("the target is the first KUBECONFIG file that exists, else the last; removal looks in all", async () => {
  const env = { KUBECONFIG: ["", at("a"), at("b"), at("c")].join(delimiter) };
  expect((await mergeKubeconfig(cluster(), { env })).path).toBe(at("c"));
  writeFileSync(at("b"), "");
  expect((await mergeKubeconfig(cluster(), { env })).path).toBe(at("b"));
  await removeKubeconfig(cluster(), { env });
  expect([read("b").users, read("c").users, existsSync(at("a"))]).toEqual([[], [], false]);
});

test.each([true, false])("a symbolic link stays one (its file exists: %s)", async (exists) => {
  if (exists) writeFileSync(at("real"), THEIRS);
  symlinkSync("real", at("config"));
  await mergeKubeconfig(cluster(), location());
  expect(lstatSync(at("config")).isSymbolicLink()).toBe(true);
  expect(text("real")).toContain("prod.example");
});

test("another program's lock is respected", async () => {
  writeFileSync(at("config.lock"), "");
  await expect(mergeKubeconfig(cluster(), location())).rejects.toMatchObject({ code: "kubeconfig-locked" });
  expect(existsSync(at("config"))).toBe(false);
  rmSync(at("config.lock"));
});

test("the profile that was used is the one that kubectl gets", async () => {
  const profileAfter = async (profile, env) => {
    await mergeKubeconfig({ ...cluster(), profile }, location(env));
    return read().users[0].user.exec.args[2];
  };
  vi.stubEnv("AWS_ACCESS_KEY_ID", "");
  expect(await profileAfter("a b", { AWS_PROFILE: "ambient" })).toBe("--profile=a b");
  expect(await profileAfter(undefined, { AWS_PROFILE: "ambient" })).toBe("--profile=ambient");
  vi.stubEnv("AWS_ACCESS_KEY_ID", "key");
  vi.stubEnv("AWS_SECRET_ACCESS_KEY", "secret");
  expect(await profileAfter(undefined, { AWS_PROFILE: "ambient" })).toBeUndefined();
});

test("kubectl is switched to a new entry, and to a known one only when that is asked for", async () => {
  const dev = await mergeKubeconfig(cluster("dev"), location());
  const prod = await mergeKubeconfig(cluster(), location());
  expect(read()["current-context"]).toBe(prod.context);

  const renewed = await mergeKubeconfig({ ...cluster("dev"), endpoint: "https://new.example" }, location());
  expect(read()["current-context"]).toBe(prod.context);
  expect(text()).toContain("https://new.example");
  expect(renderKubeconfig(renewed, { KUBECONFIG: at("config") })).toContain(`kubectl --context ${dev.context} get`);
  expect(await mergeKubeconfig(cluster(), location())).toMatchObject({ isCurrent: true });

  expect(await mergeKubeconfig(cluster("dev"), location(), { alwaysSwitch: true })).toMatchObject({ isCurrent: true });
  expect(read()["current-context"]).toBe(dev.context);
});

test("an entry in a later KUBECONFIG file is a known one", async () => {
  const env = { KUBECONFIG: [at("a"), at("b")].join(delimiter) };
  const prod = await mergeKubeconfig(cluster(), { path: at("a"), env });
  await mergeKubeconfig(cluster("dev"), { path: at("b"), env });
  expect(await mergeKubeconfig(cluster("dev"), { env })).toMatchObject({ isCurrent: false });
  expect(read("a")["current-context"]).toBe(prod.context);
});
