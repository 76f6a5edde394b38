// How snapshots quote text.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { yamlKey, yamlValue } from '../../../crates/browser-driver/page/inspect/snapshot/yaml.js';

test('text that YAML reads as itself stays bare', () => {
  for (const text of ['Save', "it's", 'a:b', 'a#b', 'a [b]', 'back\\slash', '3 pears', '日本語']) assert.equal(yamlValue(text), text);
});

test('text that YAML would read as something else is quoted', () => {
  for (const text of ['', '42', '1e3', 'Yes', 'null', '- a', 'a: b', 'a:', 'a #b', '{a}', '[a]', ' a', '"a"', 'a\nb']) {
    assert.equal(yamlValue(text), JSON.stringify(text));
  }
  assert.equal(yamlValue('\x7f'), '"\\x7f"');
});

test('a key is quoted whole where its name needs it', () => {
  const check = (name, key) => assert.equal(yamlKey('button', name, ' [ref=e1]'), key);
  check('', 'button [ref=e1]');
  check('Say "hi"', 'button "Say \\"hi\\"" [ref=e1]');
  check("it's: on", `'button "it''s: on" [ref=e1]'`);
});
