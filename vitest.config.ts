import { defineConfig } from "vitest/config";

const MINUTE = 60_000;

export default defineConfig({
  test: {
    projects: [
      { test: { name: "unit", include: ["test/unit/**/*.test.ts"], testTimeout: MINUTE } },
      {
        test: { name: "e2e", include: ["test/e2e/**/*.test.ts"], testTimeout: 15 * MINUTE, hookTimeout: 15 * MINUTE },
      },
    ],
  },
});
