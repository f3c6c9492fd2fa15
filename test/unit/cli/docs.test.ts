// Commands that appear inside a sentence of the docs. The blocks of code are run by test/local/docs.test.ts.
import { Command } from "commander";
import { expect, it } from "vitest";
import manifest from "../../../package.json" with { type: "json" };
import { addCommands } from "../../../src/cli/program.ts";
import { BLOCKS, SPANS } from "../../support/docs/pages.ts";

const program = addCommands(new Command());
const shown = (found) => found.map(({ place, code }) => `${place} ${code}`);

function isDeclared(words) {
  let command = program;
  for (const word of words) {
    if (command.commands.length === 0 || !/^[a-z]/.test(word)) break;
    command = command.commands.find((one) => one.name() === word);
    if (!command) return false;
  }
  const flags = ["--help", "--version", ...[...program.options, ...command.options].map(({ long }) => long)];
  return (words.join(" ").match(/--[a-z-]+/g) ?? []).every((flag) => flags.includes(flag));
}

it("names only commands and options that exist", () => {
  const commands = SPANS.filter(({ code }) => /^(?:whetstone|npm start --) /.test(code));
  expect(commands.length).toBeGreaterThan(0);
  const wordsOf = (code) => code.replace("npm start --", "whetstone serve").split(/\s+/).slice(1);
  expect(shown(commands.filter(({ code }) => !isDeclared(wordsOf(code))))).toEqual([]);
});

it("names only npm scripts that exist", () => {
  const namesIn = (code) => Array.from(code.matchAll(/npm run (?:--silent )?([\w:-]+)/g), ([, name]) => name);
  const wrong = [...SPANS, ...BLOCKS].filter(({ code }) => namesIn(code).some((name) => !manifest.scripts[name]));
  expect(shown(wrong)).toEqual([]);
});

it("never installs the package by its bare name, which on npm is someone else's", () => {
  const install =
    /\b(?:(?:npm|pnpm|yarn|bun)(?: global)? (?:i|install|add|exec|dlx)|npx|bunx)(?: -(?!-no )\S+)* whetstone(?![\w/-]|@file:)/;
  for (const bad of ["npm i -g whetstone", "npx whetstone serve", "pnpm add whetstone@latest"])
    expect(bad).toMatch(install);
  expect(shown([...SPANS, ...BLOCKS].filter(({ code }) => install.test(code)))).toEqual([]);
});
