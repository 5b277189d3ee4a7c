import { Argument, Command, CommanderError, InvalidArgumentError, Option } from "commander";
import pkg from "../../package.json" with { type: "json" };
import { COMMANDS, type CommandRow } from "../commands/index.ts";
import type { Flags, Result } from "../commands/types.ts";
import { EKSCTL_FLAGS } from "../config/flags.ts";
import { Refusal } from "../errors.ts";
import { FLAGS, LISTS, longName, takesValue } from "./flags.ts";

export interface Call {
  name: string;
  row: CommandRow;
  flags: Flags;
  args: string[];
}

const EKSCTL_COMMANDS = new Map([
  ["create", "up"],
  ["delete", "destroy"],
  ["get", "list"],
  ["scale", "up --nodes-min N --nodes-max N"],
  ["update", "up"],
  ["utils", "kubeconfig"],
]);

const INTRODUCTION: CommandRow["examples"] = [
  ["up", "ask a few questions, show the plan, build the cluster"],
  ["up --name prod --region eu-west-1 --yes", "the same in CI"],
  ["destroy --name prod", "remove all of it"],
];

const examples = (rows: CommandRow["examples"]): string =>
  `Examples:\n${rows.map(([line, meaning]) => `  # ${meaning}\n  eks-install ${line}\n`).join("")}`;

export const flagsOf = (row: CommandRow): (keyof Flags)[] => [...row.flags, "json", "verbose"];

function optionsFor(key: keyof Flags): Option[] {
  const { flags, help, repeatable, negation } = FLAGS[key];
  const option = new Option(flags, help);
  if (takesValue(key)) {
    option.argParser((value: string, earlier?: string | string[]) => {
      // Both are what an unset shell variable leaves, and to fall back on a default could pick the wrong cluster.
      if (value === "" || /^--\w/.test(value)) throw new InvalidArgumentError("It needs a value.");
      if (repeatable) return [...(earlier ?? []), value];
      return earlier && LISTS.includes(key) ? `${earlier},${value}` : value;
    });
  }
  return negation ? [option, new Option(`--no-${longName(key).slice(2)}`, negation)] : [option];
}

function buildProgram(words: string[], print: (text: string) => void, found: (call: Call) => void): Command {
  const program = new Command("eks-install")
    .description("Take an AWS account to a working, safe EKS cluster, and back to nothing.")
    .usage("<command> [flags]")
    .version(pkg.version, "-v, --version", "print the version")
    .helpOption("-h, --help", "print this help")
    .helpCommand("help [command]", "Print the examples and flags of a command")
    .addHelpText("before", examples(INTRODUCTION))
    .configureHelp({ subcommandTerm: (command) => command.name(), minWidthToWrap: 30 })
    .configureOutput({ writeOut: print, writeErr: () => {} })
    .enablePositionalOptions()
    .exitOverride();

  for (const [name, row] of Object.entries(COMMANDS)) {
    const command = program.command(name).description(row.summary).addHelpText("before", examples(row.examples));
    // Only a command that is named can be run or explained, and making every command's flags slows each start.
    if (!words.includes(name)) continue;
    for (const option of flagsOf(row).flatMap(optionsFor)) command.addOption(option);
    if (row.argument) {
      const argument = new Argument(row.argument.syntax, row.argument.help);
      command.addArgument(row.argument.choices ? argument.choices(row.argument.choices) : argument);
    }
    command.action(() => {
      const typed = Object.entries(command.opts()).filter(([key]) => command.getOptionValueSource(key) === "cli");
      const flags: Flags = Object.fromEntries(typed);
      if (row.argument?.syntax === "[file]" && command.args[0] !== undefined) {
        if (flags.file) command.error("error: the file is given twice");
        flags.file = command.args[0];
      }
      found({ name, row, flags, args: command.args });
    });
  }
  return program;
}

function usageRefusal(error: CommanderError, argv: string[]): Refusal {
  const [first = "", second] = argv;
  const row = Object.hasOwn(COMMANDS, first) ? COMMANDS[first] : undefined;
  const [said = "", suggestion] = error.message.replace(/^error: /, "").split("\n");
  const unknown = error.code === "commander.unknownOption" ? /'(-[^'=]*)/.exec(said)?.[1] : undefined;
  const users = Object.entries(COMMANDS).filter(([, other]) => flagsOf(other).some((key) => longName(key) === unknown));
  const ours = EKSCTL_COMMANDS.get(first);
  const help = `See: eks-install ${row ? `${first} ` : ""}--help`;
  const refuse = (message: string, hint: string) => new Refusal("usage", message, { hint });

  if (ours) return refuse(`"${argv.slice(0, 2).join(" ")}" is eksctl's command.`, `Ours is: eks-install ${ours}`);
  if (error.code === "commander.help") return refuse(`Unknown command '${second ?? first}'.`, help);
  if (unknown && users.length > 0) {
    if (!row) return refuse(`${unknown} comes before the command.`, `Put it after: eks-install COMMAND ${unknown}`);
    return refuse(`${first} does not take ${unknown}.`, `It is for ${users.map(([name]) => name).join(", ")}. ${help}`);
  }
  if (unknown && EKSCTL_FLAGS[unknown]) return refuse(`${unknown} is eksctl's flag.`, EKSCTL_FLAGS[unknown]);
  const message = `${said.charAt(0).toUpperCase()}${said.slice(1).replace(/\.?$/, ".")}`;
  if (error.code === "commander.excessArguments" && row?.flags.includes("name") && !row.argument) {
    return refuse(message, `Name the cluster with --name NAME, or its file with -f PATH. ${help}`);
  }
  return refuse(message, suggestion ? `${suggestion.replace(/^\(|\)$/g, "")} ${help}` : help);
}

/** The command to run, or the answer itself for --help and --version. */
export function parse(argv: string[]): Call | Result {
  // --json may also come before the command, and is read from argv by the caller.
  const given = argv[0] === "--json" ? argv.slice(1) : argv;
  const words = given.length > 0 ? given : ["--help"];
  let printed = "";
  let call: Call | undefined;
  const program = buildProgram(
    words,
    (text) => {
      printed += text;
    },
    (found) => {
      call = found;
    },
  );
  try {
    program.parse(words, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode !== 0) throw usageRefusal(error, words);
  }
  const text = printed.trimEnd();
  return call ?? { text, json: text === pkg.version ? { version: text } : { help: text } };
}
