import {
  removeSchedule,
  requireSchedule,
  saveSchedule,
  scheduleSchema,
} from "../../features/optimize/batches/schedule.ts";
import { route } from "../route.ts";

export const scheduleRoutes = [
  route({
    method: "PUT",
    path: "/schedule",
    summary: "Set which skills are optimised unattended, when, and for how much",
    body: scheduleSchema,
    handle: ({ services, body }) => saveSchedule(services, body),
  }),
  route({
    method: "GET",
    path: "/schedule",
    summary: "Get the schedule of round batches",
    handle: ({ services }) => requireSchedule(services),
  }),
  route({
    method: "DELETE",
    path: "/schedule",
    summary: "Start no more round batches",
    handle: ({ services }) => removeSchedule(services),
  }),
];
