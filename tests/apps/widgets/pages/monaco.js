import { editor } from 'monaco-editor';

// The editor works with no worker, and only loses its suggestions.
window.MonacoEnvironment = { getWorker: () => new Worker(URL.createObjectURL(new Blob([]))) };
const app = document.getElementById('app');
app.style.cssText = 'height: 300px; width: 700px';
const value = Array.from({ length: 40 }, (_, index) => `def step${index}():\n    return ${index}`).join('\n');
const code = editor.create(app, { value, language: 'python' });
window.state = () => ({ text: code.getValue(), selected: code.getModel().getValueInRange(code.getSelection()) });
