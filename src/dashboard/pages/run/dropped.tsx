import type { FC } from "hono/jsx";
import type { JobView } from "../../../platform/jobs/jobs.ts";
import { Notice } from "../../components/notice.tsx";

export const Dropped: FC<{ job: JobView }> = ({ job }) =>
  job.dropped_at ? (
    <Notice tone="plain">
      Retention or an erasure has dropped this run's outputs and the judge's reasons. Its scores stay.
    </Notice>
  ) : null;
