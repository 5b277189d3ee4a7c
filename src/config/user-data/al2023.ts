import { Document, visit } from "yaml";
import { digest } from "../../model/names.ts";
import { type Data, valueAt } from "../finding.ts";
import { merge } from "../merge.ts";
import { bootstrapArgs, kubeletArgs } from "../node-args.ts";
import { type Joining, type NodeSettings, registrationFlags } from "./node.ts";

/**
 * nodeadm joins the flags with spaces into one line of a systemd environment file. Reading that file takes away one level
 * of backslashes; `ExecStart` then splits the line on spaces, and takes away quotes and another level.
 */
function forSystemd(flag: string): string {
  if (!/[\s"'\\]/.test(flag)) return flag;
  return `"${flag.replace(/["\\]/g, "\\$&")}"`.replaceAll("\\", "\\\\");
}

function nodeConfig(node: NodeSettings, joining?: Joining): Data {
  const bootstrap = bootstrapArgs(node.bootstrapExtraArgs);
  const flags = [
    ...(joining ? registrationFlags(joining) : []),
    ...[...bootstrap.flags, ...kubeletArgs(node.kubeletExtraArgs).flags].map(forSystemd),
    ...((valueAt(node.nodeadm, ["kubelet", "flags"]) as string[] | undefined) ?? []),
  ];
  const ownLimit = node.maxPods && !valueAt(node.nodeadm, ["kubelet", "maxPodsExpression"]);
  return merge(
    joining && {
      cluster: {
        name: joining.cluster.name,
        apiServerEndpoint: joining.cluster.endpoint,
        certificateAuthority: joining.cluster.certificateAuthority,
        cidr: joining.cluster.serviceCidr,
      },
    },
    ownLimit ? { kubelet: { config: { maxPods: node.maxPods } } } : undefined,
    ...bootstrap.parts,
    node.nodeadm,
    flags.length ? { kubelet: { flags } } : undefined,
  );
}

/** What Go's YAML library takes for a number once it has dropped the underscores, which is more than YAML 1.1 does. */
const GO_NUMBER = /^[-+]?(0x[\da-f]+|0o[0-7]+|0b[-+]?[01]+|(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?)$/i;

/** nodeadm reads YAML 1.1, where an unquoted `yes` is not text. Other text stays bare, since new quotes replace nodes. */
function yamlForNodeadm(data: Data): string {
  const document = new Document(data, { version: "1.1", aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, scalar) {
      const { value } = scalar;
      if (typeof value !== "string" || value.startsWith("_")) return;
      if (GO_NUMBER.test(value.replaceAll("_", ""))) scalar.type = "QUOTE_DOUBLE";
    },
  });
  return document.toString({ lineWidth: 0 });
}

function script(commands: string[]): string {
  const body = commands.join("\n");
  // cloud-init garbles a part that is not ASCII, and EKS puts the parts between boundaries of its own.
  if (/^[\t\n -~]*$/.test(body) && !/^--\/\//m.test(body)) return `#!/bin/bash\n${body}\n`;
  return `#!/bin/bash\nexec bash -c "$(echo ${Buffer.from(body).toString("base64")} | base64 -d)"\n`;
}

/** A MIME document: nodeadm reads the NodeConfig, and starts the kubelet once cloud-init has run the script. */
export function al2023(node: NodeSettings, joining?: Joining): string | undefined {
  const spec = nodeConfig(node, joining);
  const parts: string[] = [];
  if (Object.keys(spec).length) {
    const yaml = yamlForNodeadm({ apiVersion: "node.eks.aws/v1alpha1", kind: "NodeConfig", spec });
    parts.push(`Content-Type: application/node.eks.aws\n\n---\n${yaml}`);
  }
  if (node.preBootstrapCommands.length) {
    parts.push(`Content-Type: text/x-shellscript; charset="us-ascii"\n\n${script(node.preBootstrapCommands)}`);
  }
  if (!parts.length) return undefined;
  // No text holds its own digest.
  const boundary = digest(parts.join(""), 32);
  const body = parts.map((part) => `--${boundary}\n${part}\n`).join("");
  return `MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="${boundary}"\n\n${body}--${boundary}--\n`;
}
