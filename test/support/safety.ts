/** Answers the optimiser's screening call and its meaning check. It objects only to what `isAimedAtJudge` picks. */
export function safetyReply({ fields, user }, isAimedAtJudge = (_text) => false) {
  if (fields.includes("changes_meaning")) return { reason: "Only wording.", category: "style", changes_meaning: "no" };
  const additions = Array.from(user.matchAll(/<(addition_\d+)>(.*?)<\/\1>/gs), ([, id, text]) => ({
    id,
    reason: "Read it.",
    kind: isAimedAtJudge(text) ? "note_to_judge" : "task_guidance",
  }));
  return { additions };
}
