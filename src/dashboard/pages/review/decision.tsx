import type { FC } from "hono/jsx";
import { Problem } from "../../../lib/errors.ts";
import { filledTextField, reasonField } from "../../../platform/config/fields.ts";
import { rewordable } from "../../../skills/change.ts";
import { approveProposal, rejectProposal } from "../../../skills/proposals/decide.ts";
import { type Proposal, requireProposal } from "../../../skills/proposals/proposal.ts";
import { labelOf } from "../../components/badge.tsx";
import { Card, Facts } from "../../components/blocks.tsx";
import { Input, TextArea } from "../../components/fields.tsx";
import { Form } from "../../components/form.tsx";
import { When } from "../../components/text.tsx";
import { paths } from "../../paths.ts";
import { type Action, ADMIN, type Outcome } from "../../screen.ts";
import { read } from "../../typed.ts";

const HINTS: Partial<Record<Proposal["status"], string>> = {
  pending: "Approving applies it to the live version. You can roll that back.",
  held: "It goes live by itself when the running trial ends. Approving it now ends the trial.",
};

export const Decision: FC<{ proposal: Proposal }> = ({ proposal }) => {
  const { status, skill, layer, version, changes, decided_by, decided_at, decision_reason } = proposal;
  const only = rewordable(changes);
  return HINTS[status] ? (
    <Card title="Your decision" hint={HINTS[status]}>
      <div class="buttons">
        <Form intent="approve" submit="Approve" kind="primary" />
        <Form intent="reject" submit="Reject" kind="danger" confirm="Reject it? It will not be proposed again." />
      </div>
      {only?.new_text && (
        <Form intent="reword" submit="Approve my wording" fold="Reword it first">
          <TextArea name="new_text" label="Your wording" value={only.new_text} required />
        </Form>
      )}
      <Form intent="explain" submit="Reject with this reason" kind="danger" fold="Reject it and say why">
        <Input name="reason" label="Reason" required />
      </Form>
    </Card>
  ) : (
    <Card
      title={labelOf(status)}
      hint={<Facts of={[decided_by && `By ${decided_by}`, decided_at && <When at={decided_at} />]} />}
    >
      {decision_reason && <p>{decision_reason}</p>}
      <div class="buttons">
        {version && (
          <a class="button" href={paths.version(skill, version, layer)}>
            See version {version}
          </a>
        )}
        <a class="button" href="/proposals">
          What else waits
        </a>
      </div>
    </Card>
  );
};

const approved = ({ version }: Proposal): Outcome => ({ notice: `Approved. It went into version ${version}.` });

/** Deciding the same way twice is no error, but the second person's words would be dropped unsaid. */
const whileOpen =
  (action: Action): Action =>
  async (visit, typed) => {
    const { status, decided_by } = await requireProposal(visit.services, visit.id);
    if (status === "pending" || status === "held") return action(visit, typed);
    throw new Problem(409, `This proposal was already ${status} by ${decided_by}, so your words were not used.`);
  };

const reword: Action = async ({ services, id }, typed) => {
  const new_text = read(filledTextField(), typed.text("new_text"), "Your wording");
  return approved(await approveProposal(services, id, { author: ADMIN, new_text }));
};

const reject: Action = async ({ services, id }, typed) => {
  await rejectProposal(services, id, {
    author: ADMIN,
    reason: read(reasonField.optional(), typed.optional("reason"), "The reason"),
  });
  return { notice: "Rejected. The skill stays as it is." };
};

export const decisionActions: Record<string, Action> = {
  approve: async ({ services, id }) => approved(await approveProposal(services, id, { author: ADMIN })),
  reword: whileOpen(reword),
  reject,
  explain: whileOpen(reject),
};
