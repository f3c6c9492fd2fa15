// `whetstone capture hook` is run by Claude Code's hooks. It reads one event from standard input, and records any
// drafts and feedback in a local queue. Claude Code waits for the command and may show its output to the model, so the
// command loads few modules, prints nothing, always succeeds, and leaves network requests to a background process.

import { spawn } from "node:child_process";
import { json } from "node:stream/consumers";
import { type HookEvent, recordEvent } from "../capture/claude-code.ts";
import { Recorder } from "../capture/recorder.ts";
import { Repository } from "../capture/repository.ts";
import { packageFile } from "../local/paths.ts";

/**
 * The events after which the queue is sent to the server. By then, the agent may have finished a draft, or the person
 * may have committed a final.
 */
const SYNC_EVENTS = ["SessionStart", "Stop", "SessionEnd"];

export async function runHook(): Promise<void> {
  let recorder: Recorder | undefined;
  try {
    const event = (await json(process.stdin)) as HookEvent;
    // Fall back to the project's folder, since the agent's working directory may be outside the repository.
    for (const folder of [event.cwd, process.env.CLAUDE_PROJECT_DIR]) {
      const repository = folder && !recorder ? Repository.containing(folder) : null;
      const config = repository?.config();
      if (repository && config) recorder = new Recorder(repository, config);
    }
    if (!recorder) return;
    recordEvent(recorder, event);
    if (!SYNC_EVENTS.includes(event.hook_event_name) || recorder.queue.draftIds().length === 0) return;
    const options = { cwd: recorder.repository.root, detached: true, stdio: "ignore", windowsHide: true } as const;
    spawn(process.execPath, [packageFile("bin/whetstone.js"), "capture", "sync"], options)
      .on("error", () => {})
      .unref();
  } catch (error) {
    try {
      recorder?.queue.addNotice(`A hook failed: ${(error as Error).message}`);
    } catch {
      // The queue itself has failed, which `whetstone capture status` will show.
    }
  }
}
