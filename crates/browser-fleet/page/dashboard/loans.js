// The logins that people have lent, with the sessions that hold a copy.
import { dayAndClock, find, lastPart, say, showEach } from './dom.js';
import { send } from './link.js';

const WRITES = {
  allow: 'Agents may write.',
  ask: 'Each write waits for your approval.',
  deny: 'Agents can only read.',
};

/** @param {import('./link.js').Loan[]} loans */
export function showLoans(loans) {
  find('#lent').hidden = !loans.length;
  showEach(find('#loans'), loans, 'loan', (card, { id, name, project, origins, since, holders, writes }) => {
    say(find('h3', card), name);
    say(find('.origins', card), origins.join(', '));
    say(find('.who', card), `Lent to the project ${lastPart(project)} since ${dayAndClock(since)}. ${WRITES[writes]}`);
    say(find('.members', card), `Copies in: ${holders.join(', ')}`);
    const button = find('button', card);
    button.ariaLabel = `Revoke ${name}`;
    button.onclick = () => send({ type: 'revoke', loan: id });
  });
}
