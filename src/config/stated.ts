import type { Config } from "../model/config.ts";
import type { StatedSettings } from "../model/effects.ts";
import { pathText, startsWith, valueAt } from "./finding.ts";
import type { ConfigFlags } from "./flags.ts";
import { applyFlags } from "./overlay.ts";
import { shortForm } from "./parse.ts";
import type { Source } from "./source.ts";

/** Which settings the file, or else the recorded config, and the flags give in so many words. */
export function statedSettings({ content }: Source, flags: ConfigFlags, recorded?: Config): StatedSettings {
  const { data, origins } = applyFlags(content?.data ?? (recorded ? shortForm(recorded) : {}), flags);
  return {
    isStated(setting) {
      if (origins.some(({ path }) => startsWith(setting, path))) return true;
      // The data of an eksctl file also holds eksctl's defaults.
      return valueAt(data, setting) !== undefined && (content?.hasField(content.origin(setting)) ?? true);
    },
    nameOf: (setting) => pathText(content?.origin(setting) ?? setting),
  };
}
