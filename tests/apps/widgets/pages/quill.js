import Quill from 'quill';
import 'quill/dist/quill.snow.css';

const body = document.getElementById('app').appendChild(document.createElement('div'));
const quill = new Quill(body, { theme: 'snow' });
quill.setText('The launch is on Friday.\nBring a coat.\n');
window.state = () => quill.getContents().ops;
