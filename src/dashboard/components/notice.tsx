import type { FC, PropsWithChildren } from "hono/jsx";
import { withoutCalls } from "../format.ts";
import type { Tone } from "./badge.tsx";

export const Notice: FC<PropsWithChildren<{ tone: Tone; role?: "alert" | "status" }>> = ({ tone, role, children }) => (
  <div class={`notice ${tone}`} role={role}>
    <div>{children}</div>
  </div>
);

export const Warnings: FC<{ of: string[] }> = ({ of }) => (
  <>
    {of.map((warning) => (
      <Notice tone="risky">{withoutCalls(warning)}</Notice>
    ))}
  </>
);
