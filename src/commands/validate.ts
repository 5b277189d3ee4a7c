import { DEFAULT_FILE } from "../config/default-file.ts";
import { groupSizes } from "../config/sizes.ts";
import { buildConfig, readSource } from "../config/source.ts";
import { Refusal } from "../model/errors.ts";
import type { Command } from "../ui/invocation.ts";

export const validate: Command = async ({ flags, io, host }) => {
  const source = await readSource(flags, io);
  if (!source.content) {
    throw new Refusal("no-file", `There is no ${DEFAULT_FILE} in this folder.`, {
      hint: "Name a file with -f, or write one with `eks-install init`.",
    });
  }
  const config = buildConfig(source, flags);
  for (const message of source.notes) host.notify({ type: "note", level: "info", message });
  const nodeGroups = config.nodeGroups.map((group) =>
    group.type === "fargate" ? group : { ...group, ...groupSizes(group) },
  );
  return {
    json: { ...config, nodeGroups },
    text: `${source.content.name} is valid. \`eks-install preview\` checks it against your account.`,
  };
};
