import type { CommanderError } from "commander";
import { EKSCTL_FLAGS } from "../config/flags.ts";
import { Refusal } from "../model/errors.ts";
import { COMMANDS, type CommandRow } from "./commands.ts";
import { flagOf, flagsOf, LISTS, longName, takesValue } from "./flags.ts";
import type { Flags } from "./invocation.ts";

const EKSCTL_COMMANDS = new Map([
  ["create", "up"],
  ["delete", "destroy"],
  ["get", "list"],
  ["scale", "up --nodes-min N --nodes-max N"],
  ["update", "up"],
  ["utils", "kubeconfig"],
]);

/** What Terraform, the CDK, Compose and the AWS CLI call our commands. */
const SYNONYMS = new Map([
  ["apply", "up"],
  ["deploy", "up"],
  ["install", "up"],
  ["plan", "preview"],
  ["diff", "preview"],
  ["down", "destroy"],
  ["uninstall", "destroy"],
  ["ls", "list"],
  ["force-unlock", "unlock"],
  ["update-kubeconfig", "kubeconfig"],
  ["version", "--version"],
]);

const refuse = (message: string, hint: string): Refusal => new Refusal("usage", message, { hint });

const commandsTaking = (flag?: string): string[] =>
  Object.entries(COMMANDS)
    .filter(([, row]) =>
      flagsOf(row).some(
        (key) => longName(key) === flag || (flagOf(row, key).negation && flag === `--no-${longName(key).slice(2)}`),
      ),
    )
    .map(([name]) => name);

/** Two values for a flag that takes one. To keep the last would drop the other without a word. */
export const givenTwice = (key: keyof Flags, first: string, second: string): Refusal =>
  refuse(
    `${longName(key)} is given twice, as "${first}" and "${second}".`,
    key === "file"
      ? "A command takes one file. Put the settings in one file."
      : "It takes one value: keep one of them.",
  );

/** Refuses a flag beside its own `--no-` form. */
export function refuseOpposites(row: CommandRow, argv: string[]): void {
  const typed = argv.map((word) => word.split("=")[0]);
  for (const flag of flagsOf(row).map(longName)) {
    const opposite = `--no-${flag.slice(2)}`;
    if (typed.includes(flag) && typed.includes(opposite)) {
      throw refuse(`${flag} and ${opposite} ask for opposite things.`, "Keep one of them.");
    }
  }
}

/** A word that is neither a flag nor a flag's value. */
export function strayWord(name: string, row: CommandRow, word: string, argv: string[]): Refusal {
  const at = argv.lastIndexOf(word);
  const flagAt = (index: number) => flagsOf(row).find((key) => longName(key) === argv[index]);
  const [before, listed] = [flagAt(at - 1), flagAt(at - 2)];
  const help = `See: eks-install ${name} --help`;

  function advice(): string {
    if (/^[–—]/.test(word)) return `It starts with a long dash. Type two hyphens: --${word.replace(/^[–—-]+/, "")}`;
    if (listed && LISTS.includes(listed)) return `Separate the values of ${longName(listed)} with commas, not spaces.`;
    if (listed === "admin" || listed === "skipCheck") return `Give ${longName(listed)} again for each value.`;
    if (before && !takesValue(before) && /^(true|false|yes|no)$/i.test(word)) {
      return `${longName(before)} takes no value: give it alone, or leave it out.`;
    }
    if (row.argument || !row.flags.includes("name")) return help;
    if (/\.(ya?ml|json)$/.test(word)) return `Name the file with ${name === "init" ? "--from or " : ""}-f ${word}`;
    if (row.flags.includes("to") && /^\d\.\d+$/.test(word)) return `Name the version with --to ${word}`;
    return `Name the cluster with --name NAME, or its file with -f PATH. ${help}`;
  }
  return refuse(`${name} does not expect "${word}".`, advice());
}

/** The parser's complaint, with the way out. */
export function usageRefusal(error: CommanderError, argv: string[]): Refusal {
  const [first = "", second] = argv;
  const row = Object.hasOwn(COMMANDS, first) ? COMMANDS[first] : undefined;
  const [said = "", suggestion] = error.message.replace(/^error: /, "").split("\n");
  const unknown = error.code === "commander.unknownOption" ? /'(-[^'=]*)/.exec(said)?.[1] : undefined;
  const users = commandsTaking(unknown);
  const ours = EKSCTL_COMMANDS.get(first);
  const help = `See: eks-install ${row ? `${first} ` : ""}--help`;

  if (ours) return refuse(`"${argv.slice(0, 2).join(" ")}" is eksctl's command.`, `Ours is: eks-install ${ours}`);
  if (SYNONYMS.has(first)) return refuse(`Unknown command '${first}'.`, `Ours is: eks-install ${SYNONYMS.get(first)}`);
  if (error.code === "commander.help") return refuse(`Unknown command '${second ?? first}'.`, help);
  if (users.includes(first)) return refuse(`${unknown} takes no value.`, "Give it alone, or leave it out.");
  if (users.length > 0) {
    if (!row) return refuse(`${unknown} comes before the command.`, `Put it after: eks-install COMMAND ${unknown}`);
    return refuse(`${first} does not take ${unknown}.`, `It is for ${users.join(", ")}. ${help}`);
  }
  if (unknown && EKSCTL_FLAGS[unknown]) return refuse(`${unknown} is eksctl's flag.`, EKSCTL_FLAGS[unknown]);
  const message = `${said.charAt(0).toUpperCase()}${said.slice(1).replace(/\.?$/, ".")}`;
  return refuse(message, suggestion ? `${suggestion.replace(/^\(|\)$/g, "")} ${help}` : help);
}
