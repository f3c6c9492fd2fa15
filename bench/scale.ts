// How Whetstone does with much data. Name parts to run only those.
import { timeCleaning } from "./scale/cleaning.ts";
import { compareSizes } from "./scale/growth.ts";
import { measureHeaviest } from "./scale/heaviest.ts";
import { measureStorage } from "./scale/storage.ts";
import { timeWeeklyPass } from "./scale/weekly.ts";

const parts: Record<string, () => void | Promise<void>> = {
  growth: compareSizes,
  weekly: timeWeeklyPass,
  heaviest: measureHeaviest,
  cleaning: timeCleaning,
  storage: measureStorage,
};
const named = process.argv.slice(2);
for (const name of named.length > 0 ? named : Object.keys(parts)) {
  const part = parts[name];
  if (!part) throw new Error(`There is no part "${name}". The parts are ${Object.keys(parts).join(", ")}.`);
  await part();
}
