// The parts of the dashboard, as a reader finds them.
import type { Locator, Page } from 'playwright-core';
import { expect } from 'vitest';

export const PATIENCE = { timeout: 30_000 };

export const textOf = (locator: Locator) => expect.poll(() => locator.innerText(), PATIENCE);
export const textsOf = (locator: Locator) => expect.poll(() => locator.allInnerTexts(), PATIENCE);
export const namesIn = (list: Locator) => textsOf(list.locator('tbody th a'));
export const link = (within: Locator | Page, name: string) => within.getByRole('link', { name, exact: true });
export const menu = (within: Locator | Page, name: string) => within.getByRole('combobox', { name });
export const rowOf = (list: Locator, name: string) => list.getByRole('row', { name: new RegExp(`^${name}\\b`) });
export const cellOf = (row: Locator, title: string) => row.locator(`[data-title="${title}"]`);
export const tile = (page: Page, label: string) => page.locator('.tiles > div', { hasText: label });
