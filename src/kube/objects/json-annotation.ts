/** Undefined if it is malformed, as whoever makes a pod may write anything. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
