import { Problem } from "../../lib/errors.ts";
import { Heading } from "../components/blocks.tsx";
import type { Screen, View } from "../screen.ts";

export const missing: Screen = {
  path: "*",
  view: () => Promise.reject(new Problem(404, "There is no page at this address.")),
};

export function errorView({ status, message }: Problem): View {
  const title = status === 404 ? "Not found" : "This page cannot be shown";
  return {
    title,
    body: (
      <Heading title={title} below={message}>
        <a class="button" href="/">
          Go to the overview
        </a>
      </Heading>
    ),
  };
}
