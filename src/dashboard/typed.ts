import type { z } from "zod";
import { parseOrExplain } from "../evals/parsing.ts";
import { withLineFeeds } from "../lib/text/lines.ts";

/** What a person typed into a form. A browser sends every line end as CRLF; here they are LF. */
export class Typed {
  readonly values: Map<string, string>;

  /** A body that is no form counts as an empty one. */
  static async sentIn(request: Request): Promise<Typed> {
    return new Typed(await request.formData().catch(() => new FormData()));
  }

  constructor(form: FormData) {
    const texts = [...form].filter((entry): entry is [string, string] => typeof entry[1] === "string");
    this.values = new Map(texts.map(([name, value]) => [name, withLineFeeds(value)]));
  }

  /** Which of the page's forms it was. */
  get intent(): string {
    return this.text("intent");
  }

  text(name: string): string {
    return this.values.get(name) ?? "";
  }

  optional(name: string): string | undefined {
    return this.text(name).trim() || undefined;
  }

  number(name: string): number | undefined {
    return this.optional(name) === undefined ? undefined : Number(this.text(name));
  }

  flag(name: string): boolean {
    return this.values.has(name);
  }

  /** The lines that are not blank, or nothing if there are none. */
  lines(name: string): string[] | undefined {
    return this.optional(name)
      ?.split("\n")
      .flatMap((line) => line.trim() || []);
  }
}

/** The input as a feature's own schema reads it, or a problem that names each field at fault. */
export function read<Value>(schema: z.ZodType<Value>, input: unknown, whole = "The form"): Value {
  return parseOrExplain(schema, input, (path) => path.join(" ").replaceAll("_", " ") || whole);
}
