import { Argument, Command, CommanderError, InvalidArgumentError, Option } from "commander";
import pkg from "../../package.json" with { type: "json" };
import type { CommandName } from "./commands.ts";
import { COMMANDS, type CommandRow, SETTINGS, TARGET } from "./commands.ts";
import { flagOf, flagsOf, LISTS, longName, takesValue } from "./flags.ts";
import type { Flags, Result } from "./invocation.ts";
import { givenTwice, refuseOpposites, strayWord, usageRefusal } from "./usage.ts";

export interface Call {
  name: CommandName;
  row: CommandRow;
  flags: Flags;
  args: string[];
}

const INTRODUCTION: CommandRow["examples"] = [
  ["up", "ask a few questions, show the plan, build the cluster"],
  ["up --name prod --region eu-west-1 --yes", "the same in CI"],
  ["destroy --name prod", "remove all of it"],
];

const examples = (rows: CommandRow["examples"]): string =>
  `Examples:\n${rows.map(([line, meaning]) => `  # ${meaning}\n  eks-install ${line}\n`).join("")}`;

function headingOf(key: keyof Flags): string {
  if (TARGET.some((taken) => taken === key)) return "Which cluster:";
  return SETTINGS.some((setting) => setting === key) ? "Its settings:" : "Options:";
}

function optionsFor(row: CommandRow, key: keyof Flags): Option[] {
  const { flags, help, repeatable, negation } = flagOf(row, key);
  const option = new Option(flags, help).helpGroup(headingOf(key));
  if (takesValue(key)) {
    option.argParser((value: string, earlier?: string | string[]) => {
      // Both are what an unset shell variable leaves, and to fall back on a default could pick the wrong cluster.
      if (value === "" || /^--\w/.test(value)) throw new InvalidArgumentError("It needs a value.");
      if (repeatable) return [...(earlier ?? []), value];
      if (earlier && LISTS.includes(key)) return `${earlier},${value}`;
      if (earlier && earlier !== value) throw givenTwice(key, String(earlier), value);
      return value;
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
    for (const option of flagsOf(row).flatMap((key) => optionsFor(row, key))) command.addOption(option);
    // So that a stray word can be named in the error.
    command.allowExcessArguments();
    if (row.argument) {
      const argument = new Argument(row.argument.syntax, row.argument.help);
      command.addArgument(row.argument.choices ? argument.choices(row.argument.choices) : argument);
    }
    command.action(() => {
      const stray = command.args[row.argument ? 1 : 0];
      if (stray !== undefined) throw strayWord(name, row, stray, words);
      refuseOpposites(row, words);
      const typed = Object.entries(command.opts()).filter(([key]) => command.getOptionValueSource(key) === "cli");
      const flags: Flags = Object.fromEntries(typed);
      if (row.argument?.syntax === "[file]" && command.args[0] !== undefined) {
        if (flags.file) command.error("error: the file is given twice");
        flags.file = command.args[0];
      }
      found({ name: name as CommandName, row, flags, args: command.args });
    });
  }
  return program;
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
