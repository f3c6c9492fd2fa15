// Patterns for street addresses. An address is a street name and a house number. It must also have a postcode or a word
// for "street", so that "Figure 3" does not match. Languages order these parts differently, so there is one pattern for
// each order. Every quantifier is bounded, to limit backtracking.

const re = String.raw;

/**
 * A pattern for any word in these space-separated lists: lower case, capitalised or upper case, in NFC or NFD. The `i`
 * flag cannot be used because names are recognised by their capitals, and V8 ignores `(?i:)` in parts of a pattern this
 * large.
 */
function anyOf(...lists: string[]): string {
  const words = lists
    .flatMap((list) => list.split(" "))
    .flatMap((word) => [word, word.charAt(0).toUpperCase() + word.slice(1), word.toUpperCase()])
    .flatMap((word) => [word, word.normalize("NFD")]);
  const longestFirst = [...new Set(words)].sort((a, b) => b.length - a.length);
  return `(?:${longestFirst.join("|").replaceAll(".", re`\.`)})`;
}

const WORD_START = re`(?<![\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{M}\d])`;
const WORD_END = re`(?![\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{M}\d])`;
const LETTER = re`[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{M}]`;
const REST_OF_WORD = `(?:${LETTER}|['’-]){0,30}`;
const PROPER_NOUN = re`\p{Lu}(?:${LETTER}{0,3}\.(?=[ -]?\p{Lu})|${REST_OF_WORD})`;
/** An article, preposition or title inside a name, such as "de la" in "rue de la Paix". */
const PARTICLE = re`(?:${anyOf("de du des la le les au aux à et en del las los el y di da do das dos e della delle dello dei degli al alla ai van der den het ten von im. św. gen. cel lui")} |[a-z]{1,4}['’])`;
/** Streets are also named after dates: "rue du 8 Mai 1945". */
const STREET_NAME = re`(?:${PARTICLE}{0,3}(?:\d{1,2}(?:er|\.?[ºª]|-?го|-?[яй])? ${PARTICLE}?)?${PROPER_NOUN}(?: ?${PARTICLE}{0,3}${WORD_START}${PROPER_NOUN}){0,4})`;
const LOWER_CASE_NAME = re`${PARTICLE}{0,3}${LETTER}{2}${REST_OF_WORD}`;
/** One of the words before the last word of a street name, such as "Berliner" in "Berliner Straße". */
const LEADING_WORD = `(?:${PROPER_NOUN} ${PARTICLE}{0,2})`;
const SEPARATOR = re`(?:,? |,|,? ?\r?\n| [-–] )`;

const HOUSE_NUMBER = re`\d{1,5}(?:[A-Za-zА-Яа-я]| ?(?:bis|ter)| [A-Ha-h](?=,|\.| \d))?(?: ?[-/] ?\d{1,4}[A-Za-z]?){0,2}${WORD_END}(?![.,:]\d| ?[%€$£])`;
const NUMBER_SIGN = `(?:${anyOf("n. nº n° n.º no. no: no nr. nr núm. número numero bloc # № д. дом буд. будинок č. αρ.")} ?)`;
const TRAILING_HOUSE_NUMBER = `(?:,? |,)(?:${NUMBER_SIGN}?${HOUSE_NUMBER}|s/n|S/N)`;

/** Words for a part of a building, such as a flat or a floor. */
const FLAT_OR_FLOOR_WORD = anyOf(
  "apt apartment suite ste unit floor flat room studio appt app bât bâtiment étage bte bus whg wohnung og stock top",
  "piso planta puerta esc escalera depto dpto apto apartamento andar bloco casa sala int interno piano scala",
  "m lok lgh leil etg sal bl bloc sc et ap em ajtó kat daire кв квартира к корп корпус стр оф офис",
);
const FLAT_OR_FLOOR = re`(?:${SEPARATOR}(?:${FLAT_OR_FLOOR_WORD}[.:]? ?#?(?:\d{1,5}[A-Za-z]?|(?<=\W)[A-Z]\d{0,4})|#\w{1,6}|\d{1,2}(?:\.?[ºª°](?: ?[A-Z])?|(?:\.|e|er|ème)? ?(?:${FLAT_OR_FLOOR_WORD}|tv|th|mf)))${WORD_END}){0,3}`;

const CAPITALISED_NAME = `${PROPER_NOUN}(?: ${PARTICLE}{0,2}${PROPER_NOUN}){0,2}`;
const TOWN = CAPITALISED_NAME;
/** Four digits that start with 18, 19 or 20 are excluded, because alone they could be a year. */
const UNAMBIGUOUS_POSTCODE = re`(?:[A-Z]{1,2}-\d{4,5}|\d{5}(?:-\d{3})?|\d{4}-\d{3}|\d{2}-\d{3}|\d{3} \d{2}|\d{4} ?[A-Z]{2}|(?!1[89]|20)\d{4})`;
/** A postcode in the US or Australia (with its state), the UK or Canada. */
const ENGLISH_POSTCODE = re`(?:[A-Z]{2,3},? \d{4,5}(?:-\d{4})?|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d)${WORD_END}`;
/** The word after the postcode must look like a town, so that a quantity such as "1024 MiB" does not match. */
const POSTCODE_THEN_TOWN = re`(?:Τ\.?Κ\.? )?${UNAMBIGUOUS_POSTCODE}${SEPARATOR}(?=\p{Lu}(?:[\p{Ll}\p{M}'’](?!B)|\p{Lu}{3}))${TOWN}`;
const TOWN_THEN_POSTCODE = re`(?:${TOWN}${SEPARATOR}){1,3}(?:${ENGLISH_POSTCODE}|(?:\d{5,6}(?:-\d{3,4})?|\d{4}-\d{3})${WORD_END})`;
/** What may follow the street and house number: the flat, the postcode and the town. */
const REST_OF_ADDRESS = re`${FLAT_OR_FLOOR}(?:\.?${SEPARATOR}(?:${POSTCODE_THEN_TOWN}|\d{4} ${TOWN})|${SEPARATOR}${TOWN_THEN_POSTCODE})?`;

const ENGLISH_STREET_WORD = anyOf(
  "street st avenue ave road rd boulevard blvd lane ln drive dr court ct way place pl square sq terrace parkway pkwy",
  "highway hwy crescent close circle loop plaza row gardens grove mews hill walk parade trail alley quay wharf green",
  "park rise view heights meadows crossing turnpike pike broadway esplanade",
);
/** These words can only mean a street, so the name next to them may be in lower case. */
const ENGLISH_STREET_WORD_UNAMBIGUOUS = anyOf("street avenue road boulevard blvd ave");
const FRENCH_STREET_WORD_UNAMBIGUOUS = anyOf("rue avenue boulevard impasse allée ruelle quai faubourg");
const FRENCH_STREET_WORD = anyOf(
  "rue avenue av. boulevard bd bd. bld impasse allée allee ruelle quai faubourg chemin route place cours passage",
  "square voie chaussée promenade esplanade parvis sentier montée cité galerie résidence rond-point lieu-dit",
);
/** A street prefix is a word for "street" that comes before the name. A street suffix comes after the name. */
const STREET_PREFIX_UNAMBIGUOUS = anyOf(
  "calle avenida rua travessa piazza viale vicolo ulica ul. улица ул. вулиця вул.",
);
const STREET_PREFIX = anyOf(
  "calle c/ c. avenida avda. avda paseo plaza pza. camino carretera ctra. ronda travesía glorieta pasaje callejón",
  "calzada carrera rambla urbanización senda bajada cuesta polígono vía carrer avinguda passeig plaça",
  "via viale v.le piazza p.zza piazzale piazzetta corso c.so largo vicolo strada contrada borgo rotonda lungomare salita",
  "rua r. travessa praça praceta alameda estrada rodovia beco calçada ladeira bairro quinta",
  "ulica ulicy ul. aleja aleje al. plac pl. skwer rondo bulwar bulw. osiedle os. náměstí nám. třída nábřeží str. bulevardul drumul calea aleea piața piata șoseaua soseaua",
  "улица улице улицу ул. ул проспект проспекте пр. пр-т просп. переулок пер. бульвар бул. б-р площадь пл. шоссе ш.",
  "набережная наб. проезд аллея ал. майдан вулиця вулиці вул. провулок пров. площа набережна узвіз шосе οδός οδό λεωφόρος λεωφ. πλατεία",
);
const STREET_SUFFIX = anyOf(
  "straße strasse str. weg platz gasse allee damm ufer chaussee landstraße straat laan plein gracht kade",
  "gata gatan väg vägen torg gate vei vej gade allé plads boulevard katu tie",
  "utca u. út útja sugárút fasor tér körút krt. köz sétány rakpart sokak sokağı sok. sk. cadde caddesi cad. cd. bulvarı blv.",
  "улица улице ул. проспект проспекте пр. переулок пер. бульвар площадь пл. шоссе набережная наб. проезд аллея вулиця вул. провулок майдан",
);
/**
 * German, Dutch and the Nordic languages write the street as one word. These are the endings of such words, except for
 * endings that everyday words also have.
 */
const COMPOUND_STREET_ENDING = anyOf(
  "straße strasse str. str weg platz gasse allee damm ufer chaussee steig pfad graben promenade markt",
  "straat laan plein gracht kade boulevard dijk singel dreef steeg hof",
  "gatan gata vägen gränd gränden allén bakken torget stigen backen veien vegen vei gaten plassen vej gade stræde vænget torv allé",
  "katu ntie kuja polku kaari väylä ranta rinne ská cká",
);
const ADDRESS_WORD = anyOf(
  "address adresse anschrift adres adress adresa dirección indirizzo endereço morada osoite cím адрес адреса διεύθυνση",
);
/** Words that introduce an address, such as "Address:" or "address is". */
const ADDRESS_LABEL = re`${ADDRESS_WORD}(?: ?:| ${anyOf("is ist lautet est es è é är er je")}:?)\s{1,2}`;
const PO_BOX = re`(?:[Pp]\.? ?[Oo]\.? ${anyOf("box")}|B\.?P\.?|${anyOf("postfach postbus postboks")}|${anyOf("boîte apartado casella caixa")} (?:${anyOf("postal postale")}|de [Cc]orreos)) \d{1,6}(?: \d{2}){0,2}`;

const FRENCH_STREET = `(?:${FRENCH_STREET_WORD} ${STREET_NAME}(?: 1[89]\\d\\d${WORD_END})?|${FRENCH_STREET_WORD_UNAMBIGUOUS} ${LOWER_CASE_NAME})`;

const EUROPEAN_LANGUAGE_PATTERNS = [
  // 12 bis avenue Foch. This must come first, or "bis avenue" would match as an English street.
  re`\d{1,5}[ -]?(?:${anyOf("bis ter quater")}|[A-H]),? ${FRENCH_STREET}`,
  // 221B Baker Street
  re`${HOUSE_NUMBER},? (?:(?:\p{Lu}[\p{L}\p{M}'’.-]{0,20}|\d{1,3}(?:st|nd|rd|th)) ){1,4}(?=\p{Lu})${ENGLISH_STREET_WORD}${WORD_END}(?:\.(?=,| ${FLAT_OR_FLOOR_WORD}| #))?(?: [NS][EW]${WORD_END})?`,
  `${HOUSE_NUMBER} (?!${anyOf("minute minutes hour hours day days mile miles km of on in to the a")} )(?:[A-Za-z]{2,20} ){1,2}${ENGLISH_STREET_WORD_UNAMBIGUOUS}${WORD_END}`,
  // 12 rue de la Paix
  `${HOUSE_NUMBER},? ${FRENCH_STREET}`,
  // Calle Mayor 12. In English "via" and "place" come before names too, so here they must be capitalised.
  `(?!(?:via|place|route|square|passage) )(?:${STREET_PREFIX}|${FRENCH_STREET_WORD})(?: |(?<=[./]))${STREET_NAME}${TRAILING_HOUSE_NUMBER}`,
  `${STREET_PREFIX_UNAMBIGUOUS} ?${WORD_START}${LOWER_CASE_NAME}${TRAILING_HOUSE_NUMBER}`,
  `(?:in|a|di) via ${STREET_NAME}${TRAILING_HOUSE_NUMBER}`,
  // Berliner Straße 5, Hauptstraße 5
  `${LEADING_WORD}{1,3}${STREET_SUFFIX}${TRAILING_HOUSE_NUMBER}`,
  re`${LEADING_WORD}{0,2}\p{Lu}${REST_OF_WORD}${COMPOUND_STREET_ENDING}(?: |(?<=[.\p{Ll}]))${NUMBER_SIGN}?${HOUSE_NUMBER}`,
  `${LETTER}{2,30}${anyOf("straße strasse str. straat gatan vägen")} ?${HOUSE_NUMBER}`,
  // Am Markt 3, 20095 Hamburg
  `(?:via )?${LEADING_WORD}{0,3}${PROPER_NOUN}(?: ${LETTER}{4,30})?${TRAILING_HOUSE_NUMBER}(?=${FLAT_OR_FLOOR}${SEPARATOR}(?:${POSTCODE_THEN_TOWN}|${TOWN_THEN_POSTCODE}))`,
  // Тверская, д. 5
  `${LEADING_WORD}{0,3}${PROPER_NOUN},? ${anyOf("д. дом буд. будинок")} ?${HOUSE_NUMBER}`,
  // 4 The Maltings, Leeds LS1 4AB
  `${HOUSE_NUMBER}${SEPARATOR}${CAPITALISED_NAME}(?: [a-z]{3,12})?(?=${FLAT_OR_FLOOR}(?:${SEPARATOR}${TOWN}){1,3}${SEPARATOR}${ENGLISH_POSTCODE})`,
  // 3 Grande Rue, 25000 Besançon
  `${HOUSE_NUMBER},? ${STREET_NAME}(?: ${LETTER}{3,12})?(?=${FLAT_OR_FLOOR}${SEPARATOR}${POSTCODE_THEN_TOWN})`,
  // 70 Heidi Mill, Apt. 5
  `${HOUSE_NUMBER} ${CAPITALISED_NAME}(?=,? ${anyOf("apt apt. apartment suite flat")} #?\\d)`,
  // Adresse: Am Hang 65
  `(?<=${ADDRESS_LABEL})(?:${HOUSE_NUMBER},? ${CAPITALISED_NAME}|${LEADING_WORD}{1,4}${HOUSE_NUMBER})`,
  PO_BOX,
];

const KOREAN =
  /(?<![가-힣])(?:(?:[가-힣]{1,8}[시도군구읍면] ){1,4}[가-힣\d]{1,12}(?:로|길|동|리|\d가|거리) ?(?:지하 ?)?|[가-힣]{1,10}(?:(?<![그제맘음])대로|[가-힣]로 ?\d{1,4}번?길|길) ?|(?<=주소[는가:]? )[가-힣]{2,10}로 ?)\d{1,5}(?:-\d{1,4})?(?:번?길 ?\d{1,4})?(?:번지)?(?![\d일개명원시분초%년월주회])(?:,? ?\d{1,4}[동층호]){0,3}|(?<!\d)\d{1,4}동 ?\d{1,4}호/gu;

// Japanese and Chinese have no spaces, so a few characters before an address may be masked with it.
const HAN = re`[\p{sc=Han}ヶケ々]`;
const JAPANESE_NAME = re`[\p{sc=Han}\p{sc=Katakana}ー々]`;
const NUMERAL = re`(?:\d{1,5}|[〇一二三四五六七八九十百]{1,5})`;
const DASH = "[-‐−ー―の]";
/**
 * A municipality's name and suffix, such as 市 (city). The name itself must not contain a suffix, because a run of
 * suffixes would cause exponential backtracking.
 */
const MUNICIPAL_NAME = re`(?:(?:(?![市区郡町村])${JAPANESE_NAME}){1,6}|\p{sc=Hiragana}{2,5})[市区郡町村]{1,2} ?`;
const MUNICIPALITY = `(?:${HAN}{2,3}[都道府県] ?)?[市町村]?(?:${MUNICIPAL_NAME}){1,3}`;
const JAPANESE_DISTRICT = re`(?:${JAPANESE_NAME}{1,8}(?:\p{sc=Hiragana}{1,4}${JAPANESE_NAME}{1,4})?|\p{sc=Hiragana}{3,8}) ?`;
const JAPANESE_BLOCK_NUMBER = `${NUMERAL}(?:(?:番地?の?|${DASH})${NUMERAL}){0,2}(?:号|番地?)?`;
const JAPANESE = [
  `(?:${MUNICIPALITY}(?:${JAPANESE_DISTRICT})?|${JAPANESE_NAME}{0,8} ?)${NUMERAL}丁目 ?${JAPANESE_BLOCK_NUMBER}`,
  re`${MUNICIPALITY}(?:${JAPANESE_DISTRICT})?(?:\d{1,4}(?:${DASH}\d{1,4}){1,3}(?![\d年月日時人件個円倍])|${NUMERAL}番(?:地の?\d{0,4}|${NUMERAL}号))`,
];
const JAPANESE_POSTCODE = re`(?:〒 ?\d{3}-?\d{4}\s{0,2})?`;
const JAPANESE_ROOM = re`(?: ?[\p{sc=Han}\p{sc=Katakana}ーA-Za-z]{0,16} ?\d{1,4}(?:号室|階|F\b)|-\d{1,4})?`;

const CHINESE_LANE = `(?:${NUMERAL}[段巷弄] ?){0,3}`;
const CHINESE_ROOM = re`(?:${HAN}{0,8} ?[A-Za-z\d]{1,5} ?(?:号楼|號樓|单元|單元|[栋棟幢座楼樓层層室])(?:之\d{1,3})?)`;
/**
 * After a city or a district, a name needs no word for "street". The lookbehind excludes dates and ordinals, which also
 * end in a number and 号.
 */
const NAME_AFTER_CITY_OR_DISTRICT = `[市区區县縣镇鎮] ?${HAN}{2,10}(?<![月第了的][一二三十]{0,2})`;
const CHINESE = [
  re`${HAN}{1,24}(?:[路街道巷弄村]|胡同|${NAME_AFTER_CITY_OR_DISTRICT})[东東西南北中]? ?${CHINESE_LANE}[甲乙]?${NUMERAL}(?:[-之]\d{1,4})? ?[号號](?![线線])院?${CHINESE_ROOM}{0,4}`,
  `${HAN}{1,24}(?:[路街苑]|小区|花园|大厦|公寓) ?(?=[A-Za-z\\d])${CHINESE_ROOM}{1,4}`,
];

/** Each pattern matches street addresses, including the flat, postcode and town that follow. */
export function compileAddressPatterns(): RegExp[] {
  return [
    new RegExp(`${WORD_START}(?:${EUROPEAN_LANGUAGE_PATTERNS.join("|")})${REST_OF_ADDRESS}`, "gu"),
    KOREAN,
    new RegExp(`${JAPANESE_POSTCODE}(?:${JAPANESE.join("|")})${JAPANESE_ROOM}`, "gu"),
    new RegExp(CHINESE.join("|"), "gu"),
  ];
}
