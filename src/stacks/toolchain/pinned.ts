/** One of Pulumi's programs, at the version that eks-install was tested with. */
export interface PinnedProgram {
  title: string;
  /** The release's address under github.com, and two of its files. */
  release: string;
  archive: string;
  checksums: string;
  /** The path of the program in the archive, and under the folder that it is installed in. */
  pathInArchive: string;
  installedPath: string;
  /** Less than it takes on any platform, so that a disk with enough room is never refused. */
  leastMegabytes: number;
}

/** The version of the SDK that we ship. */
export const PULUMI_VERSION = "3.248.0";

const { platform, arch } = process;

export const PINNED_CLI: PinnedProgram = {
  title: `Pulumi ${PULUMI_VERSION}`,
  release: `pulumi/pulumi/releases/download/v${PULUMI_VERSION}`,
  archive: `pulumi-v${PULUMI_VERSION}-${platform}-${arch}.tar.gz`,
  checksums: `pulumi-${PULUMI_VERSION}-checksums.txt`,
  // Inline programs need none of the language hosts that come with it.
  pathInArchive: "pulumi/pulumi",
  // Not under `versions`, where Pulumi's SDK would take this one file for a whole installation.
  installedPath: `eks-install/pulumi-v${PULUMI_VERSION}/pulumi`,
  leastMegabytes: 100,
};

const plugin = (name: string, version: string, leastMegabytes: number): PinnedProgram => ({
  title: `Pulumi's ${name} plugin ${version}`,
  release: `pulumi/pulumi-${name}/releases/download/v${version}`,
  archive: `pulumi-resource-${name}-v${version}-${platform}-${arch === "x64" ? "amd64" : arch}.tar.gz`,
  checksums: `pulumi-${name}_${version}_checksums.txt`,
  pathInArchive: `pulumi-resource-${name}`,
  installedPath: `plugins/resource-${name}-v${version}/pulumi-resource-${name}`,
  leastMegabytes,
});

/** The first two are the versions of the SDKs that we ship. The eks plugin asks for the third. */
export const PINNED_PLUGINS = {
  aws: plugin("aws", "7.48.0", 750),
  eks: plugin("eks", "4.3.0", 50),
  kubernetes: plugin("kubernetes", "4.19.0", 130),
};
