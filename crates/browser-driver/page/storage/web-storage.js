// Reads and replaces localStorage and sessionStorage.

/** @import { StorageItem } from './format.js' */

/**
 * @param {Storage} storage
 * @returns {StorageItem[]}
 */
export function readItems(storage) {
  return Array.from({ length: storage.length }, (_, index) => {
    const name = storage.key(index) ?? '';
    const value = storage.getItem(name) ?? '';
    if (name.isWellFormed() && value.isWellFormed()) return { name, value };
    // Libraries that compress into strings use every 16-bit unit, and UTF-8 cannot hold a lone surrogate.
    return { name: name.toWellFormed(), value: value.toWellFormed(), escaped: JSON.stringify([name, value]) };
  });
}

/**
 * @param {Storage} storage
 * @param {StorageItem[]} items
 */
export function replaceItems(storage, items) {
  storage.clear();
  for (const item of items) {
    const [name, value] = item.escaped ? JSON.parse(item.escaped) : [item.name, item.value];
    storage.setItem(name, value);
  }
}
