// A stand-in for Claude Code, built from its documentation of plugins and hooks. It finds the plugin through the
// marketplace, and runs each matching hook in a shell with the event on standard input.
import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { ROOT } from "./cli.ts";

const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

/** The folder of a plugin that is named as PLUGIN@MARKETPLACE. */
export function findPlugin(id) {
  const { name, owner, plugins } = readJson(ROOT, ".claude-plugin/marketplace.json");
  const entry = plugins.find((plugin) => `${plugin.name}@${name}` === id);
  const folder = join(ROOT, entry.source);
  expect([Boolean(owner.name), readJson(folder, ".claude-plugin/plugin.json").name]).toEqual([true, entry.name]);
  return folder;
}

/** Runs the plugin's hooks for an event. Any output or failure would reach the person or the model. */
export function runHooks(project, event) {
  const plugin = findPlugin("whetstone@whetstone");
  const env = { ...project.env, CLAUDE_PLUGIN_ROOT: plugin, CLAUDE_PROJECT_DIR: project.folder };
  for (const { matcher, hooks } of readJson(plugin, "hooks/hooks.json").hooks[event.hook_event_name] ?? []) {
    if (matcher && !matcher.split("|").includes(event.tool_name)) continue;
    for (const { command } of hooks) {
      const options = { cwd: project.folder, env, input: JSON.stringify(event), encoding: "utf8" } as const;
      expect(spawnSync("/bin/sh", ["-c", command], options)).toMatchObject({ status: 0, stdout: "", stderr: "" });
    }
  }
}

/** A session in a project. Each method acts as the person or the agent, and passes the documented events to `deliver`. */
export function claudeSession(project, deliver = (event) => runHooks(project, event)) {
  const common = { session_id: randomUUID(), transcript_path: "unused.jsonl", cwd: project.folder };
  const fire = (hook_event_name, fields = {}) => deliver({ ...common, hook_event_name, ...fields });
  const useTool = (tool_name, tool_input) =>
    fire("PostToolUse", { tool_name, tool_input, tool_response: {}, tool_use_id: randomUUID() });
  return {
    start: () => fire("SessionStart", { source: "startup" }),
    say(prompt) {
      const [, command_name, command_args] = /^\/(\S+) ?(.*)/.exec(prompt) ?? [];
      if (command_name)
        fire("UserPromptExpansion", { expansion_type: "slash_command", command_name, command_args, prompt });
      fire("UserPromptSubmit", { prompt });
    },
    useSkill: (skill) => useTool("Skill", { skill }),
    write(path, content) {
      project.write(path, content);
      useTool("Write", { file_path: join(project.folder, path), content });
    },
    edit(path, old_string, new_string) {
      project.write(path, project.read(path).replace(old_string, new_string));
      useTool("Edit", { file_path: join(project.folder, path), old_string, new_string });
    },
    stop: () => fire("Stop", { stop_hook_active: false, last_assistant_message: "Done." }),
    end: () => fire("SessionEnd", { reason: "other" }),
  };
}

/** Makes the project a git repository, and returns functions that act in it as Mina. */
export function initRepository(project) {
  const git = (...args) =>
    expect(spawnSync("git", args, { cwd: project.folder, env: project.env, encoding: "utf8" })).toMatchObject({
      status: 0,
    });
  git("init", "--quiet");
  project.write(
    ".git/config",
    `${project.read(".git/config")}[user]\nname = Mina\nemail = mina@example.com\n[commit]\ngpgsign = false\n`,
  );
  const commit = (files = {}, ...options) => {
    for (const [path, text] of Object.entries(files)) project.write(path, text);
    git("add", "--all");
    git("commit", "--quiet", "--no-verify", "--message", "Save", ...options);
  };
  return { git, commit };
}
