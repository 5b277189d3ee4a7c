// Each layer may import only from those before it, and nothing may import in a circle. Imports of types count too.
// docs/architecture.md says what each layer is for.
const LAYERS = [
  "model",
  "config",
  "aws",
  "kube",
  "resolve",
  "checks",
  "resources",
  "programs",
  "state",
  "stacks",
  "reports",
  "operations",
  "ui",
  "commands",
  "cli",
  "main",
];

const inAnyOf = (layers) => `^src/(${layers.join("|")})(/|\\.ts$)`;

module.exports = {
  forbidden: [
    { name: "no-circles", severity: "error", from: {}, to: { circular: true } },
    ...LAYERS.slice(0, -1).map((layer, index) => ({
      name: `${layer}-imports-a-later-layer`,
      severity: "error",
      from: { path: inAnyOf([layer]) },
      to: { path: inAnyOf(LAYERS.slice(index + 1)) },
    })),
    {
      name: "outside-the-layers",
      severity: "error",
      from: { path: "^src/" },
      to: { pathNot: [inAnyOf(LAYERS), "node_modules/", "^package\\.json$"], dependencyTypesNot: ["core"] },
    },
    {
      name: "only-programs-and-stacks-know-pulumi",
      severity: "error",
      from: { pathNot: inAnyOf(["programs", "stacks"]) },
      to: { path: "node_modules/@pulumi/" },
    },
    {
      name: "model-does-no-io",
      severity: "error",
      from: { path: inAnyOf(["model"]) },
      to: { path: "^(fs|child_process|https?)(/|$)|node_modules/@aws-sdk/" },
    },
  ],
  options: {
    tsPreCompilationDeps: true,
    doNotFollow: { path: "node_modules" },
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
