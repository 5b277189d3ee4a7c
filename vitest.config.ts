import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { whyNoTools } from "./test/rig/tools.ts";

const MINUTE = 60_000;

export default defineConfig({
  test: {
    // End-to-end tests spend much of their time waiting on the provider's pollers, so they can outnumber the cores.
    maxWorkers: Math.min(availableParallelism() + 1, 6),
    projects: [
      { test: { name: "unit", include: ["test/unit/**/*.test.ts"], testTimeout: MINUTE } },
      {
        test: {
          name: "e2e",
          include: [whyNoTools() ? "test/e2e/support/unavailable.ts" : "test/e2e/**/*.test.ts"],
          globalSetup: "test/e2e/support/setup.ts",
          maxConcurrency: 2,
          testTimeout: 15 * MINUTE,
          hookTimeout: 15 * MINUTE,
        },
      },
    ],
  },
});
