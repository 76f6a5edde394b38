import { javascript } from '@codemirror/lang-javascript';
import { EditorView, basicSetup } from 'codemirror';

const doc = Array.from({ length: 400 }, (_, index) => `function step${index}() {\n  return ${index};\n}`).join('\n');
const height = EditorView.theme({ '&': { height: '300px', width: '700px' } });
const view = new EditorView({
  doc,
  extensions: [basicSetup, javascript(), height],
  parent: document.getElementById('app'),
});
window.state = () => ({ text: view.state.doc.toString() });
