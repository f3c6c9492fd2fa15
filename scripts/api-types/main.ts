// Writes the client's types and the answers' schemas from the route table's own types. With --check, only compares.
// The client cannot import those types: its users have neither zod, drizzle nor the Workers types.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { API, type Checker, type StringLiteralType, type Type } from "typescript/sync";
import { type Answer, pathTemplate } from "../../src/api/openapi/call.ts";
import { declarationOf } from "./declaration.ts";
import { presentMembers, type Schema, SchemaReader } from "./schema-of-type.ts";

const NOTICE = "Written by `npm run api-types` from src/api/routes. Do not edit.";

interface Call {
  name: string;
  body?: Schema;
  query?: Schema;
  answer: Answer<Schema>;
}

function exportedType(checker: Checker, file: string, name: string): Type {
  const module = checker.getSymbolOfSourceFile(resolve(file));
  const symbol = module && checker.getMemberInModuleExports(module, name);
  if (!symbol) throw new Error(`${file} does not export the type ${name}.`);
  return checker.getDeclaredTypeOfSymbol(symbol);
}

function readCalls(checker: Checker, reader: SchemaReader): Call[] {
  const field = (type: Type, name: string): Type[] => {
    const value = checker.getTypeOfPropertyOfType(type, name);
    if (value?.isErrorType()) throw new Error("A route has a type error. Run `npm run typecheck`.");
    return value ? presentMembers(value) : [];
  };
  const word = (type: Type, name: string): string => (field(type, name)[0] as StringLiteralType)?.value;

  return presentMembers(exportedType(checker, "src/api/routes/index.ts", "Calls"))
    .map((call) => ({ call, name: `${word(call, "method")} ${pathTemplate(word(call, "path"))}` }))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map(({ call, name }) => {
      const answers = field(call, "answer");
      const file = answers.map((answer) => word(answer, "fileType")).find(Boolean);
      return {
        name,
        answer: { json: reader.union(answers.filter((answer) => !word(answer, "fileType"))), file },
        body: reader.union(field(call, "body")),
        query: reader.union(field(call, "query")),
      };
    });
}

function declareCall({ name, body, query, answer }: Call): string {
  const params = [...name.matchAll(/\{(\w+)\}/g)].map(
    ([, param]) => `${param}: ${param === "version" ? "number" : "string"}`,
  );
  const input = (part: string, schema?: Schema): string[] => {
    if (!schema) return [];
    const mayBeEmpty = schema.properties && !schema.required;
    return [`${part}${mayBeEmpty ? "?" : ""}: ${declarationOf(schema)}`];
  };
  const answers = [answer.json && declarationOf(answer.json), answer.file && "string"].filter(Boolean);
  const parts = [
    ...(params.length > 0 ? [`params: { ${params.join("; ")} }`] : []),
    ...input("query", query),
    ...input("body", body),
    `answer: ${answers.join(" | ") || "undefined"}`,
  ];
  return `"${name}": {\n${parts.join(";\n")} };`;
}

const compiler = new API();
const [project] = compiler.createSnapshot({ openProjects: [resolve("tsconfig.json")] }).getProjects();
if (!project) throw new Error("Run this from the root of the repository.");
const reader = new SchemaReader(project.checker);
const calls = readCalls(project.checker, reader);
reader.union([exportedType(project.checker, "src/api/openapi/job-results.ts", "JobResults")]);
compiler.close();

const named = [...reader.named].sort(([a], [b]) => (a < b ? -1 : 1));
const files = {
  "src/client/calls.generated.ts": [
    `// ${NOTICE}`,
    `export interface Calls {\n${calls.map(declareCall).join("\n")}\n}`,
    ...named.map(([name, schema]) => `export type ${name} = ${declarationOf(schema)};`),
  ].join("\n\n"),
  "src/api/openapi/answers.generated.json": JSON.stringify({
    notice: NOTICE,
    answers: Object.fromEntries(calls.map(({ name, answer }) => [name, answer])),
    schemas: Object.fromEntries(named),
  }),
};

for (const [path, input] of Object.entries(files)) {
  const text = execFileSync("node_modules/.bin/biome", ["format", "--stdin-file-path", path], { input }).toString();
  if (!process.argv.includes("--check")) writeFileSync(path, text);
  else if (readFileSync(path, "utf8") !== text) {
    console.error(`${path} no longer matches the routes. Run \`npm run api-types\` and commit the result.`);
    process.exitCode = 1;
  }
}
