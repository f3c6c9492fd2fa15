import { DrizzleQueryError } from "drizzle-orm";
import { expect, it, onTestFinished, vi } from "vitest";
import { logError, redactedRootCause, rethrowRedacted } from "../../src/lib/errors.ts";

function thrownBy(work) {
  try {
    work();
  } catch (error) {
    return error;
  }
}
const query = new DrizzleQueryError(
  "insert into drafts values (?)",
  ["Dear\n    at Frabjous"],
  new Error("SQLITE_FULL"),
);

it.each([
  ["Drizzle's error", query, "SQLITE_FULL"],
  ["the same after an RPC call, which drops its cause", new Error(query.message), "Failed query: insert into drafts"],
  ["SQLite's", new Error("D1_ERROR: bad JSON path: 'It's Frabjous': SQLITE_ERROR"), "bad JSON path: …: SQLITE_ERROR"],
  ["one that is cut inside a quote", new Error(`Bad key "${"Frabjous ".repeat(99)}"`), "Bad key …"],
  ["JSON.parse's", thrownBy(() => JSON.parse("Frabjous")), "SyntaxError"],
  ["RegExp's", thrownBy(() => new RegExp(["Frabjous", "("].join(""))), "SyntaxError"],
  ["a thrown text", "Frabjous", "A string was thrown"],
])("gives the cause of %s, and not the text in it", (_, error, cause) => {
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => logged.mockRestore());
  logError("It failed", error);
  for (const told of [
    redactedRootCause(error),
    logged.mock.calls.join(),
    thrownBy(() => rethrowRedacted(error)).stack,
  ]) {
    expect(told).toContain(cause);
    expect(told).not.toContain("Frabjous");
  }
});
