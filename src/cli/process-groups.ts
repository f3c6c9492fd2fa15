// Finds the process groups of a program. `timeout`, a shell with job control and most agents start process groups of
// their own, and a signal to the program's group does not reach those groups.

import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

interface ListedProcess {
  id: number;
  parent: number;
  group: number;
  /** Available only on Linux. The session id lets us find a process even after its parent has exited. */
  session?: number;
}

/**
 * One line for each process: its id, parent, group and, on Linux, session. Linux uses /proc, as `ps` may be missing.
 */
function processLines(): string[] {
  if (process.platform !== "linux")
    return spawnSync("ps", ["-A", "-o", "pid=,ppid=,pgid="], { encoding: "utf8" }).stdout?.split("\n") ?? [];
  return readdirSync("/proc").flatMap((id) => {
    try {
      // Remove the program's name, which is in brackets, and the one-letter state that follows it.
      return /^\d+$/.test(id) ? readFileSync(`/proc/${id}/stat`, "utf8").replace(/\(.*\) \S/s, "") : [];
    } catch {
      return [];
    }
  });
}

/** The process groups of `leader` and of all its descendants. `leader` must be a session leader. */
export function processGroupsOf(leader: number): number[] {
  const all = processLines().map((line): ListedProcess => {
    const [id = 0, parent = 0, group = 0, session] = line.trim().split(/\s+/, 4).map(Number);
    return { id, parent, group, session };
  });
  const found = new Set(all.filter(({ group, session }) => group === leader || session === leader));
  for (const { id } of found) for (const one of all) if (one.parent === id) found.add(one);
  return [...new Set([leader, ...Array.from(found, ({ group }) => group)])].filter((group) => group > 1);
}
