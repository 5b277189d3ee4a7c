import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { split } from "shlex";
import { afterEach, describe, expect, test, vi } from "vitest";
import { run } from "../../../src/cli.ts";
import { LOADERS } from "../../../src/commands/index.ts";
import { Refusal } from "../../../src/model/errors.ts";
import { commandLine } from "../../../src/ui/command-line.ts";
import { COMMANDS } from "../../../src/ui/commands.ts";
import { FLAGS, longName, TYPED_ONLY, variableName } from "../../../src/ui/flags.ts";
import { parse } from "../../../src/ui/parse.ts";
import { useHome } from "./support.ts";

const home = useHome();
afterEach(() => vi.restoreAllMocks());

async function cli(line, { env = {}, terminal = false } = {}) {
  const seen = { stdout: "", stderr: "" };
  const stream = (name) => ({ isTTY: terminal, write: (text) => (seen[name] += text) });
  const io = { stdin: stream("stdin"), stdout: stream("stdout"), stderr: stream("stderr"), env, cwd: home.path };
  return { code: await run(split(line), io), ...seen };
}

/** Puts `command` in the place of a real one. */
function replace(name, command = async () => ({ json: {}, text: "" })) {
  const spy = vi.fn(command);
  vi.spyOn(LOADERS, name).mockResolvedValue(spy);
  return spy;
}

describe("usage", () => {
  test.each([
    ["create cluster --name a", "eks-install up"],
    ["delete cluster", "eks-install destroy"],
    ["up --node-type=m5.large", "--instance-type"],
    ["up --version 1.36", "--kubernetes-version"],
    ["up --nmae a", "Did you mean --name?"],
    ["upp", "Did you mean up?"],
    ["constructor", "Unknown command"],
    ["destroy prod", "--name NAME"],
    ["plan", "eks-install preview"],
    ["up prod.yaml", "-f prod.yaml"],
    ["upgrade --name a 1.37", "--to 1.37"],
    ["up --addons a b", "--addons with commas"],
    ["up --admin a b", "--admin again"],
    ["up --spot false", "--spot takes no value"],
    ["destroy --yes=false", "--yes takes no value"],
    ["up –name a", "two hyphens: --name"],
    ["validate a.yaml b.yaml", 'does not expect "b.yaml"'],
    ["kubeconfig --no-kubeconfig", "It is for up, destroy."],
    ["destroy --name '' --yes", "needs a value"],
    ["destroy --name --yes", "needs a value"],
    ["--region x up", "comes before the command"],
    ["status --spot", "status does not take --spot"],
    ["validate a.yaml -f b.yaml", "given twice"],
    ["up -f a.yaml -f b.yaml", "Put the settings in one file"],
    ["destroy --name a --name=b --yes", '--name is given twice, as "a" and "b"'],
    ["up --nodes 1 --nodes 9", "--nodes is given twice"],
    ["up --kubeconfig a --no-kubeconfig", "--kubeconfig and --no-kubeconfig"],
    ["up --no-kubeconfig --kubeconfig a", "--kubeconfig and --no-kubeconfig"],
    ["completion ksh", "bash, zsh, fish"],
  ])("%s is refused, in one JSON document", async (line, advice) => {
    const { code, stdout, stderr } = await cli(`${line} --json`);
    expect(code).toBe(2);
    expect(stderr).toContain(advice);
    expect(JSON.parse(stdout).error).toEqual({ code: "usage", message: expect.any(String), hint: expect.any(String) });
  });

  test.each(Object.keys(COMMANDS))("the help of %s leads with examples that parse, within 80 columns", async (name) => {
    const { code, stdout } = await cli(`${name} --help`);
    expect(code).toBe(0);
    expect(stdout).toMatch(/^Examples:/);
    expect(stdout.split("\n").filter((line) => line.length > 80)).toEqual([]);
    for (const [line] of COMMANDS[name].examples) expect(parse(split(line.split(">")[0])).name).toBe(name);
  });

  test("help groups the flags, and says what a shared one means for the command", async () => {
    const { stdout } = await cli("init --help");
    expect(stdout).toMatch(/Which cluster:\n +-f, --file <path> +the file to write.*Its settings:.*Options:/s);
  });

  test("help and the version are JSON under --json", async () => {
    expect(JSON.parse((await cli("--json --version")).stdout).version).toMatch(/^\d+\.\d+\.\d+/);
    expect(JSON.parse((await cli("--json")).stdout).help).toContain("Usage:");
  });

  test("a list flag given twice adds up", () => {
    const { flags } = parse(split("up --addons a --addons b,c --admin x --admin y"));
    expect(flags).toEqual({ addons: "a,b,c", admin: ["x", "y"] });
  });

  test("the same value twice is one value", () => {
    expect(parse(split("up --name a --name a --yes --yes")).flags).toEqual({ name: "a", yes: true });
  });

  test("the printed command line gives the same flags back", () => {
    const value = fc.string({ unit: "grapheme", minLength: 1 }).filter((text) => !text.startsWith("--"));
    const flags = fc.record(
      {
        name: value,
        file: value,
        admin: fc.array(value, { minLength: 1 }),
        spot: fc.constant(true),
        drain: fc.constant(false),
        kubeconfig: fc.oneof(value, fc.constant(false)),
      },
      { requiredKeys: [] },
    );
    const roundTrip = (given) => void expect(parse(split(commandLine("up", given)).slice(2)).flags).toEqual(given);
    fc.assert(fc.property(flags, roundTrip), { seed: 1 });
  });

  test("the reference names every command and flag", () => {
    const page = readFileSync("docs/commands.md", "utf8");
    const words = [...Object.keys(COMMANDS).map((name) => `\`${name}`), ...Object.keys(FLAGS).map(longName)];
    expect(words.filter((word) => !page.includes(word))).toEqual([]);
  });
});

describe("without a terminal", () => {
  test.each(["up", "destroy", "upgrade", "release", "unlock"])("%s is refused before it loads", async (name) => {
    const { code, stderr } = await cli(name);
    expect(code).toBe(2);
    expect(stderr).toMatch(/Add --yes, --name NAME .*, --region REGION/);
  });

  test("only what is missing is named", async () => {
    expect((await cli("destroy --name a", { env: { AWS_REGION: "eu-west-1" } })).stderr).toContain("Add --yes.");
    writeFileSync(join(home.path, "eks-install.yaml"), "");
    expect((await cli("destroy")).stderr).toContain("Add --yes.");
  });
});

describe("variables", () => {
  test("fill in under flags, and an empty one is unset", async () => {
    const up = replace("up");
    const env = { EKS_INSTALL_NAME: "b", EKS_INSTALL_NODES_MAX: "9", EKS_INSTALL_SPOT: "true", EKS_INSTALL_STATE: "" };
    await cli("up --name a --yes", { env });
    expect(up.mock.calls[0][0].flags).toEqual({ name: "a", yes: true, nodesMax: "9", spot: true });
  });

  test("cannot agree, lift a guard or grant access", async () => {
    const up = replace("up");
    const env = Object.fromEntries(TYPED_ONLY.map((key) => [variableName(key), "1"]));
    const { stderr } = await cli("up", { env, terminal: true });
    expect(up.mock.calls[0][0]).toMatchObject({ interactive: true });
    expect(up.mock.calls[0][0].flags).toEqual({});
    expect(stderr).toContain("EKS_INSTALL_YES is ignored");
    expect((await cli("destroy --name a", { env })).code).toBe(2);
  });

  test("a switch must be true or false", async () => {
    expect(await cli("up --yes", { env: { EKS_INSTALL_SPOT: "ture" } })).toMatchObject({ code: 2, stderr: /ture/ });
  });
});

describe("output", () => {
  const noisy = async ({ host }) => {
    host.notify({ type: "log", source: "iam", text: "engine noise" });
    host.notify({ type: "note", level: "warning", message: "mind this" });
    return { json: { a: 1 }, text: "result", exitCode: 3 };
  };

  test("the result alone goes to stdout, and engine noise only to the log unless --verbose", async () => {
    replace("up", noisy);
    expect(await cli("up --yes")).toEqual({ code: 3, stdout: "result\n", stderr: "! mind this\n" });
    const logs = join(home.path, "XDG_STATE_HOME/eks-install/logs");
    expect(readFileSync(join(logs, readdirSync(logs)[0]), "utf8")).toContain("[iam] engine noise");
    const verbose = await cli("up --yes --verbose --json");
    expect(JSON.parse(verbose.stdout)).toEqual({ a: 1 });
    expect(verbose.stderr).toContain("engine noise");
  });

  test("colour needs a terminal and yields to NO_COLOR", async () => {
    expect((await cli("upp", { terminal: true })).stderr).toContain("\x1b[31m");
    expect((await cli("upp", { terminal: true, env: { NO_COLOR: "1" } })).stderr).not.toContain("\x1b");
    expect((await cli("upp")).stderr).not.toContain("\x1b");
  });

  test("every problem is shown with its place and hint", async () => {
    const problems = [{ where: "a.yaml:3:1", message: "first", hint: "mend it" }, { message: "second" }];
    replace("up", () => Promise.reject(new Refusal("bad", "Two faults.", { hint: "Go on.", problems })));
    const { code, stdout, stderr } = await cli("up --yes --json");
    expect(code).toBe(2);
    expect(stderr).toBe("Error: Two faults. [bad]\n  - a.yaml:3:1: first\n    mend it\n  - second\nGo on.\n");
    expect(JSON.parse(stdout).error.problems).toEqual(problems);
  });

  test.each([
    ["unexpected", {}],
    ["aws-denied", { name: "AccessDeniedException", $metadata: {} }],
    ["aws-error", { name: "ServerException", $metadata: {} }],
    ["aws-unreachable", { code: "ECONNRESET", $metadata: {} }],
    ["credentials-expired", { name: "ExpiredTokenException", $metadata: {} }],
  ])("a stray error becomes %s, with its stack in a private log", async (expected, fields) => {
    replace("up", () => Promise.reject(Object.assign(new Error("boom"), fields)));
    const { code, stdout, stderr } = await cli("up --yes --json");
    const { error } = JSON.parse(stdout);
    expect([code, error.code]).toEqual([1, expected]);
    expect(stderr).toContain(error.log);
    expect(stderr).not.toContain("cli.test.ts");
    expect(readFileSync(error.log, "utf8")).toContain("cli.test.ts");
    expect(statSync(error.log).mode & 0o777).toBe(0o600);
  });

  test("old logs are pruned", async () => {
    replace("up", () => Promise.reject(new Error("boom")));
    const fail = async () => JSON.parse((await cli("up --yes --json")).stdout).error.log;
    const folder = dirname(await fail());
    for (let year = 1950; year < 2000; year++) writeFileSync(join(folder, `${year}.log`), "");
    const newest = await fail();
    expect(readdirSync(folder).length).toBeLessThanOrEqual(30);
    expect(readdirSync(folder)).toContain("1999.log");
    expect(readFileSync(newest, "utf8")).toContain("boom");
  });
});
