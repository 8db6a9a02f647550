/** How often the method is called while `act` runs. Work is counted, since time depends on the machine. */
export function callsOf<T extends object>(prototype: T, method: keyof T & string, act: () => unknown): number {
  const real = prototype[method] as (...args: unknown[]) => unknown;
  let calls = 0;
  prototype[method] = function (this: T, ...args: unknown[]) {
    calls += 1;
    return real.apply(this, args);
  } as T[typeof method];
  try {
    act();
  } finally {
    prototype[method] = real as T[typeof method];
  }
  return calls;
}
