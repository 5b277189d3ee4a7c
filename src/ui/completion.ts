import { COMMANDS, type SHELLS } from "./commands.ts";
import { type FlagRow, flagOf, flagsOf, longName, takesValue } from "./flags.ts";

// The scripts hold the whole command table, so that a Tab starts no process.

interface Word extends Pick<FlagRow, "help" | "choices" | "path" | "repeatable"> {
  long: string;
  short?: string;
  value?: boolean;
}

const commands = Object.entries(COMMANDS).map(([name, row]) => {
  const words = flagsOf(row).flatMap((key): Word[] => {
    const flag = flagOf(row, key);
    const word = { ...flag, long: longName(key), short: /^-\w/.exec(flag.flags)?.[0], value: takesValue(key) };
    return flag.negation ? [word, { long: `--no-${word.long.slice(2)}`, help: flag.negation }] : [word];
  });
  words.push({ long: "--help", help: "print the examples and flags" });
  return { name, summary: row.summary, argument: row.argument, words };
});

const names = commands.map(({ name }) => name).join(" ");

function bash(): string {
  const valued = new Map(
    commands.flatMap(({ words }) => words).flatMap((w) => (w.value ? [[w.long, w] as const] : [])),
  );
  const afterFlag = [...valued.values()].map(({ long, short, choices, path }) => {
    const action = path ? "files=1" : `words="${choices?.join(" ") ?? ""}"`;
    return `    ${short ? `${short}|` : ""}${long}) ${action} ;;`;
  });
  const afterCommand = commands.map(({ name, argument, words }) => {
    const offered = [...(argument?.choices ?? []), ...words.map(({ long }) => long)].join(" ");
    return `      ${name}) words="${offered}"${argument && !argument.choices ? "; [[ $cur == -* ]] || files=1" : ""} ;;`;
  });
  return `_eks_install() {
  local cur=\${COMP_WORDS[COMP_CWORD]} prev=\${COMP_WORDS[COMP_CWORD-1]} words= files= IFS=$' \\n'
  # Bash splits --flag=value into three words.
  if [[ $cur == = ]]; then cur=; elif [[ $prev == = ]]; then prev=\${COMP_WORDS[COMP_CWORD-2]}; fi
  if ((COMP_CWORD == 1)); then words="${names} --help --version"
  else case $prev in
${afterFlag.join("\n")}
    *) case \${COMP_WORDS[1]} in
${afterCommand.join("\n")}
    esac ;;
  esac; fi
  if [[ $files ]]; then
    IFS=$'\\n'
    compopt -o filenames 2>/dev/null
    COMPREPLY=($(compgen -f -- "$cur"))
  else
    COMPREPLY=($(compgen -W "$words" -- "$cur"))
  fi
}
complete -F _eks_install eks-install`;
}

function zsh(): string {
  const quote = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;
  const values = (choices?: readonly string[], path?: boolean) => (path ? "_files" : `(${choices?.join(" ") ?? ""})`);
  const specs = ({ long, short, help, value, choices, path, repeatable }: Word) =>
    [...(short ? [short] : []), value ? `${long}=` : long].map((name) => {
      const described = `${repeatable ? "*" : ""}${name}[${help.replace(/[[\]:]/g, "\\$&")}]`;
      return quote(value ? `${described}:value:${values(choices, path)}` : described);
    });
  const cases = commands.map(({ name, argument, words }) => {
    const positional = argument ? [quote(`1:argument:${values(argument.choices, !argument.choices)}`)] : [];
    return `    ${name}) _arguments ${[...words.flatMap(specs), ...positional].join(" \\\n      ")} ;;`;
  });
  return `#compdef eks-install
_eks-install() {
  if ((CURRENT == 2)); then
    local -a subcommands=(
${commands.map(({ name, summary }) => `      ${quote(`${name}:${summary}`)}`).join("\n")}
    )
    _describe command subcommands
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
${cases.join("\n")}
  esac
}
# Loaded from fpath, this file is the function; sourced, it registers it.
if [[ $funcstack[1] == _eks-install ]]; then _eks-install "$@"; else compdef _eks-install eks-install; fi`;
}

function fish(): string {
  const quote = (text: string) => `'${text.replace(/['\\]/g, "\\$&")}'`;
  const lines = commands.flatMap(({ name, summary, argument, words }) => {
    const within = `-n '__fish_seen_subcommand_from ${name}'`;
    const values = (choices?: readonly string[]) => (choices ? ` -a '${choices.join(" ")}'` : "");
    return [
      `-n __fish_use_subcommand -a ${name} -d ${quote(summary)}`,
      ...(argument ? [`${within}${argument.choices ? values(argument.choices) : " -F"}`] : []),
      ...words.map(({ long, short, help, value, choices, path }) => {
        const takes = value ? ` ${path ? "-r -F" : "-x"}${values(choices)}` : "";
        return `${within}${short ? ` -s ${short.slice(1)}` : ""} -l ${long.slice(2)}${takes} -d ${quote(help)}`;
      }),
    ];
  });
  return ["-f", ...lines].map((line) => `complete -c eks-install ${line}`).join("\n");
}

export const completionScripts: Record<(typeof SHELLS)[number], () => string> = { bash, zsh, fish };
