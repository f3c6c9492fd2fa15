import { strToU8, zipSync } from "fflate";

const escapeXml = (text) => text.replace(/[&<]/g, (mark) => `&#${mark.charCodeAt(0)};`);

/** A number is stored as one, and `{ date: serial }` as a number with a date format. */
function cellXml(value, reference) {
  if (value === null) return "";
  if (typeof value === "string") return `<c r="${reference}" t="inlineStr"><is><t>${escapeXml(value)}</t></is></c>`;
  return `<c r="${reference}" s="${value.date ? 1 : 0}"><v>${value.date ?? value}</v></c>`;
}

/** An .xlsx file with these sheets, each a list of rows. */
export function workbook(sheets) {
  const each = (toXml) => Object.keys(sheets).map((name, index) => toXml(name, index + 1));
  const relationships = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
  const rowXml = (cells, row) =>
    `<row r="${row + 1}">${cells.map((cell, at) => cellXml(cell, String.fromCharCode(65 + at) + (row + 1))).join("")}</row>`;
  const files = [
    [
      "xl/workbook.xml",
      `<workbook xmlns:r="${relationships}"><sheets>${each((name, n) => `<sheet name="${name}" sheetId="${n}" r:id="r${n}"/>`).join("")}</sheets></workbook>`,
    ],
    [
      "xl/_rels/workbook.xml.rels",
      `<Relationships>${each((_, n) => `<Relationship Id="r${n}" Type="${relationships}/worksheet" Target="worksheets/sheet${n}.xml"/>`).join("")}<Relationship Id="s" Type="${relationships}/styles" Target="styles.xml"/></Relationships>`,
    ],
    ["xl/styles.xml", '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>'],
    ...each((name, n) => [
      `xl/worksheets/sheet${n}.xml`,
      `<worksheet><sheetData>${sheets[name].map(rowXml).join("")}</sheetData></worksheet>`,
    ]),
  ];
  return zipSync(Object.fromEntries(files.map(([path, xml]) => [path, strToU8(xml)])));
}
