const FORMAT = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: 'numeric',
  hour: 'numeric',
  minute: '2-digit',
  second: '2-digit',
  timeZoneName: 'short',
});

/** A time, in RFC 3339 or milliseconds, in the browser's zone and language. */
export function localText(time: string | number): string {
  return FORMAT.format(new Date(time));
}

/** A reason's message, with its times made local. */
export function withLocalTimes(message: string): string {
  return message.replace(/(?<=\b(?:until|from|to|at|by) )\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ/g, (time) =>
    Number.isNaN(Date.parse(time)) ? time : localText(time),
  );
}

/** In one unit. Give it two of the service's times, so that the browser's clock does not matter. */
export function spanText(from: string, to: string): string {
  const seconds = Math.max(0, Math.floor((Date.parse(to) - Date.parse(from)) / 1000));
  if (seconds < 120) return `${seconds}s`;
  if (seconds < 2 * 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 48 * 3600 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
}
