export interface KubernetesVersion {
  version: string;
  patch: string;
  support: "standard" | "extended";
  released: string;
  endOfStandardSupport: string;
  endOfExtendedSupport: string;
}

const row = (
  patch: string,
  support: KubernetesVersion["support"],
  released: string,
  end: string,
): KubernetesVersion => ({
  version: patch.split(".").slice(0, 2).join("."),
  patch,
  support,
  released,
  endOfStandardSupport: end,
  endOfExtendedSupport: `${Number(end.slice(0, 4)) + 1}${end.slice(4)}`,
});

/** What the emulated EKS offers, oldest first. */
export const KUBERNETES_VERSIONS: readonly KubernetesVersion[] = [
  row("1.32.13", "extended", "2025-01-23", "2026-03-23"),
  row("1.33.12", "extended", "2025-05-29", "2026-07-29"),
  row("1.34.9", "extended", "2025-10-02", "2026-12-02"),
  row("1.35.7", "standard", "2026-01-27", "2027-03-27"),
  row("1.36.4", "standard", "2026-06-02", "2027-08-02"),
  row("1.37.1", "standard", "2026-10-06", "2027-12-06"),
];

export const DEFAULT_VERSION = "1.36";

/** The date in the names of the EKS-optimised Amazon Linux images. */
export const IMAGE_RELEASE = "20261215";

export const BOTTLEROCKET_RELEASE = "1.62.0-49f1c7d2";

export const minorOf = (version: string): number => Number(version.replace(/^v/, "").split(".")[1]);

export const findVersion = (version: string): KubernetesVersion | undefined =>
  KUBERNETES_VERSIONS.find((known) => known.version === version);
