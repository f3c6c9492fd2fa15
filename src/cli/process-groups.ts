// Finds the process groups of a program and its descendants, so that all of them can be signalled. Signalling only the
// program's own group is not enough, because some programs start new groups: the `timeout` command, shells with job
// control, and most agents.

import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

interface ListedProcess {
  id: number;
  parent: number;
  group: number;
  /** Available only on Linux. The Unix session id links a process to the program even after its parent has exited. */
  session?: number;
}

/**
 * One line for each process: its id, parent, group and, on Linux, session. On Linux this reads /proc, because `ps` may
 * not be installed.
 */
function readProcessLines(): string[] {
  if (process.platform !== "linux")
    return spawnSync("ps", ["-A", "-o", "pid=,ppid=,pgid="], { encoding: "utf8" }).stdout?.split("\n") ?? [];
  return readdirSync("/proc").flatMap((id) => {
    try {
      // Remove the program's name, which is in parentheses, and the one-letter state that follows it.
      return /^\d+$/.test(id) ? readFileSync(`/proc/${id}/stat`, "utf8").replace(/\(.*\) \S/s, "") : [];
    } catch {
      return [];
    }
  });
}

/** The process groups of the process `leaderPid`, which must be a session leader, and of all its descendants. */
export function findProcessGroups(leaderPid: number): number[] {
  const processes = readProcessLines().map((line): ListedProcess => {
    const [id = 0, parent = 0, group = 0, session] = line.trim().split(/\s+/, 4).map(Number);
    return { id, parent, group, session };
  });
  const processTree = new Set(processes.filter(({ group, session }) => group === leaderPid || session === leaderPid));
  for (const { id } of processTree) for (const child of processes) if (child.parent === id) processTree.add(child);
  // Exclude groups 0 and 1: kill(0) would signal this process's own group, and kill(-1) every process.
  return [...new Set([leaderPid, ...Array.from(processTree, ({ group }) => group)])].filter((group) => group > 1);
}
