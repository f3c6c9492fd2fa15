import { truncate } from "../../../lib/text/strings.ts";
import { LIST_ITEM } from "../../../skills/markdown-lines.ts";
import type { Ledger } from "./ledger.ts";
import type { Round } from "./round.ts";

/** The list items that came in together with others, so that none has had a verdict of its own. */
export function bundledLines({ kept, original, best }: Ledger): string[] {
  return kept.flatMap(({ idea }) => {
    const added = idea.new_text.split(/\r?\n/).filter((line) => LIST_ITEM.test(line) && !original.includes(line));
    return added.length > 1 && idea.kind !== "add_example" ? added.filter((line) => best.includes(line)) : [];
  });
}

/** Opens a round that takes the line out again. Like any deletion, it is kept on a tie. */
export function tryWithout(ledger: Ledger, line: string): Round {
  const description = `Prune a line that this run added: ${truncate(line.trim(), 200)}`;
  const idea = { kind: "delete_rule" as const, description, check_id: null, old_text: line, new_text: "" };
  const round = ledger.open({ idea });
  const refusal = ledger.admit(round, idea);
  if (refusal) ledger.decide(round, "unusable", refusal);
  return round;
}
