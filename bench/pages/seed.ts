// Fills a server, through its API, with invented data for every page of the dashboard.
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { DAY } from "../../src/lib/time.ts";
import type { Json, Server } from "../server.ts";
import { REPLY, SIMULATED } from "./model.ts";

export const SKILL = "example-support-email";
export const MARKUP = `<img src=x onerror="document.title='ran'"></textarea><script>document.title='ran'</script>`;
const KOREAN = "고객-안내";

const example = (name: string): string =>
  readFileSync(new URL(`../../examples/support-email/${name}`, import.meta.url), "utf8");
const exampleDrafts: Json[] = parse(example("drafts.yaml"));

export async function loadExample({ call }: Server): Promise<void> {
  await call("PUT", `/v1/skills/${SKILL}`, { content: example("SKILL.md") });
  await call("PATCH", `/v1/skills/${SKILL}/settings`, { model_analysis: false });
  await call(
    "POST",
    "/v1/drafts/batch",
    exampleDrafts.map((draft) => ({ ...draft, skill: SKILL, version: 1 })),
  );
}

/** Stores the simulator's skill with its checklist and cases. */
export async function loadSimulated(
  { call }: Server,
  name: string,
  { content, checklist, cases }: Json,
): Promise<void> {
  await call("PUT", `/v1/skills/${name}`, { content });
  await call("PATCH", `/v1/skills/${name}/settings`, { models: SIMULATED });
  await call("PUT", `/v1/skills/${name}/checklist`, checklist);
  await call("PUT", `/v1/skills/${name}/cases`, cases);
}

function koreanDrafts(): object[] {
  const things = ["주전자", "프라이팬", "도마", "냄비", "국자", "접시", "찻잔", "가위", "쟁반", "저울", "수저", "물병"];
  return Array.from({ length: 96 }, (_, n) => {
    const [thing, weeksAgo] = [things[n % 12], 7 - Math.floor(n / 12)];
    const core = `주문하신 ${thing} 상품은 오늘 발송됩니다. 배송 조회는 주문 내역에서 하실 수 있습니다.`;
    const ai_draft = `안녕하십니까, 고객님.\n\n${n % 8 < 8 - weeksAgo ? "" : "불편을 드려 대단히 죄송합니다. "}${core}`;
    const finalized_at = new Date(Date.now() - weeksAgo * 7 * DAY).toISOString();
    return {
      skill: KOREAN,
      author: "지수",
      input: `${thing} 언제 오나요?`,
      ai_draft,
      human_final: `안녕하세요, 고객님.\n\n${core}`,
      finalized_at,
    };
  });
}

/** Returns the path of each page, keyed by a descriptive name. */
export async function seed(server: Server, sim: Json): Promise<Record<string, string>> {
  const { call, finish } = server;
  const run = async (path: string, body?: object): Promise<Json> => finish(await call("POST", `/v1${path}`, body));
  const skill = `/skills/${SKILL}`;

  await loadExample(server);
  const learned = await run(`${skill}/learn`);
  const proposalThatWas = (wanted: string): string =>
    learned.result.patterns.find(({ outcome }: Json) => outcome === wanted).proposal_id;
  const trial = await call("POST", `/v1${skill}/trials`, { control: 1, candidate: 2 });
  const arms = exampleDrafts.flatMap(({ ai_draft, human_final }) => [
    { ai_draft, human_final, assignment: `v1.${trial.id}` },
    { ai_draft: human_final.replace("Thanks", "Many thanks"), human_final, assignment: `v2.${trial.id}` },
  ]);
  await call(
    "POST",
    "/v1/drafts/batch",
    arms.map((draft) => ({ ...draft, skill: SKILL, author: "ana" })),
  );

  await call("PUT", `/v1/skills/${KOREAN}`, {
    content: "# 고객 안내 메일\n\n- 고객의 질문에 먼저 답합니다.\n- 다음 단계를 알려 줍니다.\n",
  });
  await call("PATCH", `/v1/skills/${KOREAN}/settings`, { model_analysis: false });
  await call("POST", "/v1/drafts/batch", koreanDrafts());
  await run(`/skills/${KOREAN}/learn`);
  await call("PUT", `/v1/skills/markup`, { content: `${MARKUP}\n${"x".repeat(300)}\n`, reason: MARKUP });
  const marked = await call("POST", "/v1/drafts", {
    skill: "markup",
    id: MARKUP,
    author: MARKUP,
    input: MARKUP,
    ai_draft: MARKUP,
    human_final: `<b>Hi</b> ${MARKUP}`,
  });
  const open = await call("POST", `/v1${skill}/generate`, { input: "My kettle's lid is dented." });

  await loadSimulated(server, "simulated-replies", sim.reset({ seed: 3 }).task);
  const optimised = await run("/skills/simulated-replies/optimize", { budget_usd: 2, seed: 3 });
  const scored = await run("/skills/simulated-replies/eval", { against: { version: 1 } });
  const tested = await call("GET", `/v1/jobs/${optimised.id}/samples?phase=test_best`);

  let measured = await run("/skills/markup/optimize", { metric: { goal: "Length" }, rounds: 4 });
  for (let turn = 0; measured.status === "waiting"; turn++) {
    const { key, round, content } = measured.waiting_for;
    measured = await run(`/jobs/${measured.id}/measurements`, {
      key,
      value: round === 2 ? "no number" : content.length + (turn % 3),
    });
  }

  await call("PUT", `/v1${skill}/champion`, {
    output: "Hi Mina, a new lid is coming.",
    input: "My lid is dented.",
    axes: ["clarity", "tone"],
  });
  const match = await run(`${skill}/challenges`, { output: REPLY });
  await run(`${skill}/challenges`, { output: "Sorry." });
  const archive = await call("GET", `/v1${skill}/champion/archive`);
  const debate = await run("/debates", { task: "Tell a customer that a new lid is on its way.", rounds: 4 });
  const failed = await run("/tasks", { request: "Write a note for Friday.", budget_usd: 0.0001 });
  const done = await run("/tasks", { request: "Tell Mina that her new lid comes on Friday." });
  const asking = await run("/tasks", { request: "Write a note about the delay." });
  const adopted = await run(`/tasks/${done.id}/adopt`, { count: 3 });
  await call("PUT", `/v1${skill}/checklist`, {
    items: [
      { id: "answer", question: "Does it answer first?" },
      { id: "short", words: { max: 28 } },
    ],
  });
  await call("POST", `/v1${skill}/cases/captured`, { count: 4 });
  const drafted = await run(`${skill}/cases/draft`, { count: 3 });
  await call("PATCH", `/v1${skill}/settings`, { model_analysis: true });
  const agreement = await run(`${skill}/agreement`, { count: 6 });
  // This hour has already begun, so the first batch is tomorrow's.
  await call("PUT", "/v1/schedule", {
    skills: [SKILL, "simulated-replies", "markup"],
    hours: [new Date().getUTCHours()],
  });
  const erased = await run("/erasures", { author: "nobody" });
  await call("PUT", `/v1${skill}?layer=ana`, { content: "- Sign off with Cheers. (auto: 2027-01-04)\n" });
  await call("POST", "/v1/keys", { name: "helpdesk", skills: [SKILL] });
  await call("POST", "/v1/mail-addresses", { mailbox: "finals@example.com", skill: SKILL });
  await call("POST", "/v1/finals", { skill: SKILL, author: "mina", human_final: "Thanks, I will call you on Friday." });

  const tabs = [
    "edit",
    "versions",
    "labels",
    "drafts",
    "drafts/new",
    "checks",
    "improve",
    "trials",
    "champion",
    "settings",
  ];
  const jobs = { learned, scored, optimised, measured, match, debate, adopted, drafted, agreement, erased };
  for (const [name, job] of Object.entries({ ...jobs, done })) {
    if (job.status !== "done") throw new Error(`The job "${name}" ended as ${job.status}: ${job.error}`);
  }
  return {
    overview: "/",
    ...Object.fromEntries(
      ["new-skill", "proposals", "drafts", "jobs", "tasks", "debates", "keys"].map((page) => [page, `/${page}`]),
    ),
    skill,
    ...Object.fromEntries(tabs.map((tab) => [`skill ${tab}`, `${skill}/${tab}`])),
    "author's layer": `${skill}?layer=ana`,
    "applied proposals": "/proposals?status=applied",
    "skill open drafts": `${skill}/drafts?final=none`,
    "skill import": `${skill}/drafts/import`,
    "unmatched finals": "/finals",
    "unmatched final": `/finals/${(await call("GET", "/v1/finals")).items[0].id}`,
    "mail addresses": "/mail-addresses",
    schedule: "/schedule",
    "schedule checked": "/schedule?check=skills",
    erasure: "/erasure",
    backup: "/backup",
    "skill in Korean": `/skills/${KOREAN}`,
    "skill with markup": "/skills/markup",
    "skill ready to optimise": "/skills/simulated-replies/improve",
    "former champion": `${skill}/champion/archive/${archive.items[0].id}`,
    "risky rule": `/proposals/${proposalThatWas("proposed")}`,
    "safe rule": `/proposals/${proposalThatWas("applied")}`,
    "optimised text": `/proposals/${optimised.result.proposal.id}`,
    redline: "/drafts/example-01",
    "draft with markup": `/drafts/${encodeURIComponent(marked.id)}`,
    "open draft": `/drafts/${open.id}`,
    trial: `/trials/${trial.id}`,
    ...Object.fromEntries(Object.entries(jobs).map(([name, { id }]) => [`job ${name}`, `/jobs/${id}`])),
    scores: "/skills/simulated-replies/scores",
    "runs of an eval": `/jobs/${scored.id}/runs`,
    outputs: `/jobs/${optimised.id}/outputs`,
    "tested case": `/jobs/${optimised.id}/outputs?case=${tested.items[0].case_id}`,
    "kept rounds": `/jobs/${optimised.id}?rounds=kept`,
    "grid of a run": `/jobs/${optimised.id}/grid?outputs=open`,
    "grid of an eval": `/jobs/${scored.id}/grid?show=failures`,
    "filtered jobs": "/jobs?skill=simulated-replies&kind=optimize&status=done",
    spend: "/spend",
    "spend by job": "/spend/jobs?purpose=judge",
    "model calls": "/spend/calls",
    "search with matches": "/search?q=lid",
    "search with markup": `/search?q=${encodeURIComponent("<img")}`,
    "search without matches": "/search?q=zeppelin",
    "search in Korean": `/search?q=${encodeURIComponent("주전자")}`,
    "task asking": `/tasks/${asking.id}`,
    "task done": `/tasks/${done.id}`,
    "task failed": `/jobs/${failed.id}`,
  };
}
