// The page that imports a spreadsheet of past drafts. The file is kept in a hidden form field until the person
// confirms, so nothing is stored before they have seen the preview.

import type { Child, FC } from "hono/jsx";
import { type ColumnMap, type DraftField, guessColumns, mapColumns } from "../../../features/import/columns.ts";
import type { ImportOptions } from "../../../features/import/drafts.ts";
import type { UploadedTable, UploadPlan } from "../../../features/import/upload.ts";
import { startAnalysis } from "../../../features/learn/start.ts";
import { Problem } from "../../../lib/errors.ts";
import { oneLine, pluralize, truncate } from "../../../lib/text/strings.ts";
import { Card } from "../../components/blocks.tsx";
import { Checkbox, FieldRow, FileInput, Form, Select } from "../../components/forms.tsx";
import { Row, Rows } from "../../components/lists.tsx";
import { Notice } from "../../components/status.tsx";
import { Text } from "../../components/text.tsx";
import type { FormValues } from "../../form-input.ts";
import { type ActionResult, paths } from "../../page.ts";
import { type SkillPageRequest, skillPage } from "./tabs.tsx";

/** Small enough that the file still fits in a request after base64 encoding. */
const MAX_FILE_MB = 4;
const TOO_LARGE_MESSAGE = `The file is larger than ${MAX_FILE_MB} MB. Split it, or use whetstone import.`;
const PREVIEW_ROWS = 5;
const TEXT_EXCERPT_CHARS = 240;
const CELL_EXCERPT_CHARS = 40;
const FIELD_LABELS = {
  ...{ ai_draft: "Draft", human_final: "Final", input: "Input", author: "Author", finalized_at: "Date sent" },
  ...{ feedback_rating: "Rating", feedback_comment: "Comment", id: "Id", format: "Format", skill: "Skill" },
} satisfies Partial<Record<DraftField, string>>;
const FIELDS = Object.keys(FIELD_LABELS) as (keyof typeof FIELD_LABELS)[];
const DATE_ORDER_OPTIONS: [string, string][] = [
  ["", "Not needed"],
  ["dmy", "dmy, as in 31/01/2026"],
  ["mdy", "mdy, as in 01/31/2026"],
];

/** The spreadsheet parsers are large, so they are not loaded when the Worker starts. */
const loadImporter = (): Promise<typeof import("../../../features/import/upload.ts")> =>
  import("../../../features/import/upload.ts");

interface Upload {
  /** The hidden form fields that carry the file, in base64, to the next step. */
  fileFields: { file_name: string; file_data: string };
  sheet: UploadedTable;
  headers: string[];
  options: ImportOptions & { map: ColumnMap };
}

/**
 * In the first step, reads the uploaded file and guesses which column holds each field of a draft. In later steps,
 * reads the file from the hidden field and uses the columns that the person chose.
 */
async function readUploadForm(skill: string, form: FormValues): Promise<Upload> {
  const file = form.files.get("file");
  if (file && file.size > MAX_FILE_MB * 2 ** 20) throw new Problem("too_large", TOO_LARGE_MESSAGE);
  const bytes = file ? await file.bytes() : fromBase64(form.text("file_data"));
  if (bytes.length === 0) throw new Problem("invalid_input", "Choose a file that is not empty.");
  const file_name = file?.name ?? form.text("file_name");
  const sheet = await (await loadImporter()).readUpload(file_name, bytes);
  const headers = sheet.rows[0]?.columnNames ?? [];
  // The form has a <select> named after each field of a draft. Its value is the index of the chosen column.
  const chosenHeader = (field: string): string => (form.optionalText(field) && headers[Number(form.text(field))]) || "";
  const columnMap = file
    ? guessColumns(headers)
    : Object.fromEntries(FIELDS.map((field) => [field, chosenHeader(field)]));
  const dateOrder = (["dmy", "mdy"] as const).find((order) => order === form.text("date_order"));
  return {
    fileFields: { file_name, file_data: bytes.toBase64() },
    sheet,
    headers,
    options: { skill, map: columnMap, dateOrder },
  };
}

function fromBase64(text: string): Uint8Array {
  try {
    return Uint8Array.fromBase64(text);
  } catch {
    throw new Problem("malformed_request", "The file was damaged when the form was sent. Upload it again.");
  }
}

/** For each field of a draft, the index of its column as a string, or an empty string if it has no column. */
function columnChoicesOf({ headers, options }: Upload): Record<string, string> {
  try {
    const fieldByColumn = mapColumns(headers, options.map);
    return Object.fromEntries(
      FIELDS.map((field) => [field, fieldByColumn.includes(field) ? `${fieldByColumn.indexOf(field)}` : ""]),
    );
  } catch {
    // The chosen columns conflict. The preview reports that error, and the form keeps the person's choices.
    return Object.fromEntries(
      FIELDS.map((field) => [field, options.map[field] ? `${headers.indexOf(options.map[field])}` : ""]),
    );
  }
}

async function planImport({ services }: SkillPageRequest, upload: Upload): Promise<UploadPlan> {
  const { ai_draft: draftColumn, human_final: finalColumn } = columnChoicesOf(upload);
  if (!draftColumn || !finalColumn)
    throw new Problem("invalid_input", "Choose the columns of the draft and the final.");
  return (await loadImporter()).planUpload(services, upload.sheet, upload.options);
}

const shorten = (value: unknown, length: number = TEXT_EXCERPT_CHARS): string =>
  truncate(oneLine(String(value ?? "")), length);

const ColumnChooser: FC<{ upload: Upload }> = ({ upload }) => {
  const { headers, sheet, fileFields, options } = upload;
  const choices = columnChoicesOf(upload);
  const columnOptions = headers.flatMap((name, column): [number, string][] => {
    const example = shorten(sheet.rows[0]?.values[column], CELL_EXCERPT_CHARS);
    return name ? [[column, example ? `${name} (${example})` : name]] : [];
  });
  const columnSelect = (field: (typeof FIELDS)[number]): Child => (
    <Select
      name={field}
      label={FIELD_LABELS[field]}
      value={choices[field]}
      options={[["", "No column"], ...columnOptions]}
    />
  );
  return (
    <Card title="Which column is which?" hint={`${fileFields.file_name} has ${pluralize(sheet.rows.length, "row")}.`}>
      <Form intent="preview" submitLabel="Update the preview" hiddenFields={fileFields} multipart>
        <FieldRow>
          {FIELDS.map(columnSelect)}
          <Select name="date_order" label="Date order" value={options.dateOrder} options={DATE_ORDER_OPTIONS} />
        </FieldRow>
      </Form>
    </Card>
  );
};

const Preview: FC<{ upload: Upload; plan: UploadPlan; canLearn: boolean }> = ({ upload, plan, canLearn }) => {
  const { drafts, added, updated, already_there } = plan;
  const choices = columnChoicesOf(upload);
  const metadataFields = FIELDS.filter((field) => choices[field] && field !== "ai_draft" && field !== "human_final");
  const { skippedSheets } = upload.sheet;
  const hidden = { ...upload.fileFields, ...choices, date_order: upload.options.dateOrder ?? "" };
  return (
    <Card
      title="Preview"
      hint={`${added} new, ${updated} to update and ${already_there} already stored. Nothing is stored until you import.`}
    >
      {skippedSheets.length > 0 && <p>These sheets have other columns, and are skipped: {skippedSheets.join(", ")}.</p>}
      <Rows>
        {drafts.slice(0, PREVIEW_ROWS).map(({ draft }, index) => (
          <Row
            title={`${index + 1} of ${pluralize(drafts.length, "draft")}`}
            meta={metadataFields.map(
              (field) => draft[field] != null && `${FIELD_LABELS[field]}: ${shorten(draft[field], CELL_EXCERPT_CHARS)}`,
            )}
          >
            <div class="halves">
              <Text>{`Draft: ${shorten(draft.ai_draft)}`}</Text>
              <Text>{draft.human_final ? `Final: ${shorten(draft.human_final)}` : "No final yet"}</Text>
            </div>
          </Row>
        ))}
      </Rows>
      <Form
        intent="import"
        submitLabel={`Import ${pluralize(drafts.length, "draft")}`}
        kind="primary"
        hiddenFields={hidden}
        multipart
      >
        {canLearn && <Checkbox name="learn" label="Learn from them straight away" checked />}
      </Form>
    </Card>
  );
};

async function previewImport(request: SkillPageRequest, form: FormValues): Promise<ActionResult> {
  const upload = await readUploadForm(request.name, form);
  const previewOrError = await planImport(request, upload).then(
    (plan) => <Preview upload={upload} plan={plan} canLearn={Boolean(request.live)} />,
    (error: unknown) => {
      if (!(error instanceof Problem)) throw error;
      return (
        <Notice tone="failed" role="alert">
          {error.message}
        </Notice>
      );
    },
  );
  return {
    nextStep: (
      <>
        <ColumnChooser upload={upload} />
        {previewOrError}
      </>
    ),
  };
}

export const importPage = skillPage({
  tab: "drafts",
  subpath: "/import",
  view: async ({ nextStep }) =>
    nextStep ?? (
      <Card title="Import a spreadsheet" hint="One row for each past draft, with the text that a person sent.">
        <Form intent="preview" submitLabel="Continue to the columns" kind="primary" multipart>
          <FileInput
            name="file"
            label="File"
            accept=".xlsx,.csv,.tsv,.txt"
            limit={{ megabytes: MAX_FILE_MB, message: TOO_LARGE_MESSAGE }}
            hint={`Excel or CSV, up to ${MAX_FILE_MB} MB, with a header row. Dates with no time zone are read as UTC.`}
          />
        </Form>
      </Card>
    ),
  actions: {
    preview: previewImport,
    async import(request, form) {
      const { services, name } = request;
      const plan = await planImport(request, await readUploadForm(name, form));
      const { added, updated, already_there } = await (await loadImporter()).applyUpload(services, plan);
      const notice = `Added ${pluralize(added, "draft")}, updated ${updated}, and found ${already_there} already stored.`;
      if (!form.has("learn")) return { notice, redirect: paths.skillTab(name, "drafts") };
      return { notice, redirect: paths.job((await startAnalysis(services, name, {})).id) };
    },
  },
});
