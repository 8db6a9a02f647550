/** Puts the item in the set, or takes it out. */
export function include<T>(set: Set<T>, item: T, isIn: boolean): void {
  if (isIn) set.add(item);
  else if (set.size > 0) set.delete(item);
}
