import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, it, vi } from "vitest";
import { readLocalSettings, saveSettings, settingWarnings } from "../../../src/cli/local/settings.ts";
import { SETTING_NAMES } from "../../../src/platform/config/settings.ts";

const [home, folder] = [process.cwd(), mkdtempSync(join(tmpdir(), "whetstone-settings-"))];
beforeAll(() => process.chdir(folder));
afterEach(() => vi.unstubAllEnvs());
afterAll(() => {
  process.chdir(home);
  rmSync(folder, { recursive: true });
});

function read(file, environment = {}) {
  for (const name of SETTING_NAMES) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(environment)) vi.stubEnv(name, value);
  writeFileSync(".dev.vars", file);
  return readLocalSettings();
}

const CLEAN = "# Limits\nMONTHLY_BUDGET_USD=2\nRETENTION_DAYS=30\n";
const SETTINGS = { MONTHLY_BUDGET_USD: "2", RETENTION_DAYS: "30" };
const utf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");

it.each([
  ["UTF-16, as PowerShell writes it", utf16(CLEAN.replaceAll("\n", "\r\n"))],
  ["big-endian UTF-16", utf16(CLEAN).swap16()],
  ["a byte order mark", "\uFEFFMONTHLY_BUDGET_USD=2\nRETENTION_DAYS=30"],
  ["carriage returns", CLEAN.replaceAll("\n", "\r")],
  ["a shell's style", `  # it's mine\nexport MONTHLY_BUDGET_USD = "2" # low\n\n RETENTION_DAYS='30'`],
  ["another program's lines", `${CLEAN}PEM="first\nsecond line\nlast=="\nBUDGET_API_TOKEN=x\n`],
])("reads a .dev.vars with %s", (_, file) => {
  expect(read(file)).toEqual(SETTINGS);
});

it.each([
  ["RETENTION_DAYS=30d", "RETENTION_DAYS must be a whole number"],
  ["MONTHLY_BUDGET_USD=$2", "MONTHLY_BUDGET_USD must be a number"],
  ["ANTHROPIC_BASE_URL=localhost:8080", "ANTHROPIC_BASE_URL must be an address"],
  ["A=b\nMONTHLY_BUDGET_USD: 2\nC=d", "line 2: write it as NAME=value"],
  ["set MONTHLY_BUDGET_USD=2", "line 1: write it as NAME=value"],
  ['A="open\nMONTHLY_BUDGET_USD=2\nB="closed"', "line 2: write it as NAME=value"],
  [Buffer.from(CLEAN, "utf16le"), "line 1: this is not UTF-8"],
  [Buffer.concat([Buffer.from("A=b\n"), utf16(CLEAN)]), "line 2: this is not UTF-8"],
  ["MODEL_ANALYZE=x", "Rename it to MODEL_ANALYSE"],
  ["RETENTION=30", "Rename it to RETENTION_DAYS"],
])("refuses a setting that would become the default: %s", (file, message) => {
  expect(() => read(file)).toThrow(message);
});

it.each([
  "MONTLY_BUDGET_USD",
  "MONTHLY_BUDGET",
  "monthly_budget_usd",
  "MONTHLY_CAP_USD",
  "WHETSTONE_MONTHLY_BUDGET_USD",
])("refuses %s in the file and in the environment, unless the cap is set too", (name) => {
  expect(() => read(`${name}=2`)).toThrow("Rename it to MONTHLY_BUDGET_USD");
  expect(() => read("", { [name]: "2" })).toThrow("Rename it to MONTHLY_BUDGET_USD");
  expect(read(CLEAN)).toEqual(SETTINGS);
});

it("ignores other programs' variables, and warns about those in the file", () => {
  expect(read("STRIPE_KEY=x", { GITHUB_RETENTION_DAYS: "90", PUBLIC_URI: "/" })).toEqual({});
  expect(settingWarnings().join()).toMatch(/sets STRIPE_KEY, which.*PUBLIC_URI is not a setting/);
});

it("lets an empty variable turn off retention, and never the file's cap", () => {
  expect(read(CLEAN, { MONTHLY_BUDGET_USD: "", RETENTION_DAYS: "" })).toEqual({ MONTHLY_BUDGET_USD: "2" });
});

it("keeps the lines of a UTF-16 file when it saves", () => {
  read(utf16(CLEAN));
  saveSettings({ TELEGRAM_CHAT_ID: "42" });
  expect(readLocalSettings()).toEqual({ ...SETTINGS, TELEGRAM_CHAT_ID: "42" });
});
