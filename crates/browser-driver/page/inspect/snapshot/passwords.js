// What a snapshot shows of a password: a mask, or what the driver gives for one that is a secret.
import { isPassword, shownValue } from '../dom/preview.js';

/** @type {Map<string, string>} */
let labels = new Map();
/** @type {Set<string>} */
let met = new Set();

/**
 * Starts a snapshot, and gives the set that will hold the passwords that it meets.
 * @param {[password: string, label: string][]} given
 */
export function watchPasswords(given) {
  labels = new Map(given);
  met = new Set();
  return met;
}

/** @param {HTMLInputElement | HTMLTextAreaElement} field */
export function fieldText(field) {
  if (!field.value || !isPassword(field)) return field.value;
  met.add(field.value);
  return labels.get(field.value) ?? shownValue(field);
}
