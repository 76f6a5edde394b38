// Serves one page over TLS with the key and certificate in the file that is named, until standard input closes.
import fs from 'node:fs';
import https from 'node:https';

const pem = fs.readFileSync(process.argv[2]);
const server = https.createServer({ key: pem, cert: pem }, (_, response) => response.end('<title>Secure</title>'));
server.listen(0, '127.0.0.1', () => console.log(JSON.stringify(server.address())));
process.stdin.on('end', () => process.exit()).resume();
