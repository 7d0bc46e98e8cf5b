// Numbers for reading, rounded exactly as fairvis.core.text rounds them.

const WHOLE = new Intl.NumberFormat("en-US");

/** Python rounds an exact half to the even digit, and toFixed rounds it up. */
function fixed(number, digits) {
  const isHalf = (number * 2 ** (digits + 1)) % 2 === 1;
  const scale = 10 ** digits;
  return (isHalf ? (2 * Math.round((number * scale) / 2)) / scale : number).toFixed(digits);
}

function percent(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share > 0.999 && share < 1) return ">99.9%";
  const isExtreme = (share > 0 && share < 0.0995) || (share > 0.99 && share < 1);
  return `${fixed(share * 100, isExtreme ? 1 : 0)}%`;
}

function amount(value) {
  const size = Math.abs(value);
  if (size === 0) return "0";
  if (size < 1e-6 || size >= 1e15) return value.toPrecision(3).replaceAll("-", "−");
  const digits = size >= 1000 ? 0 : size >= 100 ? 1 : Math.max(2, 1 - Math.floor(Math.log10(size)));
  const written = fixed(size, digits);
  return `${value < 0 ? "−" : ""}${digits ? written : WHOLE.format(written)}`;
}

function money(value, currency) {
  const size = Math.abs(value);
  const written = size > 0 && size < 999.995 ? fixed(size, 2) : WHOLE.format(fixed(size, 0));
  return `${value <= -0.005 ? "−" : ""}${currency}${/\p{L}$/u.test(currency) ? "\u00a0" : ""}${written}`;
}

/** A metric's value in its own unit. An interval's end that has no bound is null. */
function figure(value, metric) {
  if (value === null) return "no limit";
  if (metric.currency != null) return money(value, metric.currency);
  return metric.isPercent ? percent(value) : amount(value);
}

/** A value's name, without the stray digits that a file's floating-point numbers give a range. */
function tidy(name) {
  return name.replace(/\d+\.\d{7,}/g, (number) => Number(number < 1 ? Number(number).toPrecision(4) : Number(number).toFixed(3)));
}

function counted(count, singular, plural = `${singular}s`) {
  return `${WHOLE.format(count)} ${count === 1 ? singular : plural}`;
}

function people(count) {
  return counted(count, "person", "people");
}

function countsOf({ k, n }, metric) {
  return metric.isShare ? `${WHOLE.format(k)} of ${WHOLE.format(n)}` : `from ${people(n)}`;
}

/** A reading's verdict, with the mark that it has on the chart. */
function badge(reading) {
  const style = `color:var(--fv-${reading.tone})`;
  return reading.words && el("span.badge", { style }, keyMark(verdictLook(reading)), reading.words);
}

/** What a reading is set against: "23% for Caucasian". */
function versus({ other, against }, metric) {
  return other != null && `${figure(other, metric)} for ${against ?? "everyone else"}`;
}

/** A group and one of its readings in a line, for screen readers. */
function spoken(group, metric) {
  const reading = group.readings[metric.name];
  const value = reading.value === null ? "no value" : figure(reading.value, metric);
  const against = versus(reading, metric) && `against ${versus(reading, metric)}`;
  const parts = [group.name, people(group.people), `${metric.title} ${value}`, against, reading.words];
  return parts.filter(Boolean).join(", ");
}
