import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["test/clients/*.test.ts"], testTimeout: 120_000, hookTimeout: 600_000, fileParallelism: false },
});
