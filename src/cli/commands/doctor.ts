// `whetstone doctor` checks the settings, the server and the local skills. With --probe, it also makes one test call to
// the model of each role.

import { describeUnmetDependencies } from "../../evals/dependencies.ts";
import { pluralize } from "../../lib/text/strings.ts";
import { SECOND } from "../../lib/time.ts";
import type { Env } from "../../platform/config/env.ts";
import { capabilitiesOf, findModel, modelsFor, resolveModel } from "../../platform/llm/catalog.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { hasModel, SET_KEY_ADVICE } from "../../platform/llm/endpoints.ts";
import { botApi } from "../../platform/notify/bot.ts";
import { inspectSkillFile } from "../../skills/skill-file.ts";
import { casesFile, checklistFile, readEvals } from "../files/evals.ts";
import { findSkills, type SkillFolder } from "../files/skill-folder.ts";
import { displayPath } from "../files/text-file.ts";
import { findRunningServer } from "../local/data-folder.ts";
import { differingSettings, readLocalSettings, settingWarnings } from "../local/settings.ts";
import { type CommandResult, EXIT, print, type TextStyle } from "../output.ts";
import { fetchHealthError, type Session } from "../session.ts";
import { findSkillDependencies } from "../sync/companions.ts";

/** With fewer cases than this, the optimiser has no held-out cases for its final test. */
const MIN_CASES_TO_MEASURE_GAIN = 8;
/** Spend is reported as a warning once it reaches this share of the monthly cap. */
const SPEND_WARNING_SHARE = 0.9;
const RESULT_STYLES: Record<string, TextStyle> = { ok: "green", warn: "yellow", fail: "red" };

type Diagnostic = [result: "ok" | "warn" | "fail", detail: string];
type Diagnose = () => Promise<Diagnostic[]> | Diagnostic[];

export async function runDoctor(session: Session, { probe = false }: { probe?: boolean }): Promise<CommandResult> {
  const items: { check: string; result: Diagnostic[0]; detail: string }[] = [];
  const runDiagnostic = async (check: string, diagnose: Diagnose): Promise<void> => {
    const diagnostics = await Promise.try(diagnose).catch((error: Error): Diagnostic[] => [["fail", error.message]]);
    for (const [result, detail] of diagnostics) {
      print([RESULT_STYLES[result] as TextStyle, result.padEnd(5)], ` ${check}: ${detail}`);
      items.push({ check, result, detail });
    }
  };

  await runDiagnostic("Node", () => [["ok", process.version]]);
  await runDiagnostic("Settings", () =>
    session.url ? checkDeployedSettings(session.url) : checkLocalSettings(session.folder),
  );
  // With invalid local settings, the server checks would only repeat the same error.
  const canCheckServer = session.url || items.every(({ result }) => result !== "fail");
  if (canCheckServer) await runDiagnostic("Server", () => checkServer(session, probe));
  // These checks need the model keys and the Telegram token, which cannot be read from a deployed server.
  if (canCheckServer && !session.url) {
    await runDiagnostic("Model", () => checkModels(probe));
    await runDiagnostic("Telegram", checkTelegram);
  }
  // The probe costs money, so it is skipped after any failure that could affect it.
  if (probe && items.every(({ check, result }) => result !== "fail" || check === "Telegram")) {
    await runDiagnostic("Probe", () => probeModels(session));
  }
  await runDiagnostic("Skills", async () => {
    const skills = findSkills([]);
    for (const skill of skills) await runDiagnostic(skill.name, () => checkSkill(skill));
    return skills.length > 0 ? [] : [["warn", "none under skills/ or .claude/skills/"]];
  });
  const ok = items.every(({ result }) => result !== "fail");
  return { json: { ok, items }, exit: ok ? EXIT.success : EXIT.failure };
}

async function checkLocalSettings(folder: string): Promise<Diagnostic[]> {
  const [settings, runningServer] = [readLocalSettings(), await findRunningServer(folder)];
  const differingNames = runningServer ? differingSettings(settings, runningServer) : [];
  const warnings = settingWarnings();
  if (differingNames.length > 0)
    warnings.push(`the running server has different values for ${differingNames.join(", ")}`);
  const retention = settings.RETENTION_DAYS
    ? `for ${pluralize(Number(settings.RETENTION_DAYS), "day")}`
    : "indefinitely";
  return [["ok", `valid; texts are kept ${retention}`], ...warnings.map((warning): Diagnostic => ["warn", warning])];
}

async function checkDeployedSettings(url: string): Promise<Diagnostic[]> {
  const error = await fetchHealthError(url);
  return [error ? ["fail", error] : ["ok", "the server reports that its settings are valid"]];
}

async function checkServer(session: Session, callsModel: boolean): Promise<Diagnostic[]> {
  const { api, name } = await session.server({ callsModel });
  const { spent_usd, cap_usd } = (await api("GET /spend")).jobs;
  return [
    ["ok", `${session.url ? name : `the server for ${displayPath(session.folder)}`} accepts the admin key`],
    [
      spent_usd < SPEND_WARNING_SHARE * cap_usd ? "ok" : "warn",
      `${formatUsd(spent_usd)} of this month's ${formatUsd(cap_usd)} is spent`,
    ],
  ];
}

function checkModels(willProbe: boolean): Diagnostic[] {
  const settings = readLocalSettings() as Env;
  const roleModels = Object.entries(modelsFor(settings));
  if (!hasModel(settings)) {
    // Throws if a model's price is invalid or unknown.
    for (const [, name] of roleModels) findModel(settings, name);
    const detail = `no key is set. Learning works without one; optimising and judging do not. ${SET_KEY_ADVICE}`;
    return [[willProbe ? "fail" : "warn", detail]];
  }
  const diagnostics = roleModels.map(([role, name]) => checkRole(settings, role, name));
  if (willProbe || diagnostics.some(([result]) => result === "fail")) return diagnostics;
  return [...diagnostics, ["ok", "not tested with a call; --probe makes one call for each role"]];
}

function checkRole(settings: Env, role: string, name: string): Diagnostic {
  try {
    const { endpoint, model } = resolveModel(settings, name);
    const rates = `$${model.input} per million input tokens and $${model.output} per million output tokens`;
    const price = model.input + model.output === 0 ? "free" : `${model.isCeiling ? "at most " : ""}${rates}`;
    const webSearchNote = role === "analyse" && !capabilitiesOf(model).webSearch ? "; no web search" : "";
    return ["ok", `${role} uses ${name} at ${new URL(endpoint.url).host}; ${price}${webSearchNote}`];
  } catch (error) {
    return ["fail", `${role}: ${(error as Error).message}`];
  }
}

async function probeModels(session: Session): Promise<Diagnostic[]> {
  const { items } = await (await session.server()).api("POST /model-probes");
  return items.map(({ role, model, error, cost_usd, duration_ms }) =>
    error === null
      ? ["ok", `${role}: ${model} answered in ${(duration_ms / SECOND).toFixed(1)} s for ${formatUsd(cost_usd)}`]
      : ["fail", `${role}: ${model}: ${error}`],
  );
}

async function checkTelegram(): Promise<Diagnostic[]> {
  const settings = readLocalSettings();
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
  const { referencedPaths, ...dependencies } = findSkillDependencies(skill, text, cases);
  const missing_files = referencedPaths.filter((path) => !skill.hasFile(path) || !skill.contains(path));
  const warnings = [
    ...(skill.hasOwnFolder ? inspectSkillFile(skill.name, text).warnings : []),
    ...describeUnmetDependencies({ ...dependencies, missing_files }),
  ];
  const counts = `${pluralize(checklist?.items.length ?? 0, "check")} and ${pluralize(cases.length, "case")}`;
  const canMeasureGain =
    cases.length >= MIN_CASES_TO_MEASURE_GAIN &&
    (checklist || cases.every(({ expectations, checks }) => expectations || checks));
  const advice =
    `Measuring a gain on held-out cases needs checks and at least ${MIN_CASES_TO_MEASURE_GAIN} cases; ` +
    "whetstone init generates a missing checklist or cases file";
  return [
    canMeasureGain ? ["ok", counts] : ["warn", `${counts}. ${advice}`],
    ...warnings.map((warning): Diagnostic => ["warn", warning]),
  ];
}
