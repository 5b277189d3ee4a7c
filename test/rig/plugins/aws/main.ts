// The `aws` resource plugin. Like pulumi-aws, it hands all work to terraform-provider-aws, by the rules of Pulumi's
// Terraform bridge. Arguments: the provider's binary, the schema folder, and the engine's address.
import { startProvider } from "./process.ts";

const [binary = "", schemas = ""] = process.argv.slice(2);
// The provider starts while the rest of the plugin loads.
const { socket } = startProvider(binary);
import("./plugin.ts").then(({ servePlugin }) => servePlugin(socket, schemas, process.argv.at(-1) ?? ""));
