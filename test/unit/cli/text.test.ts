import { expect, it, onTestFinished, vi } from "vitest";
import { escapeControlCodes, toSafeJson } from "../../../src/cli/output.ts";

it("escapes control codes, and keeps their value in JSON", () => {
  const text = "a\x1b[2J\x9b\rb\u202e\tc\r\n";
  expect(escapeControlCodes(text)).toBe("a\\u001b[2J\\u009b\\u000db\\u202e\tc\n");
  expect(toSafeJson(text)).toMatch(/^[ -~]+$/);
  expect(JSON.parse(toSafeJson(text))).toBe(text);
});

it("suggests a complete command when a resumed run lacks its --verify", async () => {
  // The data folder is module state, so this test gets its own copy of the modules.
  vi.resetModules();
  onTestFinished(() => void vi.resetModules());
  (await import("../../../src/cli/output.ts")).setHintDataFolder("other");
  const { RunWatcher } = await import("../../../src/cli/optimize/watcher.ts");
  const watcher = new RunWatcher(null, null, { skill: "mail", resume: true, guard: "true" }, null);
  await expect(watcher.onWaiting({ id: "job_1", status: "waiting", waiting_for: { wants: "metric" } })).rejects.toThrow(
    "whetstone --data other optimize --skill mail --resume job_1 --guard true --verify COMMAND",
  );
});
