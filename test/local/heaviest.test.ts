// No Worker can see its own CPU time or memory, so these two limits are held from outside, on the real server.
import { expect, it } from "vitest";
import { CPU_LIMIT_MS, runHeaviest } from "../../bench/scale/heaviest.ts";

it.runIf(process.platform === "linux")(
  "does the heaviest work that the input limits allow within a Worker's CPU time and heap",
  async () => {
    const used = Object.entries(await runHeaviest());
    expect(used.filter(([, ms]) => ms <= 0 || ms >= CPU_LIMIT_MS)).toEqual([]);
    expect(used).toHaveLength(10);
  },
  300_000,
);
