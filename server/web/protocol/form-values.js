// Values as people type them, and their standard forms.

const NUMBER = /^([+-]?)(\d*)(?:[.,](\d*))?([eE][+-]?\d{1,3})?$/;
/** What is sure to fit in 64 bits. */
const INTEGER = /^(?:-\d{1,18}|\d{1,19})$/;
const THOUSANDS = /^[+-]?[1-9]\d{0,2},\d{3}$/;
const EMAIL = /^[^\s@,]+@[^\s@,.]+(?:\.[^\s@,.]+)*$/;
const URI = /^([A-Za-z][A-Za-z0-9+.-]*)(:\/*[^\s/]\S*)$/;
const DATE = /^\d{4}-\d\d-\d\d$/;
const DATE_TIME =
  /^([\d-]{10})[Tt ]((?:[01]\d|2[0-3]):[0-5]\d)(:[0-5]\d(?:\.\d+)?)?([Zz]|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/;
/** The zeros of Arabic, Persian, Devanagari and full-width number pads. */
const ZEROS = [0x660, 0x6f0, 0x966, 0xff10];

/** @type {Record<string, (words: string) => string | undefined>} */
const READERS = {
  text: (words) => words,
  integer: (words) => number(words)?.match(INTEGER)?.[0],
  number,
  email: (words) => words.match(EMAIL)?.[0],
  uri(words) {
    const [found, scheme = "", rest = ""] = words.match(URI) ?? [];
    return found && scheme.toLowerCase() + rest;
  },
  date: (words) => (isDate(words) ? words : undefined),
  "date-time"(words) {
    const [, date = "", time, seconds = ":00", zone = ""] = words.match(DATE_TIME) ?? [];
    return isDate(date) ? `${date}T${time}${seconds}${zone.toUpperCase()}` : undefined;
  },
};

/** @param {string} type */
export const isTypedKind = (type) => Object.hasOwn(READERS, type);

/**
 * Nothing if `words` are no value of that type.
 *
 * @param {string} type
 * @param {string} words
 */
export const inStandardForm = (type, words) => READERS[type]?.(words);

/**
 * "1,250" is a little over one to some people, and over a thousand to others.
 *
 * @param {string} words
 */
export const hasAmbiguousComma = (words) => THOUSANDS.test(inAscii(words));

/**
 * As JSON writes it.
 *
 * @param {string} words
 */
function number(words) {
  const [, sign = "", whole = "", decimals, exponent = ""] = inAscii(words).match(NUMBER) ?? [];
  if (!whole && !decimals) return undefined;
  const start = sign.replace("+", "") + (whole.replace(/^0+/, "") || "0");
  return start + (decimals ? `.${decimals}` : "") + exponent;
}

/** @param {string} number */
function inAscii(number) {
  /** @param {string} character */
  function digit(character) {
    const values = ZEROS.map((zero) => character.charCodeAt(0) - zero);
    return String(values.find((value) => value >= 0 && value <= 9) ?? character);
  }
  return [...number].map(digit).join("").replaceAll("\u2212", "-").replaceAll("\u066b", ".");
}

/**
 * A browser reads 30 February as a day in March, and has no JSON for what is no date at all.
 *
 * @param {string} text
 */
const isDate = (text) => DATE.test(text) && new Date(text).toJSON()?.startsWith(text);
