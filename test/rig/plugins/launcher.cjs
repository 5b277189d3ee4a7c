// Runs the bundle beside it from V8's compiled code, which the argument `--compile` stores.
const { readFileSync, writeFileSync } = require("node:fs");
const { Script } = require("node:vm");

const filename = `${__dirname}/bundle.js`;
const compiled = `${__dirname}/bundle.v8`;
const source = `(function (require, module, exports, __filename, __dirname) {${readFileSync(filename, "utf8")}\n})`;

if (process.argv[2] === "--compile") {
  const { setFlagsFromString } = require("node:v8");
  // V8 compiles a function at its first call unless told otherwise, and accepts only code stored under the usual flags.
  setFlagsFromString("--no-lazy");
  const script = new Script(source, { filename });
  setFlagsFromString("--lazy");
  writeFileSync(compiled, script.createCachedData());
} else {
  const main = new Script(source, { filename, cachedData: readFileSync(compiled) }).runInThisContext();
  main(require, module, exports, filename, __dirname);
}
