import type { Problem } from "../../problem.ts";
import { Heading } from "../components/blocks.tsx";
import type { View } from "../screen.ts";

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
