import { describeNeeds, needsOf } from "../../evals/needs.ts";
import { pluralize } from "../../lib/text/strings.ts";
import type { Env } from "../../platform/config/env.ts";
import { findModel, modelsFor } from "../../platform/llm/catalog.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { botApi } from "../../platform/notify/bot.ts";
import { describeSkill } from "../../skills/skill-file.ts";
import { casesFile, checklistFile, readEvals } from "../files/evals.ts";
import { findSkills, type SkillFolder } from "../files/skill-folder.ts";
import { displayPath } from "../files/text-file.ts";
import { findRunningServer } from "../local/data-folder.ts";
import { differingSettings, readSettings, settingWarnings } from "../local/settings.ts";
import { type CommandResult, EXIT, print, type TextStyle } from "../output.ts";
import { checkHealth, type Session } from "../session.ts";

/** With fewer cases, the optimiser has no held-out set. */
const MIN_CASES = 8;
const STYLES: Record<string, TextStyle> = { ok: "green", warn: "yellow", fail: "red" };

type Diagnostic = [result: "ok" | "warn" | "fail", detail: string];
type Check = () => Promise<Diagnostic[]> | Diagnostic[];

export async function runDoctor(session: Session): Promise<CommandResult> {
  const items: { check: string; result: Diagnostic[0]; detail: string }[] = [];
  const runCheck = async (check: string, diagnose: Check): Promise<void> => {
    const diagnostics = await Promise.try(diagnose).catch((error: Error): Diagnostic[] => [["fail", error.message]]);
    for (const [result, detail] of diagnostics) {
      print([STYLES[result] as TextStyle, result.padEnd(5)], ` ${check}: ${detail}`);
      items.push({ check, result, detail });
    }
  };

  await runCheck("Node", () => [["ok", process.version]]);
  await runCheck("Settings", () =>
    session.url ? checkDeployedSettings(session.url) : checkLocalSettings(session.folder),
  );
  // With invalid local settings, the server checks would only repeat the same error.
  const canRun = session.url || items.every(({ result }) => result !== "fail");
  if (canRun) await runCheck("Server", () => checkServer(session));
  // A deployed server's keys cannot be read from here.
  if (canRun && !session.url) {
    await runCheck("Model", checkModel);
    await runCheck("Telegram", checkTelegram);
  }
  await runCheck("Skills", async () => {
    const skills = findSkills([]);
    for (const skill of skills) await runCheck(skill.name, () => checkSkill(skill));
    return skills.length > 0 ? [] : [["warn", "none under skills/ or .claude/skills/"]];
  });
  const ok = items.every(({ result }) => result !== "fail");
  return { json: { ok, items }, exit: ok ? EXIT.success : EXIT.failure };
}

async function checkLocalSettings(folder: string): Promise<Diagnostic[]> {
  const [settings, running] = [readSettings(), await findRunningServer(folder)];
  const differing = running ? differingSettings(settings, running) : [];
  const warnings = settingWarnings();
  if (differing.length > 0) warnings.push(`the running server has different values for ${differing.join(", ")}`);
  const retention = settings.RETENTION_DAYS
    ? `for ${pluralize(Number(settings.RETENTION_DAYS), "day")}`
    : "indefinitely";
  return [["ok", `valid; texts are kept ${retention}`], ...warnings.map((warning): Diagnostic => ["warn", warning])];
}

async function checkDeployedSettings(url: string): Promise<Diagnostic[]> {
  const error = await checkHealth(url);
  return [error ? ["fail", error] : ["ok", "the server reports that its settings are valid"]];
}

async function checkServer(session: Session): Promise<Diagnostic[]> {
  const { api, name } = await session.server({ callsModel: false });
  const { spent_usd, cap_usd } = (await api("GET /spend")).jobs;
  return [
    ["ok", `${session.url ? name : `the data in ${displayPath(session.folder)}`} accepts the admin key`],
    [
      spent_usd < 0.9 * cap_usd ? "ok" : "warn",
      `${formatUsd(spent_usd)} of this month's ${formatUsd(cap_usd)} is spent`,
    ],
  ];
}

function checkModel(): Diagnostic[] {
  const settings = readSettings() as Env;
  // Throws if a model's price is invalid or unknown.
  for (const model of Object.values(modelsFor(settings))) findModel(settings, model);
  if (settings.ANTHROPIC_API_KEY) return [["ok", "ANTHROPIC_API_KEY is set; it was not tested with a call"]];
  return [["warn", "ANTHROPIC_API_KEY is not set. Learning works without it; optimising and judging do not"]];
}

async function checkTelegram(): Promise<Diagnostic[]> {
  const settings = readSettings();
  if (!settings.TELEGRAM_BOT_TOKEN && !settings.TELEGRAM_CHAT_ID)
    return [["ok", "off; whetstone telegram setup turns it on"]];
  if (!settings.TELEGRAM_BOT_TOKEN || !settings.TELEGRAM_CHAT_ID)
    return [["fail", "only one of TELEGRAM_BOT_TOKEN and TELEGRAM_CHAT_ID is set. Run whetstone telegram setup"]];
  const bot = botApi(settings);
  const [{ username }, { url }] = await Promise.all([
    bot.getMe(),
    bot.getWebhookInfo(),
    bot.getChat(settings.TELEGRAM_CHAT_ID),
  ]);
  if (url && !settings.TELEGRAM_WEBHOOK_SECRET)
    return [["warn", `@${username} has a webhook at ${url}, so button presses will not reach this machine`]];
  return [["ok", `@${username} can access the chat ${settings.TELEGRAM_CHAT_ID}`]];
}

function checkSkill(skill: SkillFolder): Diagnostic[] {
  const text = skill.read();
  const [checklist, cases] = [readEvals(skill, checklistFile), readEvals(skill, casesFile) ?? []];
  const needs = needsOf(
    text,
    [],
    cases.flatMap(({ files = [] }) => files),
  );
  const missing_files = needs.missing_files.filter((path) => !skill.has(path) || !skill.contains(path));
  const warnings = [
    ...(skill.hasOwnFolder ? describeSkill(skill.name, text).warnings : []),
    ...describeNeeds({ ...needs, missing_files }),
  ];
  const size = `${pluralize(checklist?.items.length ?? 0, "check")} and ${pluralize(cases.length, "case")}`;
  const isReady = cases.length >= MIN_CASES && (checklist || cases.every(({ expectations }) => expectations));
  const advice = `Measuring a gain on held-out cases needs checks and at least ${MIN_CASES} cases; whetstone init drafts missing files`;
  return [
    isReady ? ["ok", size] : ["warn", `${size}. ${advice}`],
    ...warnings.map((warning): Diagnostic => ["warn", warning]),
  ];
}
