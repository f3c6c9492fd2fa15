// Twelve simulated weeks through the API: three authors, two situations, and a writer that obeys what it is served.
import { type Random, seededRandom, shuffled } from "../src/lib/stats/random.ts";
import { readRows } from "./data.ts";
import { startServer } from "./server.ts";

const WEEKS = 12;
const FINALS_PER_WEEK = 60;
const FOLLOW_RATE = 0.9;
/** The share of drafts in which a habit's subject comes up. */
const SUBJECT_RATE = 0.4;
const AUTHORS = ["ana", "bo", "cy"];
const AUDIENCES = ["external", "internal"];

interface Habit {
  from: string;
  to: string;
  author?: string;
  audience?: string;
}
const HABITS: Habit[] = [
  { from: "utilize", to: "use" },
  { from: "commence", to: "start", author: "ana" },
  { from: "needless to say", to: "", author: "bo" },
  { from: "approximately", to: "roughly", author: "cy" },
  { from: "folks", to: "colleagues", audience: "external" },
  { from: "colleagues", to: "folks", audience: "internal" },
];
/** The phrases that the writer uses for each subject unless a rule says otherwise. */
const SUBJECTS = [["utilize"], ["commence"], ["needless to say"], ["approximately"], ["folks", "colleagues"]];

const holds = (habit: Habit, author: string, audience: string): boolean =>
  (habit.author ?? author) === author && (habit.audience ?? audience) === audience;

/** Reads the prompt as a model would that is told the audience. */
function hasRule(prompt: string, { from, to }: Habit, audience: string): boolean {
  const rule = to ? `"${to}" instead of "${from}"` : `"${from}"`;
  return prompt
    .split("\n")
    .some(
      (line) => line.toLowerCase().includes(rule) && (/audience is "(\w+)"/.exec(line)?.[1] ?? audience) === audience,
    );
}

const pairs = readRows<{ preedit: string; postedit: string }>("lamp/pairs.jsonl");
const sentences = pairs
  .flatMap(({ preedit }) => preedit.split(/(?<=[.?!])\s+/))
  .map((text) => text.split(" "))
  .filter(({ length }) => length >= 6);
const server = await startServer();

/** With `otherEdits`, each draft also holds a real paragraph with its real, heavy edit. */
async function simulate(seed: number, otherEdits: boolean): Promise<object> {
  const random: Random = seededRandom(`weeks-${seed}`);
  const pick = <Item>(items: Item[]): Item => items[Math.floor(random() * items.length)] as Item;
  const skill = `weeks-${seed}-${otherEdits}`;
  const promptFor = (author: string) => server.call("GET", `/v1/skills/${skill}/prompt?author=${author}`);
  await server.call("PUT", `/v1/skills/${skill}`, { content: "Write clearly.\n" });
  // No real time passes, so a trial's 28 days are expressed as a number of finals.
  await server.call("PATCH", `/v1/skills/${skill}/settings`, { trial_finals: 4 * FINALS_PER_WEEK });
  const paragraphs = shuffled(pairs, random);
  const editsByWeek: number[] = [];

  for (let week = 0; week < WEEKS; week++) {
    let edits = 0;
    for (let n = 0; n < FINALS_PER_WEEK; n++) {
      const [author, audience] = [pick(AUTHORS), pick(AUDIENCES)];
      const { prompt, assignment } = await promptFor(author);
      const { preedit, postedit } = paragraphs[
        (week * FINALS_PER_WEEK + n) % paragraphs.length
      ] as (typeof pairs)[number];
      const [draft, final] = [[preedit], [otherEdits ? postedit : preedit]] as [string[], string[]];
      for (const choices of SUBJECTS.filter(() => random() < SUBJECT_RATE)) {
        const first = pick(choices);
        const written = HABITS.find((habit) => habit.from === first && hasRule(prompt, habit, audience))?.to ?? first;
        const habit = HABITS.find((each) => each.from === written && holds(each, author, audience));
        const edited = habit && random() < FOLLOW_RATE ? habit.to : written;
        const words = pick(sentences);
        const at = 2 + Math.floor(random() * (words.length - 4));
        const sentence = (phrase: string): string => words.toSpliced(at, 0, phrase).filter(Boolean).join(" ");
        draft.push(sentence(written));
        final.push(sentence(edited));
        if (edited !== written) edits += 1;
      }
      // Backdated, so that each simulated week has its own dates.
      const finalized_at = new Date(Date.now() - (WEEKS - week) * 7 * 86_400_000 + n * 60_000).toISOString();
      const texts = { ai_draft: draft.join(" "), human_final: final.join(" ") };
      await server.call("POST", "/v1/drafts", {
        skill,
        assignment,
        author,
        context: { audience },
        finalized_at,
        ...texts,
      });
    }
    editsByWeek.push(edits);
    // No real time passes, so the analysis window is set to start at this simulated week.
    await server.call("PATCH", `/v1/skills/${skill}/settings`, { window_days: (WEEKS - week) * 7 + 1 });
    const job = await server.finish(await server.call("POST", `/v1/skills/${skill}/learn`));
    if (job.status !== "done") throw new Error(job.error);
    // The admin approves each frequent rule, since a swap such as "colleagues" for "folks" is never automatic.
    for (const { outcome, frequency, proposal_id } of job.result.patterns ?? []) {
      if (outcome === "proposed" && frequency >= 0.7) await server.call("POST", `/v1/proposals/${proposal_id}/approve`);
    }
  }

  const misplaced = new Set<string>();
  for (const author of AUTHORS) {
    // Several fetches, since a trial may still be running.
    for (const { prompt } of await Promise.all(Array.from({ length: 12 }, () => promptFor(author)))) {
      for (const audience of AUDIENCES) {
        const wrong = HABITS.filter((habit) => hasRule(prompt, habit, audience) !== holds(habit, author, audience));
        for (const { from } of wrong) misplaced.add(`${from}/${author}/${audience}`);
      }
    }
  }
  const { items: rules } = await server.call("GET", `/v1/skills/${skill}/rules`);
  const { items: trials } = await server.call("GET", `/v1/trials?skill=${skill}`);
  return {
    seed,
    "other edits": otherEdits,
    "habit edits by week": editsByWeek.join(" "),
    fewer: `${Math.round(100 * (1 - (editsByWeek.at(-1) ?? 0) / (editsByWeek[0] ?? 1)))}%`,
    misplaced: [...misplaced].join(" "),
    "other rules": rules.filter(
      (rule: { status: string; text: string }) =>
        rule.status === "standing" && !HABITS.some(({ from }) => rule.text.includes(from)),
    ).length,
    trials: trials
      .map(({ status }: { status: string }) => status)
      .reverse()
      .join(" "),
  };
}

const [firstSeed = 101, seeds = 5] = process.argv.slice(2).map(Number);
const rows = [];
for (let seed = firstSeed; seed < firstSeed + seeds; seed++)
  rows.push(await simulate(seed, false), await simulate(seed, true));
console.table(rows);
await server.close();
