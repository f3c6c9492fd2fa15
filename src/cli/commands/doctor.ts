import { describeNeeds, needsOf } from "../../evals/needs.ts";
import { pluralize } from "../../lib/text/strings.ts";
import type { Env } from "../../platform/config/env.ts";
import { findModel, modelsFor } from "../../platform/llm/catalog.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { botApi } from "../../platform/notify/bot.ts";
import { describeSkill } from "../../skills/skill-file.ts";
import { casesFile, checklistFile, readOwn } from "../files/evals.ts";
import { findSkills, type SkillFolder } from "../files/skill-folder.ts";
import { shown } from "../files/text-file.ts";
import { runningServer } from "../local/data-folder.ts";
import { differingSettings, readSettings, settingWarnings } from "../local/settings.ts";
import { EXIT, type Outcome, type Style, say } from "../output.ts";
import { healthFault, type Session } from "../session.ts";

/** With fewer, the optimiser holds none out. */
const FEWEST_CASES = 8;
const STYLES: Record<string, Style> = { ok: "green", warn: "yellow", fail: "red" };

type Finding = [result: "ok" | "warn" | "fail", detail: string];
type Check = () => Promise<Finding[]> | Finding[];

export async function runDoctor(session: Session): Promise<Outcome> {
  const items: { check: string; result: Finding[0]; detail: string }[] = [];
  const make = async (check: string, find: Check): Promise<void> => {
    const findings = await Promise.try(find).catch((error: Error): Finding[] => [["fail", error.message]]);
    for (const [result, detail] of findings) {
      say([STYLES[result] as Style, result.padEnd(5)], ` ${check}: ${detail}`);
      items.push({ check, result, detail });
    }
  };

  await make("Node", () => [["ok", process.version]]);
  await make("Settings", () => (session.url ? checkDeployedSettings(session.url) : checkLocalSettings(session.folder)));
  // Every later check of this machine's server would only repeat the fault.
  const canRun = session.url || items.every(({ result }) => result !== "fail");
  if (canRun) await make("Server", () => checkServer(session));
  // A deployment keeps its keys to itself.
  if (canRun && !session.url) {
    await make("Model", checkModel);
    await make("Telegram", checkTelegram);
  }
  await make("Skills", async () => {
    const skills = findSkills([]);
    for (const skill of skills) await make(skill.name, () => checkSkill(skill));
    return skills.length > 0 ? [] : [["warn", "none under skills/ or .claude/skills/"]];
  });
  const ok = items.every(({ result }) => result !== "fail");
  return { json: { ok, items }, exit: ok ? EXIT.success : EXIT.failure };
}

async function checkLocalSettings(folder: string): Promise<Finding[]> {
  const [settings, running] = [readSettings(), await runningServer(folder)];
  const differing = running ? differingSettings(settings, running) : [];
  const warnings = settingWarnings();
  if (differing.length > 0) warnings.push(`the server that is running has other values for ${differing.join(", ")}`);
  const retention = settings.RETENTION_DAYS
    ? `for ${pluralize(Number(settings.RETENTION_DAYS), "day")}`
    : "without end";
  return [["ok", `valid; texts are kept ${retention}`], ...warnings.map((warning): Finding => ["warn", warning])];
}

async function checkDeployedSettings(url: string): Promise<Finding[]> {
  const fault = await healthFault(url);
  return [fault ? ["fail", fault] : ["ok", "the server finds no fault in its own"]];
}

async function checkServer(session: Session): Promise<Finding[]> {
  const { api, name } = await session.server({ callsModel: false });
  const { spent_usd, cap_usd } = (await api("GET /spend")).jobs;
  return [
    ["ok", `${session.url ? name : `the data in ${shown(session.folder)}`} answers to the admin key`],
    [
      spent_usd < 0.9 * cap_usd ? "ok" : "warn",
      `${formatUsd(spent_usd)} of this month's ${formatUsd(cap_usd)} is spent`,
    ],
  ];
}

function checkModel(): Finding[] {
  const settings = readSettings() as Env;
  // Throws for bad prices, and for a model that has none.
  for (const model of Object.values(modelsFor(settings))) findModel(settings, model);
  if (settings.ANTHROPIC_API_KEY) return [["ok", "ANTHROPIC_API_KEY is set; no call was made to try it"]];
  return [["warn", "ANTHROPIC_API_KEY is not set. Learning works without it; optimising and judging do not"]];
}

async function checkTelegram(): Promise<Finding[]> {
  const settings = readSettings();
  if (!settings.TELEGRAM_BOT_TOKEN && !settings.TELEGRAM_CHAT_ID)
    return [["ok", "off; whetstone telegram setup turns it on"]];
  if (!settings.TELEGRAM_BOT_TOKEN || !settings.TELEGRAM_CHAT_ID)
    return [["fail", "half set up. Run whetstone telegram setup"]];
  const bot = botApi(settings);
  const [{ username }, { url }] = await Promise.all([
    bot.getMe(),
    bot.getWebhookInfo(),
    bot.getChat(settings.TELEGRAM_CHAT_ID),
  ]);
  if (url && !settings.TELEGRAM_WEBHOOK_SECRET)
    return [["warn", `@${username} posts to ${url}, so no button reaches this machine`]];
  return [["ok", `@${username} reaches the chat ${settings.TELEGRAM_CHAT_ID}`]];
}

function checkSkill(skill: SkillFolder): Finding[] {
  const text = skill.read();
  const [checklist, cases] = [readOwn(skill, checklistFile), readOwn(skill, casesFile) ?? []];
  const needs = needsOf(
    text,
    [],
    cases.flatMap(({ files = [] }) => files),
  );
  const missing_files = needs.missing_files.filter((path) => !skill.has(path) || !skill.holds(path));
  const warnings = [
    ...(skill.hasOwnFolder ? describeSkill(skill.name, text).warnings : []),
    ...describeNeeds({ ...needs, missing_files }),
  ];
  const size = `${pluralize(checklist?.items.length ?? 0, "check")} and ${pluralize(cases.length, "case")}`;
  const isReady = cases.length >= FEWEST_CASES && (checklist || cases.every(({ expectations }) => expectations));
  const lack = `To show a gain on held-out cases it needs checks and ${FEWEST_CASES} cases; whetstone init drafts a missing file`;
  return [
    isReady ? ["ok", size] : ["warn", `${size}. ${lack}`],
    ...warnings.map((warning): Finding => ["warn", warning]),
  ];
}
