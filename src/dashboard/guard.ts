import type { MiddlewareHandler } from "hono";
import { every } from "hono/combine";
import { csrf } from "hono/csrf";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import { Problem } from "../lib/errors.ts";

const [NONE, SELF] = [["'none'"], ["'self'"]];

const headers = secureHeaders({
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
  // With no referrer at all, a browser would also hide the Origin of our own forms.
  referrerPolicy: "same-origin",
  xFrameOptions: "DENY",
  strictTransportSecurity: false,
});

const checkOrigin = csrf();

const ownFormsOnly: MiddlewareHandler = async (c, next) => {
  await checkOrigin(c, async () => {}).catch((error: unknown) => {
    const refusal = new Problem(403, "This form was sent from another site. Open the dashboard and send it there.");
    throw error instanceof HTTPException ? refusal : error;
  });
  c.header("cache-control", "no-store");
  await next();
};

/** What every page gets: a strict content security policy, no caching, and no posts from other sites. */
export const guard: MiddlewareHandler = every(headers, ownFormsOnly);
