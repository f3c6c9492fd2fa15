import type { FC } from "hono/jsx";
import { describeReview } from "../../../features/learn/review/verdict.ts";
import { scanLines } from "../../../skills/markdown-lines.ts";
import { learnedRules } from "../../../skills/rule-lines.ts";
import type { Rule } from "../../../skills/rules.ts";
import { splitSkill } from "../../../skills/skill-file.ts";
import { Facts } from "../../components/blocks.tsx";
import { langOf } from "../../components/text.tsx";
import { shortDay, words } from "../../format.ts";
import { forEditing } from "../../line-ends.ts";
import { paths } from "../../paths.ts";

const LearnedRule: FC<{ text: string; date: string; rule?: Rule }> = ({ text, date, rule }) => {
  const { origin, review } = rule ?? {};
  return (
    <div class="rule">
      <span lang={langOf(text)}>{text}</span>
      <Facts
        of={[
          `Learned ${Number.isNaN(Date.parse(date)) ? date : shortDay(date)}`,
          origin ? (
            <a href={paths.proposal(origin.proposal_id)}>{origin.figures}</a>
          ) : (
            "It came with the file or was reworded there, so it has no evidence here."
          ),
          review && review.verdict !== "too_early" && `${words(review.verdict)}: ${describeReview(review)}`,
        ]}
      />
    </div>
  );
};

/** A skill's file line by line. Its Markdown is shown as it is written, never rendered. */
export const SkillSource: FC<{ content: string; rules: Rule[] }> = ({ content, rules }) => {
  const { head, body } = splitSkill(forEditing(content));
  const byText = new Map(rules.map((rule) => [rule.text, rule]));
  return (
    <div class="source" lang={langOf(body)}>
      {head && <div class="front">{head.trimEnd()}</div>}
      {scanLines(body).lines.map(({ text, quoted }) => {
        const [learned] = !quoted && text.includes("(auto: ") ? learnedRules(text) : [];
        if (learned) return <LearnedRule {...learned} rule={byText.get(learned.text)} />;
        if (text === "") return <div class="blank" />;
        return <div class={!quoted && /^#{1,6} /.test(text) ? "head" : undefined}>{text}</div>;
      })}
    </div>
  );
};
