// The dashboard's router, with its security headers and CSRF protection.

import { Hono, type MiddlewareHandler } from "hono";
import { every } from "hono/combine";
import { csrf } from "hono/csrf";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import { Problem } from "../lib/errors.ts";
import type { Env, WorkerContext } from "../platform/config/env.ts";
import { assets } from "./assets/index.ts";
import type { DashboardPage } from "./page.ts";
import { backupPage } from "./pages/admin/backup.tsx";
import { erasurePage } from "./pages/admin/erasure.tsx";
import { keysPage } from "./pages/admin/keys.tsx";
import { mailAddressesPage } from "./pages/admin/mail-addresses.tsx";
import { schedulePage } from "./pages/admin/schedule.tsx";
import { debateListPage } from "./pages/debates.tsx";
import { draftListPage, draftPage, skillDraftsPage } from "./pages/drafts.tsx";
import { unmatchedFinalListPage, unmatchedFinalPage } from "./pages/finals.tsx";
import { gridPage } from "./pages/grid/page.tsx";
import { jobPage } from "./pages/job/job.tsx";
import { jobListPage } from "./pages/job/list.tsx";
import { newSkillPage, overviewPage } from "./pages/overview.tsx";
import { proposalPage } from "./pages/proposals.tsx";
import { proposalListPage } from "./pages/review-queue.tsx";
import { outputsPage } from "./pages/run/outputs.tsx";
import { searchPage } from "./pages/search.tsx";
import { showSignIn, signIn, signOut } from "./pages/sign-in.tsx";
import { archivedChampionPage, championPage } from "./pages/skill/champion.tsx";
import { checksPage } from "./pages/skill/checks.tsx";
import { importPage } from "./pages/skill/import.tsx";
import { improvePage } from "./pages/skill/improve.tsx";
import { labelsPage } from "./pages/skill/labels.tsx";
import { newDraftPage } from "./pages/skill/new-draft.tsx";
import { evalRunsPage, scoresPage } from "./pages/skill/scores.tsx";
import { settingsPage } from "./pages/skill/settings.tsx";
import { summaryPage } from "./pages/skill/summary.tsx";
import { trialListPage, trialPage } from "./pages/skill/trials.tsx";
import { editPage, versionsPage } from "./pages/skill/versions.tsx";
import { spendCallsPage, spendJobsPage, spendTotalsPage } from "./pages/spend/pages.tsx";
import { taskListPage, taskPage } from "./pages/tasks.tsx";
import { notFoundPage, servePage } from "./serve.tsx";

const [NONE, SELF] = [["'none'"], ["'self'"]];

const securityHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    imgSrc: SELF,
    connectSrc: SELF,
    formAction: SELF,
    baseUri: NONE,
    frameAncestors: NONE,
  },
  // Under "no-referrer", browsers would also send `Origin: null` with the dashboard's own forms.
  referrerPolicy: "same-origin",
  xFrameOptions: "DENY",
  strictTransportSecurity: false,
});

const checkOrigin = csrf();

/** Rejects a form that was submitted from another site, and disables caching. */
const checkOriginAndDisableCaching: MiddlewareHandler = async (c, next) => {
  await checkOrigin(c, async () => {}).catch((error: unknown) => {
    const problem = new Problem(
      "forbidden",
      "This form was submitted from another site. Open the dashboard and submit it there.",
    );
    throw error instanceof HTTPException ? problem : error;
  });
  c.header("cache-control", "no-store");
  await next();
};

/** Gives every page a strict content security policy, CSRF protection and `Cache-Control: no-store`. */
const pageSecurity: MiddlewareHandler = every(securityHeaders, checkOriginAndDisableCaching);

/** Every page that requires signing in. */
const PAGES: DashboardPage[] = [
  ...[overviewPage, newSkillPage, keysPage],
  ...[summaryPage, editPage, versionsPage, labelsPage, checksPage, improvePage, settingsPage, trialListPage, trialPage],
  ...[proposalListPage, proposalPage],
  ...[draftListPage, skillDraftsPage, draftPage, newDraftPage],
  ...[importPage, unmatchedFinalListPage, unmatchedFinalPage, mailAddressesPage],
  ...[jobListPage, jobPage, outputsPage, scoresPage, evalRunsPage, gridPage],
  ...[searchPage, spendTotalsPage, spendJobsPage, spendCallsPage],
  ...[championPage, archivedChampionPage, debateListPage],
  ...[taskListPage, taskPage],
  ...[schedulePage, erasurePage, backupPage],
];

export const dashboard = new Hono<{ Bindings: Env }>();

for (const { path, type, content } of Object.values(assets)) {
  dashboard.get(path, (c) =>
    c.body(content, 200, {
      "content-type": `${type}; charset=utf-8`,
      "cache-control": "public, max-age=31536000, immutable",
      "x-content-type-options": "nosniff",
    }),
  );
}

dashboard.get("/sign-in", pageSecurity, showSignIn);
dashboard.post("/sign-in", pageSecurity, signIn);
dashboard.post("/sign-out", pageSecurity, signOut);
for (const page of PAGES) dashboard.on(["GET", "POST"], page.path, pageSecurity, (c) => servePage(page, c));

// For an unknown path, browsers get an HTML 404 page and other clients get the API's JSON error.
dashboard.use(
  async (c, next) => (isBrowserNavigation(c) ? next() : c.notFound()),
  pageSecurity,
  (c) => servePage(notFoundPage, c),
);

function isBrowserNavigation({ req }: WorkerContext): boolean {
  return req.method === "GET" && Boolean(req.header("accept")?.includes("text/html")) && !req.path.startsWith("/v1/");
}
