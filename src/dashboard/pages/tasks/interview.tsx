import type { FC } from "hono/jsx";
import type { Task } from "../../../features/tasks/store.ts";
import { Card } from "../../components/blocks.tsx";
import { Check, TextArea } from "../../components/fields.tsx";
import { Form } from "../../components/form.tsx";
import { Bullets, Text } from "../../components/text.tsx";
import { percent } from "../../format.ts";

export const Interview: FC<{ task: Task }> = ({ task: { request, interview, questions, round } }) => {
  const latest = interview.at(-1);
  return (
    <Card
      id="interview"
      title="The interview"
      hint={latest && `A model rates the request as ${percent(1 - latest.ambiguity)} clear.`}
    >
      <h3>You asked</h3>
      <Text>{request}</Text>
      {interview.flatMap((turn) =>
        turn.answer === null
          ? []
          : [
              <h3>Whetstone asked</h3>,
              <Bullets of={turn.questions} />,
              <h3>You answered</h3>,
              <Text>{turn.answer}</Text>,
            ],
      )}
      {round !== null && (
        <>
          <h3>Whetstone asks</h3>
          <Bullets of={questions} />
          <Form intent="answer" submit="Send the answer" kind="primary" hidden={{ round }}>
            <TextArea name="answer" label="Your answer" />
            <Check name="go_on" label="Ask no more, and go on with what is known" />
          </Form>
        </>
      )}
    </Card>
  );
};
