/** A call that failed: the service's problem, or the reason why no answer came. */
export class WhetstoneError extends Error {
  override readonly name = "WhetstoneError";
  /** The HTTP status, or 0 where no usable answer came. */
  readonly status: number;
  /** The cause and the mend. */
  readonly detail: string;
  /** How long the service asked to be left alone. */
  readonly retryAfterMs: number | undefined;

  constructor(
    status: number,
    detail: string,
    { cause, retryAfterMs }: { cause?: unknown; retryAfterMs?: number } = {},
  ) {
    super(detail, cause === undefined ? undefined : { cause });
    this.status = status;
    this.detail = detail;
    this.retryAfterMs = retryAfterMs;
  }

  /** The service is down or busy, so the same call may work later. A refused key or input is not transient. */
  get isTransient(): boolean {
    return [0, 408, 429].includes(this.status) || this.status >= 500;
  }
}
