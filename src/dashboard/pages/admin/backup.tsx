// The Admin page for downloading a backup and for restoring one.

import { streamBackup } from "../../../features/backup/download.ts";
import { restoreFile, restoreStatus } from "../../../features/backup/restore.ts";
import { Problem } from "../../../lib/errors.ts";
import { pluralize } from "../../../lib/text/strings.ts";
import { dateOf } from "../../../lib/time.ts";
import { MAX_REQUEST_BYTES } from "../../../platform/config/fields.ts";
import { Card, Collapsible } from "../../components/blocks.tsx";
import { FileInput, Form } from "../../components/forms.tsx";
import { Notice } from "../../components/status.tsx";
import { Snippet } from "../../components/text.tsx";
import { fieldError } from "../../form-errors.ts";
import { type DashboardPage, paths } from "../../page.ts";
import { AdminHeading } from "./heading.tsx";

/**
 * The whole file is validated before anything is stored, so it must be uploaded in one request. One megabyte is left
 * for the rest of the form.
 */
const MAX_FILE_MB = MAX_REQUEST_BYTES / 2 ** 20 - 1;
const TOO_LARGE_MESSAGE = `The file is larger than ${MAX_FILE_MB} MB. Restore it with the command line.`;

const backupFileName = (): string => `whetstone-${dateOf(Date.now())}.jsonl`;

export const backupPage: DashboardPage = {
  path: "/backup",
  async view({ services, url }) {
    const status = await restoreStatus(services);
    const targetUrl = status === "has_data" ? "https://NEW_DEPLOYMENT" : url.origin;
    return {
      title: "Backup",
      section: "admin",
      body: (
        <>
          <AdminHeading path="/backup" subtitle="One file with everything that Whetstone has stored." />
          {status === "unfinished" && (
            <Notice tone="risky">
              A restore has begun here and has not finished, so the data is incomplete and scheduled work is paused. If
              the restore was interrupted, restore the same file again.
            </Notice>
          )}
          <div class="halves">
            <Card
              title="Download a backup"
              hint="The backup is a snapshot taken when you press the button. Apps and jobs keep running during the download."
            >
              <Form intent="download" submitLabel="Download the backup" kind="primary" isDownload />
              <p>
                The backup contains every skill with its versions, drafts, checks, jobs and champion, and the schedule.
                It contains people's texts, so keep it private. A later erasure does not delete anything from the
                backup.
              </p>
              <p>
                The backup contains no admin key, model key or other setting of the server. App keys are stored as
                hashes, and keep working after a restore.
              </p>
              <p class="hint">
                If the browser reports that the download failed, start it again. A restore refuses an incomplete file.
                For several gigabytes, use <code>whetstone export</code>.
              </p>
            </Card>
            <Card
              title="Restore a backup"
              hint="A restore needs an empty Whetstone. It never merges or overwrites data."
            >
              {status === "has_data" ? (
                <p>
                  This Whetstone has data, so nothing can be restored into it. Start another Whetstone with a new data
                  folder or a new deployment, and upload the file on its Backup page.
                </p>
              ) : (
                <Form intent="restore" submitLabel="Restore the backup" multipart>
                  <FileInput
                    name="file"
                    label="Backup file"
                    accept=".jsonl,.json,.txt"
                    hint={`Up to ${MAX_FILE_MB} MB. The whole file is checked first. After the restore, the backup's unfinished jobs and schedule continue, and may spend money.`}
                    limit={{ megabytes: MAX_FILE_MB, message: TOO_LARGE_MESSAGE }}
                  />
                </Form>
              )}
              <Collapsible summary="With the command line, for a file of any size" open>
                <h3>Into a new data folder</h3>
                <Snippet>{`whetstone restore ${backupFileName()} --data restored\nwhetstone serve --data restored`}</Snippet>
                <h3>Into an empty server, with its admin key in WHETSTONE_KEY</h3>
                <Snippet>{`WHETSTONE_URL=${targetUrl} whetstone restore ${backupFileName()}`}</Snippet>
              </Collapsible>
            </Card>
          </div>
        </>
      ),
    };
  },
  actions: {
    download: async ({ services }) => ({
      download: { name: backupFileName(), type: "application/jsonl", body: await streamBackup(services) },
    }),
    async restore({ services }, form) {
      const file = form.files.get("file");
      if (!file || file.size === 0) throw fieldError("file", "must be a file that is not empty");
      if (file.size > MAX_FILE_MB * 2 ** 20) throw new Problem("too_large", TOO_LARGE_MESSAGE);
      const recordCount = await restoreFile(services, { name: file.name, open: () => file.stream() });
      return {
        redirect: paths.overview(),
        notice: `Restored ${pluralize(recordCount, "record")} from the backup.`,
      };
    },
  },
};
