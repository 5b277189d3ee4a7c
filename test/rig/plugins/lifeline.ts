// The engine gives each plugin its own process group, so a plugin would outlive a killed engine. The engine also holds
// the plugin's stdin open, which tells the plugin when to go.
process.stdin.on("end", () => process.exit()).resume();
process.stdin.unref?.();
