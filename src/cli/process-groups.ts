// Finds the process groups of a program. `timeout`, a shell with job control and most agents start groups of their own,
// which a signal to the program's group does not reach.

import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

interface ListedProcess {
  id: number;
  parent: number;
  group: number;
  /** Only Linux reports it. It still identifies a process whose parent has ended. */
  session?: number;
}

/** One line for each process: its id, parent, group and session. Slim containers have no `ps`. */
function processLines(): string[] {
  if (process.platform !== "linux")
    return spawnSync("ps", ["-A", "-o", "pid=,ppid=,pgid="], { encoding: "utf8" }).stdout?.split("\n") ?? [];
  return readdirSync("/proc").flatMap((id) => {
    try {
      // The program's name is in brackets, and is followed by one letter for its state.
      return /^\d+$/.test(id) ? readFileSync(`/proc/${id}/stat`, "utf8").replace(/\(.*\) \S/s, "") : [];
    } catch {
      return [];
    }
  });
}

/** The groups of `leader`, which leads a session of its own, and of everything that it started. */
export function groupsOf(leader: number): number[] {
  const all = processLines().map((line): ListedProcess => {
    const [id = 0, parent = 0, group = 0, session] = line.trim().split(/\s+/, 4).map(Number);
    return { id, parent, group, session };
  });
  const found = new Set(all.filter(({ group, session }) => group === leader || session === leader));
  for (const { id } of found) for (const one of all) if (one.parent === id) found.add(one);
  return [...new Set([leader, ...Array.from(found, ({ group }) => group)])].filter((group) => group > 1);
}
